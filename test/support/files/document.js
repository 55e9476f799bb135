// Generates DOCX, PPTX and EPUB files, in a browser and in Node.
import { strToU8, zipSync } from "fflate";
import { png } from "./image.js";

const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const NAMESPACES = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main" xmlns:p="${SCHEMAS}/presentationml/2006/main"
  xmlns:a="${SCHEMAS}/drawingml/2006/main" xmlns:wp="${SCHEMAS}/drawingml/2006/wordprocessingDrawing" xmlns:r="${RELATIONS}"
  xmlns:m="${SCHEMAS}/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml"`;

const escaped = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const each = (list, write) => list.map(write).join("");

/** An XML part of an Office file. */
export const part = (root, content, attributes = "") =>
  `<?xml version="1.0"?><${root} ${NAMESPACES} ${attributes}>${content}</${root}>`;

/** Each link is `[type, target]`, and its id is `r` and its index. */
const relationships = (...links) =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each(links, ([type, target], index) => `<Relationship Id="r${index}" Type="${RELATIONS}/${type}" Target="${target}"/>`)}</Relationships>`;

/** A file whose content is undefined is left out. */
const zip = (files) =>
  zipSync(
    Object.fromEntries(
      Object.entries(files)
        .filter(([, content]) => content !== undefined)
        .map(([path, content]) => [path, typeof content === "string" ? strToU8(content) : content]),
    ),
  );

const office = (main, type, files) =>
  zip({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Default Extension="png" ContentType="image/png"/><Override PartName="/${main}" ContentType="application/vnd.openxmlformats-officedocument.${type}.main+xml"/></Types>`,
    "_rels/.rels": relationships(["officeDocument", main]),
    ...files,
  });

export const run = (text, properties = "") =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t xml:space="preserve">${escaped(text)}</w:t></w:r>`;

/** The properties of a numbered paragraph. Level 0 counts "1.", and level 1 "(a)". */
export const numbered = (level) => `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr>`;

function wordBlock(block) {
  if (Array.isArray(block))
    return `<w:tbl>${each(block, (row) => `<w:tr>${each(row, (cell) => `<w:tc><w:p>${run(cell)}</w:p></w:tc>`)}</w:tr>`)}</w:tbl>`;
  if (typeof block === "object") return `<w:p><w:pPr>${block.properties ?? ""}</w:pPr>${block.xml}</w:p>`;
  const [, hashes, text] = /^(?:(#+) )?(.*)/s.exec(block);
  return `<w:p>${hashes ? `<w:pPr><w:outlineLvl w:val="${hashes.length - 1}"/></w:pPr>` : ""}${run(text)}</w:p>`;
}

/**
 * The bytes of a DOCX. A block is a paragraph's text, a heading as in "## Costs", a table as a list of rows, or
 * `{ xml, properties }` for a paragraph. The id `r0` is a picture. `files` adds parts, or replaces them.
 */
export function docx(blocks, files = {}) {
  const level = (index, format, text) =>
    `<w:lvl w:ilvl="${index}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  return office("word/document.xml", "wordprocessingml.document", {
    "word/document.xml": part("w:document", `<w:body>${each(blocks, wordBlock)}</w:body>`),
    "word/_rels/document.xml.rels": relationships(["image", "media/a.png"], ["numbering", "numbering.xml"]),
    "word/numbering.xml": part(
      "w:numbering",
      `<w:abstractNum w:abstractNumId="0">${level(0, "decimal", "%1.")}${level(1, "lowerLetter", "(%2)")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
    ),
    "word/media/a.png": png({ width: 8, height: 8 }),
    ...files,
  });
}

const textBody = (text, properties = "") =>
  each([text].flat(), (line) => `<a:p>${properties}<a:r><a:t>${escaped(line)}</a:t></a:r></a:p>`);
const shape = (type, ...text) =>
  `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${type}"/></p:nvPr></p:nvSpPr><p:txBody>${textBody(...text)}</p:txBody></p:sp>`;
const shapes = (content) => `<p:cSld><p:spTree>${content}</p:spTree></p:cSld>`;
const slideTable = (rows) =>
  `<p:graphicFrame><a:tbl>${each(rows, (row) => `<a:tr>${each(row, (cell) => `<a:tc><a:txBody>${textBody(cell)}</a:txBody></a:tc>`)}</a:tr>`)}</a:tbl></p:graphicFrame>`;

/** The bytes of a PPTX, of slides `{ title, bullets, table, notes, hidden }`. Their files are numbered backwards. */
export function pptx(slides, files = {}) {
  const nameOf = (index) => `slide${slides.length - index}.xml`;
  const parts = slides.flatMap(({ title = [], bullets = [], table, notes = [], hidden }, index) => {
    const content =
      shape("title", title) +
      shape("body", bullets, '<a:pPr><a:buChar char="•"/></a:pPr>') +
      (table ? slideTable(table) : "");
    return [
      [`ppt/slides/${nameOf(index)}`, part("p:sld", shapes(content), hidden ? 'show="0"' : "")],
      [
        `ppt/slides/_rels/${nameOf(index)}.rels`,
        relationships(["notesSlide", `../notesSlides/${nameOf(index)}`]),
      ],
      [`ppt/notesSlides/${nameOf(index)}`, part("p:notes", shapes(shape("body", notes)))],
    ];
  });
  return office("ppt/presentation.xml", "presentationml.presentation", {
    "ppt/presentation.xml": part(
      "p:presentation",
      `<p:sldIdLst>${each(slides, (_, index) => `<p:sldId id="${256 + index}" r:id="r${index}"/>`)}</p:sldIdLst>`,
    ),
    "ppt/_rels/presentation.xml.rels": relationships(
      ...slides.map((_, index) => ["slide", `slides/${nameOf(index)}`]),
    ),
    ...Object.fromEntries(parts),
    ...files,
  });
}

/** The bytes of an EPUB, of chapters in XHTML. Their files are numbered backwards. */
export function epub(title, chapters, files = {}) {
  const nameOf = (index) => `chapter${chapters.length - index}.xhtml`;
  return zip({
    mimetype: "application/epub+zip",
    "META-INF/container.xml":
      '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": `<package><metadata><title>${escaped(title)}</title></metadata>
      <manifest>${each(chapters, (_, index) => `<item id="c${index}" href="${nameOf(index)}" media-type="application/xhtml+xml"/>`)}</manifest>
      <spine>${each(chapters, (_, index) => `<itemref idref="c${index}"/>`)}</spine></package>`,
    ...Object.fromEntries(
      chapters.map((body, index) => [
        nameOf(index),
        `<html xmlns="http://www.w3.org/1999/xhtml"><body>${body}</body></html>`,
      ]),
    ),
    ...files,
  });
}
