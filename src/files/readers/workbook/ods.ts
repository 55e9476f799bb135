// An ODS file is a zip, with all of its sheets in one XML file.
import { utils } from "@e965/xlsx";
import type { ZipEntry } from "../../../base/zip";
import { clockText } from "../csv";
import type { Progress } from "../serve";
import { UNCALCULATED } from "./cell-text";
import { locked, otherKind, tooLarge } from "./faults";
import { readFiles } from "./sheetjs";
import { rowsOfBook, type SheetRows } from "./sheets";
import { type Rewrite, rewritten, TEXT_REWRITES, xmlPieces } from "./xml-pieces";

/** SheetJS decodes a piece a letter at a time, which is several times as fast when it is small. */
const PIECE_LENGTH = 2 ** 15;

export async function* odsRows(entries: ZipEntry[], progress: Progress): AsyncGenerator<SheetRows> {
  const manifest = entries.find(({ path }) => path === "META-INF/manifest.xml");
  const content = entries.find(({ path }) => path === "content.xml");
  const listing = manifest ? await (await manifest.blob()).slice(0, 2 ** 20).text() : "";
  if (!content || listing.includes("encryption-data")) throw locked();
  if (manifest && !listing.includes("opendocument.spreadsheet")) throw otherKind();

  let done = 0;
  const onRead = (bytes: number): void => {
    done += bytes;
    progress(done / content.size);
  };
  const hiddenStyles = new Set<string>();
  let sheet: { tag: string; rows: number } | undefined;
  for await (const piece of xmlPieces(content, "table:table-row", onRead, PIECE_LENGTH)) {
    for (const [, style = ""] of piece.matchAll(HIDDEN_STYLE)) hiddenStyles.add(style);
    for (const section of piece.split(/(?=<table:table\s)/)) {
      const [tag] = /^<table:table\s[^<>]*>/.exec(section) ?? [];
      if (tag) sheet = SHEET_NAME.test(tag) ? { tag, rows: 0 } : undefined;
      if (!sheet) continue;
      const [xml = ""] = section.slice(tag?.length).split("</table:table>", 1);
      const rows = rewritten(xml, REWRITES);
      const above = sheet.rows
        ? `<table:table-row table:number-rows-repeated="${sheet.rows}"></table:table-row>`
        : "";
      sheet.rows += countRows(rows);
      const whole = `<office:spreadsheet>${sheet.tag.replace(/\/>$/, ">")}${above}${rows}</table:table></office:spreadsheet>`;
      const book = readFiles([
        ["META-INF/manifest.xml", ""],
        ["styles.xml", ""],
        ["content.xml", whole],
      ]);
      if (hiddenStyles.has(attribute(sheet.tag, "table:style-name") ?? ""))
        utils.book_set_sheet_visibility(book, 0, 1);
      for (const each of rowsOfBook(book)) yield { ...each, name: unescaped(each.name) };
    }
  }
}

/** A table with no name, or with a quoted address for one, holds what a link to another file last gave. */
const SHEET_NAME = /table:name="(?!(&apos;|')[^"]*#)/;

const HIDDEN_STYLE =
  /<style:style\s[^<>]*\bstyle:name="([^"]*)"[^<>]*>\s*<style:table-properties\s[^<>]*table:display="false"/g;

const attribute = (tag: string, name: string): string | undefined =>
  tag.split(` ${name}="`)[1]?.split('"')[0];

const ENTITIES: Record<string, string> = { amp: "&", apos: "'", quot: '"', lt: "<", gt: ">" };

/** SheetJS leaves a sheet's name as it is in the XML. */
const unescaped = (name: string): string =>
  name.replace(/&(amp|apos|quot|lt|gt);/g, (_, entity) => ENTITIES[entity] ?? "");

/** A few bytes can repeat a value in billions of cells, and SheetJS makes an object for each. */
const MAX_CELLS_AT_ONCE = 5_000_000;

function countRows(xml: string): number {
  let rows = 0;
  let height = 0;
  let cells = 0;
  for (const [tag, kind] of xml.matchAll(/<table:table-(row|cell)(?=[\s/>])[^<>]*>/g)) {
    const repeats = Number(/-repeated=["'](\d+)/.exec(tag)?.[1] ?? 1);
    if (kind === "row") {
      height = repeats;
      rows += repeats;
    } else if (!tag.endsWith("/>")) cells += height * repeats;
  }
  if (cells > MAX_CELLS_AT_ONCE) throw tooLarge("It repeats values in over 5,000,000 cells at a stretch");
  return rows;
}

/** Of two attributes with one name, SheetJS takes the last. */
const asText = (tag: string, text: string): string =>
  `${tag} office:value-type="string" office:string-value="${text}"><text:p>${text}</text:p>`;

const durationText = (sign: string, ...[days, hours, minutes, seconds]: (string | undefined)[]): string => {
  const total =
    ((Number(days ?? 0) * 24 + Number(hours ?? 0)) * 60 + Number(minutes ?? 0)) * 60 + Number(seconds ?? 0);
  return sign + clockText(BigInt(Math.round(total * 1000)), 1000n);
};

const kept = (tagOrSpace: string): string =>
  tagOrSpace.length > 1 ? tagOrSpace : `&#${tagOrSpace.charCodeAt(0)};`;

const REWRITES: Rewrite[] = [
  ...TEXT_REWRITES,
  // The words in a shape or a comment are no part of the cell that it is tied to.
  [/<(draw:[\w-]+|office:annotation)(?:\s[^<>]*)?(?<!\/)>.*?<\/\1>/gs, ""],
  // SheetJS would trim each paragraph, and miscount the empty ones.
  [/<text:p\/>/g, "<text:p></text:p>"],
  [/<\/text:p>\s*<text:p(?:\s[^<>]*)?>/g, "<text:line-break/>"],
  [
    /(<text:p(?:\s[^<>]*)?>)(.*?)(?=<\/text:p>)/gs,
    (_, tag, text) => tag + text.replace(/<[^<>]*>|[^\S\t\r\n]/g, kept),
  ],
  // A cell that a merged one covers may still have a value, which formulas count.
  [/table:covered-table-cell/g, "table:table-cell"],
  // It skips a row or a cell that has no end tag, whatever its value.
  [/<table:table-row(?=[\s/])([^<>]*)\/>/g, "<table:table-row$1></table:table-row>"],
  [/(<table:table-cell\s[^<>]*office:value-type=[^<>]*)\/>/g, "$1></table:table-cell>"],
  [/(<table:table-cell\s[^<>]*table:formula=[^<>]*)\/>/g, `${asText("$1", UNCALCULATED)}</table:table-cell>`],
  // It would take an error for the empty text that is stored with it.
  [/ office:string-value=""/g, ""],
  // It would move dates before 1900, and drop the sign and the fraction of a duration.
  [
    /(<table:table-cell\s[^<>]*office:date-value="([^"]*)"[^<>]*)>/g,
    (_, tag, date) => asText(tag, date.replace(/(\.\d{3})\d+/, "$1")),
  ],
  [
    /(<table:table-cell\s[^<>]*office:time-value="(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?"[^<>]*)>/g,
    (_, tag, sign, ...parts) => asText(tag, durationText(sign, ...parts)),
  ],
];
