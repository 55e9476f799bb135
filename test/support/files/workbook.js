// Workbooks written from their XML, so that a test can say exactly what a file holds.
import { CFB, utils, write } from "@e965/xlsx";
import { strToU8, zipSync } from "fflate";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export function zipFile(name, texts) {
  const entries = Object.entries(texts).map(([path, text]) => [path, strToU8(text)]);
  return new File([zipSync(Object.fromEntries(entries), { level: 1 })], name);
}

/**
 * `sheets` gives each name its rows as XML, or `{ rows, after, state, kind }`. A cell's style `s` is an index into
 * `formats`, of which each is a code or the number of a built-in one. `strings` are the insides of shared texts.
 */
export function xlsxParts(sheets, { formats = [0], strings = [], before = "", after = "" } = {}) {
  const all = Object.entries(sheets).map(([name, sheet]) => ({
    name,
    ...{ rows: "", after: "", state: "visible", kind: "worksheet" },
    ...(typeof sheet === "string" ? { rows: sheet } : sheet),
  }));
  const each = (list, xmlOf) => list.map(xmlOf).join("");
  const isCode = (format) => typeof format === "string";
  return {
    "xl/workbook.xml": `<workbook xmlns="${MAIN}" xmlns:r="${LINKS}">${before}<sheets>${each(all, ({ name, state }, n) => `<sheet name="${name}" sheetId="${n + 1}" state="${state}" r:id="r${n}"/>`)}</sheets>${after}</workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${each(all, ({ kind }, n) => `<Relationship Id="r${n}" Type="${LINKS}/${kind}" Target="sheets/${n}.xml"/>`)}</Relationships>`,
    "xl/styles.xml": `<styleSheet xmlns="${MAIN}"><numFmts>${each(formats, (format, n) => (isCode(format) ? `<numFmt numFmtId="${164 + n}" formatCode="${format}"/>` : ""))}</numFmts><cellXfs>${each(formats, (format, n) => `<xf numFmtId="${isCode(format) ? 164 + n : format}"/>`)}</cellXfs></styleSheet>`,
    "xl/sharedStrings.xml": `<sst xmlns="${MAIN}">${each(strings, (xml) => (xml ? `<si>${xml}</si>` : "<si/>"))}</sst>`,
    ...Object.fromEntries(
      all.map(({ kind, rows, after }, n) => [
        `xl/sheets/${n}.xml`,
        `<${kind} xmlns="${MAIN}"><sheetData>${rows}</sheetData>${after}</${kind}>`,
      ]),
    ),
  };
}

export const xlsxFile = (sheets, options) => zipFile("book.xlsx", xlsxParts(sheets, options));

/** `tables` is their XML. One whose style is "hidden" is so. */
export const odsFile = (tables, manifest = "") =>
  zipFile("book.ods", {
    mimetype: "application/vnd.oasis.opendocument.spreadsheet",
    "META-INF/manifest.xml": `<manifest:manifest><manifest:file-entry manifest:full-path="/" manifest:media-type="application/vnd.oasis.opendocument.spreadsheet"/>${manifest}</manifest:manifest>`,
    "content.xml": `<office:document-content><office:automatic-styles><style:style style:name="hidden" style:family="table"><style:table-properties table:display="false"/></style:style></office:automatic-styles><office:body><office:spreadsheet>${tables}</office:spreadsheet></office:body></office:document-content>`,
  });

/** One sheet, from rows of values or of SheetJS's cells. */
export function xlsFile(rows) {
  const book = utils.book_new(utils.aoa_to_sheet(rows), "Old");
  return new File([write(book, { bookType: "xls", type: "array" })], "book.xls");
}

/** The container of Office's older and encrypted files, with these streams in it. */
export function compoundFile(name, streams) {
  const container = CFB.utils.cfb_new();
  for (const [path, bytes] of Object.entries(streams)) CFB.utils.cfb_add(container, path, bytes);
  return new File([new Uint8Array(CFB.write(container, { type: "array" }))], name);
}
