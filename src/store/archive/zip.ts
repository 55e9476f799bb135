// Writes zips, and reads ones that may be damaged or untrue. fflate compresses, but its own `unzipSync` checks neither
// sizes nor checksums. Libraries that do check set up streams for each file, and an archive has a file for each agent:
// on 5,000 small files, unzipit took five times as long as this, and zip.js ten times.
import { buf as crc32 } from "crc-32";
import { Inflate, zipSync } from "fflate";
import { type IndexEntry, readIndex } from "./zip-index";

export interface ZipLimits {
  /** Of all its files, unpacked. */
  bytes: number;
  files: number;
}

export interface ZipEntry {
  path: string;
  /** Unpacked. */
  size: number;
  read(): Uint8Array<ArrayBuffer>;
}

const STORED = 0;
const DEFLATED = 8;
/** How much is inflated at a time. Deflate packs about 1000 to 1 at most, so a false size is found within 16 MB. */
const PIECE_BYTES = 2 ** 14;
/** How many pieces in a row may inflate to nothing. */
const MAX_EMPTY_PIECES = 8;

export function zip(files: Iterable<[string, string | Uint8Array]>, level: 0 | 1 = 1): Blob {
  const entries = Array.from(files, ([path, data]) => [
    path,
    typeof data === "string" ? new TextEncoder().encode(data) : data,
  ]);
  return new Blob([zipSync(Object.fromEntries(entries), { level })], { type: "application/zip" });
}

/** A zip's files. Each is unpacked only when it is read, and is then held to the size and checksum in the index. */
export async function unzip(archive: Blob, limits: ZipLimits): Promise<ZipEntry[]> {
  const tooLarge = (): Error =>
    new Error(
      `It unpacks to over ${limits.bytes / 2 ** 30} GB or ${limits.files} files, which is the limit.`,
    );
  if (archive.size > limits.bytes) throw tooLarge();
  const view = new DataView(await archive.arrayBuffer());
  const entries: ZipEntry[] = [];
  let unpacked = 0;
  let packed = 0;
  try {
    for (const file of readIndex(view)) {
      unpacked += file.size;
      if (unpacked > limits.bytes || entries.length === limits.files) throw tooLarge();
      // Files whose bytes overlap would let a small zip be read again and again.
      packed += file.data.length;
      if (packed > archive.size) throw new RangeError();
      entries.push({ path: file.path, size: file.size, read: () => unpack(file) });
    }
  } catch (error) {
    throw error instanceof RangeError
      ? new Error("It is not a zip file, or is damaged or cut short.")
      : error;
  }
  return entries;
}

function unpack({ path, isEncrypted, method, crc, size, data }: IndexEntry): Uint8Array<ArrayBuffer> {
  if (isEncrypted) throw new Error(`${path} has a password. Unpack it, and zip it again without one.`);
  if (method !== STORED && method !== DEFLATED)
    throw new Error(`${path} is packed by method ${method}, not by Deflate. Unpack it, and zip it again.`);
  const bytes = method === STORED || data.length === 0 ? data : inflated(data, size);
  if (bytes?.length !== size || crc32(bytes) >>> 0 !== crc)
    throw new Error(`${path} is damaged: it does not have the size and checksum that the zip gives for it.`);
  return bytes;
}

/** Gives nothing if the data is not Deflate, or comes to more than `size`, which makes `bytes.set` throw. */
function inflated(data: Uint8Array, size: number): Uint8Array<ArrayBuffer> | undefined {
  const bytes = new Uint8Array(size);
  let filled = 0;
  let emptyPieces = 0;
  const inflate = new Inflate((piece) => {
    bytes.set(piece, filled);
    filled += piece.length;
    emptyPieces = piece.length > 0 ? 0 : emptyPieces + 1;
  });
  try {
    for (let at = 0; at < data.length; at += PIECE_BYTES) {
      inflate.push(data.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= data.length);
      // Bytes after the stream's end would pile up in fflate, and be copied with each piece.
      if (emptyPieces > MAX_EMPTY_PIECES) return undefined;
    }
  } catch {
    return undefined;
  }
  return bytes.subarray(0, filled);
}
