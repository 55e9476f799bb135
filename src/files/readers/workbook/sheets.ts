// Gathers the rows of a workbook, which come a piece at a time, into a CSV file for each sheet.
import type { CellObject, WorkBook, WorkSheet } from "@e965/xlsx";
import { withCommas } from "../../../base/wording";
import type { Reading } from "../../reader";
import { blobOfTexts, csvField } from "../csv";
import { type CellContext, cellText, DOUBTFUL_ZERO, UNCALCULATED } from "./cell-text";
import { damaged, tooLarge } from "./faults";
import { Lines } from "./lines";

/** Some rows of a sheet, or none. */
export interface SheetRows {
  name: string;
  isHidden: boolean;
  cells: WorkSheet;
  context: CellContext;
}

export function* rowsOfBook(book: WorkBook, strings: readonly string[] = []): Generator<SheetRows> {
  const context = { isFrom1904: Boolean(book.Workbook?.WBProps?.date1904), strings };
  for (const [index, name] of book.SheetNames.entries()) {
    const cells = book.Sheets[name];
    // SheetJS leaves out a sheet that it cannot read, and one of two that have the same name.
    if (!cells || book.SheetNames.indexOf(name) < index) throw damaged();
    yield { name, isHidden: Boolean(book.Workbook?.Sheets?.[index]?.Hidden), cells, context };
  }
}

type Part = NonNullable<Reading["parts"]>[number];

interface Sheet {
  lines: Lines;
  rows: number;
  width: number;
  uncalculated: number;
  notes: Set<string>;
}

const MAX_TEXT_LENGTH = 2 ** 30;
const MAX_ROWS = 2 ** 24;
/** Rows are filled up to the same width, unless a value far out would turn the sheet into a mass of commas. */
const MAX_FILLED_CELLS = 100_000_000;

export async function sheetsOf(source: AsyncIterable<SheetRows>): Promise<Part[]> {
  const sheets = new Map<string, Sheet>();
  let length = 0;
  const count = (more: number): void => {
    length += more;
    if (length > MAX_TEXT_LENGTH) throw tooLarge("Its sheets come to over 1 GB of text");
  };
  for await (const rows of source) {
    const sheet = sheets.get(rows.name) ?? {
      lines: new Lines(),
      rows: 0,
      width: 0,
      uncalculated: 0,
      notes: new Set(),
    };
    sheets.set(rows.name, sheet);
    await addRows(sheet, rows, count);
  }
  if (sheets.size === 0) throw damaged();
  const parts: Part[] = [];
  for (const [name, sheet] of sheets) {
    const width = sheet.rows * sheet.width > MAX_FILLED_CELLS ? 1 : sheet.width;
    const text = await blobOfTexts(csvOf(sheet.lines, width, count));
    parts.push({
      path: pathOf(name, parts),
      kind: "sheet",
      text,
      rows: sheet.rows,
      ...noteOf(sheet),
    });
  }
  return parts;
}

async function addRows(
  sheet: Sheet,
  { isHidden, cells, context }: SheetRows,
  count: (length: number) => void,
): Promise<void> {
  if (isHidden) sheet.notes.add("It is hidden in the workbook.");
  const type: string = cells["!type"] ?? "sheet";
  if (type !== "sheet") return void sheet.notes.add(`It is a ${type} sheet, which is not read.`);
  if (cells["!merges"]?.length) sheet.notes.add("It has merged cells, whose value is in the first of them.");
  // The keys alone, since a piece's first row may be the millionth.
  for (const [index, row] of Object.entries<CellObject[]>(cells["!data"] ?? [])) {
    const fields: string[] = [];
    row.forEach((cell, column) => {
      const text = cellText(cell, context);
      if (text === UNCALCULATED) sheet.uncalculated++;
      else if (text === DOUBTFUL_ZERO) {
        fields[column] = "0";
        sheet.notes.add(
          "It is marked as not yet calculated, so a formula's 0 may not be its value. To calculate it, open the workbook and save it.",
        );
      } else if (text) fields[column] = csvField(text);
    });
    if (fields.length === 0) continue;
    const number = Number(index) + 1;
    if (!(number > sheet.rows && number <= MAX_ROWS)) throw damaged();
    const csv = fields.join(",");
    count(csv.length);
    await sheet.lines.add([number, fields.length, csv]);
    sheet.rows = number;
    sheet.width = Math.max(sheet.width, fields.length);
  }
}

async function* csvOf(lines: Lines, width: number, count: (length: number) => void): AsyncGenerator<string> {
  const commas = (fields: number): string => ",".repeat(Math.max(0, width - fields));
  let last = 0;
  for await (const batch of lines.batches()) {
    let text = "";
    for (const [row, fields, csv] of batch) {
      const [above, after] = [`${commas(1)}\n`.repeat(row - last - 1), `${commas(fields)}\n`];
      count(above.length + after.length);
      text += above + csv + after;
      last = row;
    }
    yield text;
  }
}

/** Only some programs keep slashes out of a sheet's name. */
function pathOf(name: string, others: Part[]): string {
  let path = `/${name.replace(/[/\\]|^\.{0,2}$/g, "_")}`;
  while (others.some((other) => other.path === path)) path += "_";
  return path;
}

function noteOf({ notes, uncalculated }: Sheet): { note?: string } {
  const all = [...notes];
  if (uncalculated)
    all.push(
      `It has formulas with no saved value, which are left empty: ${withCommas(uncalculated)}. To calculate them, open the workbook and save it.`,
    );
  return all.length > 0 ? { note: all.join(" ") } : {};
}
