// SheetJS reads every kind of workbook, but only whole. Those that can be large are given to it in pieces.
import { openZip, ZipError } from "../../../base/zip";
import { type Reading, UnreadableFile } from "../../reader";
import type { Progress } from "../serve";
import { damaged, MAX_UNPACKED_BYTES, otherKind } from "./faults";
import { odsRows } from "./ods";
import { type SheetRows, sheetsOf } from "./sheets";
import { xlsRows } from "./xls";
import { xlsxRows } from "./xlsx";

export async function readWorkbook(file: File, progress: Progress): Promise<Reading> {
  try {
    return { kind: "workbook", parts: await sheetsOf(await rowsOf(file, progress)) };
  } catch (error) {
    // A DOMException says that the browser could not read the file.
    if (error instanceof UnreadableFile || error instanceof DOMException) throw error;
    if (error instanceof ZipError && error.fault === "too large")
      throw new UnreadableFile("too large", `${error.message} Divide it, or save its sheets as CSV.`);
    if (error instanceof ZipError && error.fault !== "damaged")
      throw new UnreadableFile(error.fault, error.message);
    throw damaged();
  }
}

/** Goes by the file's bytes, since many programs give the ending .xls to whatever Excel can open. */
async function rowsOf(file: File, progress: Progress): Promise<AsyncIterable<SheetRows>> {
  const start = new Uint8Array(await file.slice(0, 4).arrayBuffer());
  if (begins(start, COMPOUND_FILE) || OLD_XLS.some((signature) => begins(start, signature)))
    return xlsRows(file);
  if (!begins(start, ZIP)) throw otherKind();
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
