import { hex } from "dingbat-to-unicode";
import type { Reading } from "../../reader";
import { type Parts, parse, rewrite } from "./parts";
import { documentToMarkdown, LOWER, RAISE, toMarkdown } from "./to-markdown";

const word = (text: string): string => `<w:t>${text}</w:t>`;
const paragraph = (text: string): string => `<w:p><w:r>${word(text)}</w:r></w:p>`;
const attribute = (tag: string, name: string): string => tag.split(`w:${name}="`)[1]?.split('"')[0] ?? "";

const RAISED_TEXT = /(<w:vertAlign w:val="superscript"\s*\/>(?:<w:[^<>]*\/>)*<\/w:rPr><w:t\b[^<>]*>)([^<]*)/g;
const FORM_FIELD = /<w:fldChar [^<>]*><w:ffData>.{0,9999}?<\/w:ffData>/gs;
/** The style and number of a paragraph that a tracked change has deleted or moved away. */
const DELETED_PARAGRAPH =
  /<w:pPr>(?:(?!<\/?w:pPr>).){0,2000}?<w:rPr>(?:<w:ins [^<>]*>)?<w:(?:del|moveFrom) .{0,2000}?<\/w:rPr>/gs;

/** Writes as plain text what anydoc would drop, or would run together with the text around it. */
function spellOut(xml: string): string {
  return withoutRuby(withComments(xml))
    .replace(RAISED_TEXT, `$1${RAISE}$2${LOWER}`)
    .replace(FORM_FIELD, (field) => word(valueOfField(field)) + field)
    .replace(DELETED_PARAGRAPH, "<w:pPr>")
    .replace(/<w:noBreakHyphen\s*\/>/g, word("-"))
    .replace(/<w:sym [^<>]*>/g, (tag) => word(symbolOf(tag)))
    .replace(/<w:altChunk [^<>]*\/>/g, paragraph("[An embedded document stands here, and was not read.]"));
}

/** Marks each comment and its place. anydoc reads what is inside a `customXml`, but not inside a tag that it does not know. */
function withComments(xml: string): string {
  const name = (tag: string): string => `comment ${attribute(tag, "id")}`;
  const heading = (tag: string): string => paragraph(`[${name(tag)}, by ${attribute(tag, "author")}]`);
  return xml
    .replace(/<w:commentReference [^<>]*>/g, (tag) => word(`[${name(tag)}]`))
    .replace(/<w:comment [^<>]*[^/]>/g, (tag) => `<w:customXml>${heading(tag)}`)
    .replaceAll("</w:comment>", "</w:customXml>");
}

/** Keeps characters that have their reading above them, by lifting them out of the run that holds both. */
function withoutRuby(xml: string): string {
  return xml
    .replaceAll("<w:ruby>", "</w:r>")
    .replaceAll("w:rubyBase>", "w:customXml>")
    .replaceAll("</w:ruby>", "<w:r>");
}

/** A character of a font such as Symbol or Wingdings, in Unicode. */
function symbolOf(tag: string): string {
  const known = hex(attribute(tag, "font"), attribute(tag, "char").replace(/^F0(?=..)/i, ""));
  return `&#${known?.codePoint ?? 0xfffd};`;
}

/** The state of a form's check box or list. A text field's value is ordinary text. */
function valueOfField(field: string): string {
  if (field.includes("<w:checkBox>")) {
    const state = /<w:checked\b[^>]*>/.exec(field) ?? /<w:default [^>]*>/.exec(field);
    return state && !/"(0|false)"/.test(state[0]) ? "☒" : "☐";
  }
  const choices = Array.from(field.matchAll(/<w:listEntry w:val="([^"]*)"/g), ([, choice]) => choice);
  return choices[Number(/<w:result w:val="(\d+)"/.exec(field)?.[1] ?? 0)] ?? "";
}

/** anydoc reads only the body, so a header, a footer or the comments are each given to it as a document of their own. */
function textOfPart(parts: Parts, name: string): string {
  const xml = (parts.get(`word/${name}`) ?? "")
    .replace(/<w:(?:hdr|ftr|comments)\b([^<>]*[^/])>/, "<w:document$1><w:body>")
    .replace(/<\/w:(?:hdr|ftr|comments)>/, "</w:body></w:document>");
  if (!/<w:t[ >]/.test(xml)) return "";
  return toMarkdown(parse(new Map([["word/document.xml", xml]]), "docx").blocks);
}

export function readDocx(original: Parts): Pick<Reading, "text"> {
  const parts = rewrite(original, /^word\/[^/]*\.xml$/, spellOut);
  const around = Array.from(parts.keys()).flatMap((path) => {
    const [, name, kind] = /^word\/((header|footer|comments)\d*\.xml)$/.exec(path) ?? [];
    const text = name && textOfPart(parts, name);
    return text ? [kind === "comments" ? text : `[${kind}]\n${text}`] : [];
  });
  return { text: `${[documentToMarkdown(parse(parts, "docx")), ...new Set(around)].join("\n\n").trim()}\n` };
}
