// SheetJS reads every kind of workbook, but only whole. Those that can be large are given to it in pieces.
import { openZip, ZipError } from "../../../base/zip";
import { type Reading, UnreadableFile } from "../../reader";
import type { Progress } from "../serve";
import { DAMAGED, MAX_UNPACKED_BYTES } from "./faults";
import { odsRows } from "./ods";
import { type SheetRows, sheetsOf } from "./sheets";
import { xlsRows } from "./xls";
import { xlsxRows } from "./xlsx";

export async function readWorkbook(file: File, progress: Progress): Promise<Reading> {
  try {
    return { kind: "workbook", parts: await sheetsOf(await rowsOf(file, progress)) };
  } catch (error) {
    // A DOMException says that the browser could not read the file, or had no room for its text.
    if (error instanceof UnreadableFile || error instanceof DOMException) throw error;
    if (error instanceof ZipError && error.fault === "too large")
      throw new UnreadableFile("too large", `${error.message} Divide it, or save its sheets as CSV.`);
    if (error instanceof ZipError && error.fault !== "damaged")
      throw new UnreadableFile(error.fault, error.message);
    throw new UnreadableFile("damaged", DAMAGED);
  }
}

/** Goes by the file's bytes, since many programs give the ending .xls to whatever Excel can open. */
async function rowsOf(file: File, progress: Progress): Promise<AsyncIterable<SheetRows>> {
  const start = new Uint8Array(await file.slice(0, 1024).arrayBuffer());
  if (begins(start, COMPOUND_FILE) || OLD_XLS.some((signature) => begins(start, signature)))
    return xlsRows(file);
  if (!begins(start, ZIP)) throw notAWorkbook(start);
  const entries = await openZip(file, { bytes: MAX_UNPACKED_BYTES, files: 20_000 });
  const isOds = entries.some(({ path }) => path === "content.xml" || path === "encrypted-package");
  return (isOds ? odsRows : xlsxRows)(entries, progress);
}

const ZIP = [0x50, 0x4b, 0x03, 0x04];
const COMPOUND_FILE = [0xd0, 0xcf, 0x11, 0xe0];
/** The first record of Excel 2, 3, 4 and later, when it is in no compound file. */
const OLD_XLS = [0, 2, 4, 8].map((version) => [0x09, version]);

const begins = (bytes: Uint8Array, signature: number[]): boolean =>
  signature.every((byte, index) => bytes[index] === byte);

function notAWorkbook(start: Uint8Array): UnreadableFile {
  if (start.length === 0) return new UnreadableFile("damaged", "It is empty. Get a new copy.");
  const unknown = (message: string): UnreadableFile => new UnreadableFile("unknown", message);
  // Without its zero bytes, the ASCII in UTF-16 reads as it does in UTF-8.
  const text = new TextDecoder().decode(start.filter(Boolean));
  if (/<\?mso-application|office:spreadsheet|^MIME-Version/i.test(text))
    return unknown("It is a spreadsheet saved as XML or as a web archive. Open it, and save it as XLSX.");
  if (/<(!doctype html|html|head|meta|body|style|div|table)\b/i.test(text))
    return unknown(
      "It is a web page, not a workbook. Rename it to end in .html, or open it and save it as XLSX.",
    );
  if (!text.startsWith("%PDF") && start.every((byte) => byte === 0 || byte > 8))
    return unknown("It is plain text, not a workbook. Rename it to end in .csv or .txt.");
  return unknown(
    "It is not an XLSX, XLS or ODS workbook. Open it in the program that made it, and save it as XLSX.",
  );
}
