import {
  asyncBufferFromBlob,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
} from "hyparquet";
import { compressors, decompressLz4Raw } from "hyparquet-compressors";
import { messageOf } from "../../../base/errors";
import { type Reading, UnreadableFile } from "../../reader";
import { blobOfTexts, csvField } from "../csv";
import type { Progress } from "../serve";
import { type Column, columnOf, PARSERS, storedSchema } from "./columns";

const MAX_TEXT_LENGTH = 2 * 2 ** 30;
/** A row group is unpacked all at once. Writers aim at about 128 MB. */
const MAX_GROUP_BYTES = 2 ** 30;
const MAX_VALUES_AT_ONCE = 2_000_000;
const PIECE_LENGTH = 2 ** 20;

export async function readParquet(file: File, progress: Progress): Promise<Reading> {
  await checkMarks(file);
  try {
    const metadata = await parquetMetadataAsync(asyncBufferFromBlob(file));
    const columns = parquetSchema(metadata).children.map(columnOf);
    if (new Set(columns.map(({ name }) => name)).size < columns.length)
      throw new UnreadableFile(
        "unknown",
        "Two of its columns have the same name. Write it again with one of them renamed.",
      );
    const rows = metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0);
    // Each field takes at least its comma.
    if (rows * columns.length > MAX_TEXT_LENGTH) throw tooMuchText();
    if (metadata.row_groups.some((group) => group.total_byte_size > MAX_GROUP_BYTES))
      throw new UnreadableFile(
        "too large",
        "One of its row groups unpacks to over 1 GB, which is the limit. Write it again with smaller row groups.",
      );
    const text = await blobOfTexts(csvOf(file, metadata, columns, (row) => progress(row / rows)));
    return { kind: "parquet", rows, columns: columns.map(({ name, type }) => ({ name, type })), text };
  } catch (error) {
    // A DOMException says that the browser could not read the file.
    if (error instanceof UnreadableFile || error instanceof DOMException) throw error;
    throw new UnreadableFile(
      /support/.test(messageOf(error)) ? "unknown" : "damaged",
      `It is damaged, or written in a way that cannot be read (${messageOf(error)}). Write it again with the usual settings, or as CSV.`,
    );
  }
}

/** A Parquet file begins and ends with PAR1, or with PARE if it is encrypted. */
async function checkMarks(file: File): Promise<void> {
  const [first, last] = await Promise.all([file.slice(0, 4).text(), file.slice(-4).text()]);
  if (first === "PARE") throw locked();
  if (first !== "PAR1")
    throw new UnreadableFile("unknown", "It is not a Parquet file. Give its name the right ending.");
  if (last !== "PAR1" || file.size < 12)
    throw new UnreadableFile("damaged", "It is cut short, or was still being written. Get a new copy.");
}

const locked = (): UnreadableFile =>
  new UnreadableFile("locked", "It is encrypted. Write it again without encryption.");

const tooMuchText = (): UnreadableFile =>
  new UnreadableFile(
    "too large",
    "Its rows come to over 2 GB of text, which is the limit. Write it again with fewer rows or columns.",
  );

async function* csvOf(
  file: File,
  metadata: FileMetaData,
  columns: Column[],
  onRow: (row: number) => void,
): AsyncGenerator<string> {
  if (metadata.row_groups.some((group) => group.columns.some((column) => column.crypto_metadata)))
    throw locked();
  const scan = await parquetScan({
    file: asyncBufferFromBlob(file),
    metadata: { ...metadata, schema: storedSchema(parquetSchema(metadata)) },
    compressors: { ...compressors, LZ4_RAW: unpackLz4 },
    parsers: PARSERS,
  });
  // Nested columns can be read only from the start of a row group, so reading part of one would save nothing.
  const step = columns.some(({ isNested }) => isNested)
    ? Infinity
    : Math.ceil(MAX_VALUES_AT_ONCE / columns.length);
  let text = `${columns.map(({ name }) => csvField(name)).join(",")}\n`;
  let length = 0;
  for (const group of scan.ranges)
    for (let rowStart = group.rowStart; rowStart < group.rowEnd; rowStart += step) {
      const rowEnd = Math.min(rowStart + step, group.rowEnd);
      const values: ArrayLike<unknown>[] = [];
      for (const { name } of columns) values.push(await scan.readColumn({ column: name, rowStart, rowEnd }));
      if (values.some(({ length }) => length !== rowEnd - rowStart))
        throw new Error("a column lacks some rows");
      for (let row = 0; row < rowEnd - rowStart; row++) {
        text += `${columns.map((column, index) => fieldOf(column, values[index]?.[row])).join(",")}\n`;
        if (text.length < PIECE_LENGTH) continue;
        length += text.length;
        if (length > MAX_TEXT_LENGTH) throw tooMuchText();
        onRow(rowStart + row);
        yield text;
        text = "";
      }
    }
  yield text;
}

/** The library fails on an empty page, such as a column of nulls has. */
const unpackLz4 = (packed: Uint8Array, length: number): Uint8Array =>
  length === 0 ? new Uint8Array() : decompressLz4Raw(packed, length);

/** An empty text is quoted, to tell it from a null. */
const fieldOf = (column: Column, value: unknown): string =>
  value === null || value === undefined ? "" : csvField(column.text(value)) || '""';
