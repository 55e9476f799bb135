// anydoc's own Markdown escapes the text, and has no marks for slides or pictures.
import type { Block, Document, Inline, List, MarkerKind, Table } from "@firecrawl/anydoc-wasm";
import { markdownLink, markdownTable, pictureMark, superscript } from "../markdown";

/** anydoc does not tell of raised text, so it is put between these beforehand. Unicode keeps them for such use. */
export const [RAISE, LOWER] = ["\uFDD0", "\uFDD1"];
const RAISED = new RegExp(`${RAISE}([^${RAISE}${LOWER}]*)${LOWER}?|${LOWER}`, "g");

export function documentToMarkdown({ blocks, notes }: Document): string {
  const footnotes = notes.map(({ id, blocks }) => hang(`[^${id}]: `, toMarkdown(blocks).trim(), 4));
  return [toMarkdown(blocks), ...footnotes].join("\n\n");
}

export function toMarkdown(blocks: Block[], between = "\n\n"): string {
  const text = blocks.map(blockText).filter(Boolean).join(between);
  return text.replaceAll(LOWER + RAISE, "").replace(RAISED, (_, raised = "") => superscript(raised));
}

/** The place that a block marks, if that is all it does. anydoc puts one before each chapter, and before a slide that is linked to. */
export function anchorOf({ content }: Block): string | undefined {
  return content?.length === 1 ? content[0]?.anchor : undefined;
}

function blockText({ kind, level = 1, content = [], blocks = [], list, table, lang, text }: Block): string {
  switch (kind) {
    case "heading":
      return `${"#".repeat(Math.min(level, 6))} ${inlineText(content).replaceAll("\n", " ").trim()}`;
    case "paragraph":
      return inlineText(content).trim();
    case "list":
      return listText(list as List);
    case "table":
      return tableText(table as Table);
    case "blockQuote":
      return toMarkdown(blocks).replace(/^/gm, "> ");
    case "codeBlock":
      return `\`\`\`${lang ?? ""}\n${text?.trimEnd()}\n\`\`\``;
    case "math":
      return `$$${text}$$`;
    case "rule":
      return "---";
  }
}

/** Bold and italics are left out, since their signs would break up a phrase. Text that is struck out no longer holds. */
function inlineText(inlines: Inline[]): string {
  /** The sign at one end of some struck-out text, unless that goes on beside it. */
  const strike = (beside: number): string => (inlines[beside]?.style?.strike ? "" : "~~");
  const texts = inlines.map(
    ({ kind, text = "", style, content = [], target, alt, noteId, checked }, index) => {
      switch (kind) {
        case "text":
          return style?.strike ? strike(index - 1) + text + strike(index + 1) : text;
        case "link":
          return markdownLink(inlineText(content), target?.kind === "external" ? target.value : "");
        case "image":
          return pictureMark(alt);
        case "noteRef":
          return `[^${noteId}]`;
        case "lineBreak":
          return "\n";
        case "math":
          return `$${text}$`;
        case "checkbox":
          return checked ? "[x] " : "[ ] ";
        default:
          return "";
      }
    },
  );
  return texts.join("");
}

/** Puts a label before the first line, and indents the others. */
const hang = (label: string, text: string, indent = label.length): string =>
  label + text.replace(/\n(?=.)/g, `\n${" ".repeat(indent)}`);

/** Items keep the numbers or letters that the document shows, since its text refers to them. */
function listText({ marker, start, items }: List): string {
  return items
    .map(({ blocks, markerLabel }, index) =>
      hang(`${markerLabel ?? labelOf(marker, start + index)} `, toMarkdown(blocks, "\n")),
    )
    .join("\n");
}

function labelOf(marker: MarkerKind, number: number): string {
  if (marker === "bullet") return "-";
  if (marker === "decimal" || number < 1 || number > 3999) return `${number}.`;
  const label = marker.endsWith("Alpha") ? letters(number) : roman(number);
  return `${marker.startsWith("upper") ? label.toUpperCase() : label}.`;
}

/** As Word counts: a to z, then aa, bb. */
const letters = (number: number): string =>
  String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));

const NUMERALS = {
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
};

function roman(number: number): string {
  const numeral = Object.entries(NUMERALS).find(([, value]) => value <= number);
  return numeral ? numeral[0] + roman(number - numeral[1]) : "";
}

function tableText({ grid, kind }: Table): string {
  const rows = grid.map((row) => row.map(({ cell }) => toMarkdown(cell?.blocks ?? [])));
  return kind === "layout" ? rows.flat().filter(Boolean).join("\n\n") : markdownTable(rows);
}
