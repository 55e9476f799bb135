// An XLSX file is a zip of XML files: the list of sheets, the styles, the texts that cells share, and each sheet.
import type { WorkBook } from "@e965/xlsx";
import type { ZipEntry } from "../../../base/zip";
import { UnreadableFile } from "../../reader";
import type { Progress } from "../serve";
import { otherKind, tooLarge } from "./faults";
import { readFiles } from "./sheetjs";
import { rowsOfBook, type SheetRows } from "./sheets";
import { FRAME_REWRITES, sheetRewrites, stringRewrites } from "./xlsx-rewrites";
import { rewritten, rootOf, xmlPieces } from "./xml-pieces";

type Part = ZipEntry & { prefix: string; name: string };
type Files = Map<string, string>;

/** SheetJS takes about ten times as much memory as the XML that it is given. */
const PIECE_LENGTH = 2 ** 20;

export async function* xlsxRows(entries: ZipEntry[], progress: Progress): AsyncGenerator<SheetRows> {
  const parts: Part[] = [];
  for (const entry of entries.filter(({ path }) => path.toLowerCase().endsWith(".xml"))) {
    const root = await rootOf(entry);
    if (root) parts.push({ ...entry, ...root });
  }
  const frame = await frameOf(entries, parts);
  const sheets = parts.filter(({ name }) => name === "worksheet");
  if (sheets.length > MAX_SHEETS) throw tooLarge("It has over 2,000 sheets");
  const table = parts.find(({ name }) => name === "sst");
  const total = sheets.reduce((sum, { size }) => sum + size, table?.size ?? 0);
  let done = 0;
  const onRead = (bytes: number): void => {
    done += bytes;
    progress(done / total);
  };
  const frameXml = [...frame.values()].join("");
  const isStale = /\sfullCalcOnLoad="(1|true)"/.test(frameXml);
  // The frame and its empty sheets are read again with each piece, which must not take longer than the piece does.
  const length = Math.max(PIECE_LENGTH, frameXml.length, sheets.length * 2 ** 14);
  const strings = table ? await sharedStrings(table, frame, onRead, length) : [];

  // Small sheets are read together. Only a sheet's last piece is shorter than `length`, so no batch has two of one.
  let batch: Files = new Map();
  let batchLength = 0;
  const readBatch = (): Iterable<SheetRows> =>
    rowsOfBook(readFiles([...new Map([...frame, ...batch])], { cellText: false }), strings);
  for (const sheet of sheets) {
    const rewrites = sheetRewrites(sheet.prefix, isStale);
    for await (const xml of xmlPieces(sheet, `${sheet.prefix}row`, onRead, length)) {
      batch.set(sheet.path, enclosed(rewritten(xml, rewrites), "sheetData"));
      batchLength += xml.length;
      if (batchLength < length) continue;
      yield* readBatch();
      batch = new Map();
      batchLength = 0;
    }
  }
  yield* readBatch();
}

const MAX_SHEETS = 2000;
const MAX_FRAME_BYTES = 100 * 2 ** 20;
const MAX_STRINGS_BYTES = 500 * 2 ** 20;
const STRINGS_PATH = "strings.xml";

/** The workbook with its styles and with every sheet empty, into which the pieces are put. */
async function frameOf(entries: ZipEntry[], parts: Part[]): Promise<Files> {
  const book = parts.find(({ name }) => name === "workbook");
  if (!book) throw entries.some(({ path }) => path.endsWith("workbook.bin")) ? binary() : otherKind();
  const styles = parts.find(({ name, path }) => name === "styleSheet" && !path.startsWith("customXml"));
  const linksPath = book.path.replace(/[^/]+$/, "_rels/$&.rels").toLowerCase();
  const links = entries.find(({ path }) => path.toLowerCase() === linksPath);
  const type = (path: string, kind: string): string =>
    `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;
  const types = [
    type(book.path, "sheet.main"),
    type(STRINGS_PATH, "sharedStrings"),
    styles ? type(styles.path, "styles") : "",
  ];
  const frame: Files = new Map([
    [
      "[Content_Types].xml",
      `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${types.join("")}</Types>`,
    ],
  ]);
  for (const { path, name } of parts)
    if (/^(work|chart|dialog|macro)sheet$/.test(name)) frame.set(path, `<${name}/>`);
  for (const entry of [book, styles, links]) {
    if (!entry) continue;
    if (entry.size > MAX_FRAME_BYTES) throw tooLarge("Its styles or names unpack to over 100 MB");
    frame.set(entry.path, rewritten(new TextDecoder().decode(await entry.bytes()), FRAME_REWRITES));
  }
  return frame;
}

const binary = (): UnreadableFile =>
  new UnreadableFile("unknown", "It is a binary workbook (XLSB). Open it, and save it as XLSX.");

async function sharedStrings(
  table: Part,
  frame: Files,
  onRead: (bytes: number) => void,
  length: number,
): Promise<string[]> {
  if (table.size > MAX_STRINGS_BYTES) throw tooLarge("Its distinct texts unpack to over 500 MB");
  const rewrites = stringRewrites(table.prefix);
  const pieces: string[][] = [];
  for await (const xml of xmlPieces(table, `${table.prefix}si`, onRead, length)) {
    const book = readFiles([...frame, [STRINGS_PATH, enclosed(rewritten(xml, rewrites), "sst")]], {
      sheets: [],
    });
    // SheetJS adds an empty one. It also builds each a letter at a time, and a copy takes a fraction of the memory.
    const texts = (book as WorkBook & { Strings: { t?: string }[] }).Strings.slice(0, -1).map(
      ({ t = "" }) => t,
    );
    pieces.push(structuredClone(texts));
  }
  return pieces.flat();
}

/** Gives a piece whichever of the tags around it are in other pieces. */
const enclosed = (xml: string, element: string): string =>
  (xml.includes(`<${element}`) ? "" : `<${element}>`) +
  xml +
  (xml.includes(`</${element}>`) ? "" : `</${element}>`);
