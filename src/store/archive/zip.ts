import { Inflate, strFromU8, zipSync } from "fflate";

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

const [STORED, DEFLATED] = [0, 8];
const [END, END_64_LOCATOR, INDEX_ENTRY] = [0x06054b50, 0x07064b50, 0x02014b50];
const [ENCRYPTED, UTF8_NAME] = [1, 2048];
/** A size or an offset of this value is in the entry's Zip64 field. */
const WIDE = 2 ** 32 - 1;
/** Deflate packs about a thousand to one at most, so this bounds what is unpacked past a size that is false. */
const PIECE = 2 ** 14;

export function zip(files: Iterable<[string, string | Uint8Array]>, level: 0 | 1 = 1): Blob {
  const entries = Array.from(files, ([path, data]) => [
    path,
    typeof data === "string" ? new TextEncoder().encode(data) : data,
  ]);
  return new Blob([zipSync(Object.fromEntries(entries), { level })], { type: "application/zip" });
}

/**
 * A zip's files, from its index. Each is unpacked when it is read, and held to its size and checksum:
 * fflate's own `unzipSync` checks neither, so it passes damage on and unpacks to any size. zip.js
 * checks both, but takes milliseconds a file, and an archive has one for each agent.
 */
export async function unzip(archive: Blob, limits: ZipLimits): Promise<ZipEntry[]> {
  const tooLarge = (): Error =>
    new Error(
      `It unpacks to over ${limits.bytes / 2 ** 30} GB or ${limits.files} files, which is the limit.`,
    );
  if (archive.size > limits.bytes) throw tooLarge();
  const view = new DataView(await archive.arrayBuffer());
  const entries: ZipEntry[] = [];
  let [unpacked, packed] = [0, 0];
  try {
    for (const header of headersOf(view)) {
      unpacked += header.size;
      if (unpacked > limits.bytes || entries.length === limits.files) throw tooLarge();
      // Files that share their bytes would have them read again and again.
      packed += header.data.length;
      if (packed > archive.size) throw new RangeError();
      entries.push({ path: header.path, size: header.size, read: () => unpack(header) });
    }
  } catch (error) {
    throw error instanceof RangeError
      ? new Error("It is not a zip file, or is damaged or cut short.")
      : error;
  }
  return entries;
}

interface Header {
  path: string;
  flags: number;
  method: number;
  crc: number;
  size: number;
  data: Uint8Array<ArrayBuffer>;
}

/** Throws a `RangeError`, as the view does, where the index leads nowhere. */
function* headersOf(view: DataView<ArrayBuffer>): Generator<Header> {
  const u16 = (at: number): number => view.getUint16(at, true);
  const u32 = (at: number): number => view.getUint32(at, true);
  const u64 = (at: number): number => Number(view.getBigUint64(at, true));
  const bytes = (at: number, length: number) => new Uint8Array(view.buffer, at, length);

  let end = view.byteLength - 22;
  while (u32(end) !== END) if (view.byteLength - --end > 22 + 2 ** 16) throw new RangeError();
  const end64 = end >= 20 && u32(end - 20) === END_64_LOCATOR ? u64(end - 12) : undefined;
  let [count, at] = end64 === undefined ? [u16(end + 10), u32(end + 16)] : [u64(end64 + 32), u64(end64 + 48)];
  for (; count > 0; count--) {
    if (u32(at) !== INDEX_ENTRY) throw new RangeError();
    const [flags, extra] = [u16(at + 8), at + 46 + u16(at + 28)];
    const extraEnd = extra + u16(at + 30);
    let wide = extra;
    while (wide + 4 <= extraEnd && u16(wide) !== 1) wide += 4 + u16(wide + 2);
    const field = (place: number): number => {
      if (u32(place) !== WIDE) return u32(place);
      wide += 8;
      return u64(wide - 4);
    };
    const [size, packedSize, local] = [field(at + 24), field(at + 20), field(at + 42)];
    yield {
      path: strFromU8(bytes(at + 46, u16(at + 28)), !(flags & UTF8_NAME)).replaceAll("\\", "/"),
      flags,
      method: u16(at + 10),
      crc: u32(at + 16),
      size,
      data: bytes(local + 30 + u16(local + 26) + u16(local + 28), packedSize),
    };
    at = extraEnd + u16(at + 32);
  }
}

function unpack({ path, flags, method, crc, size, data }: Header): Uint8Array<ArrayBuffer> {
  if (flags & ENCRYPTED) throw new Error(`${path} has a password. Unpack it, and zip it again without one.`);
  if (method !== STORED && method !== DEFLATED)
    throw new Error(`${path} is packed by method ${method}, not by Deflate. Unpack it, and zip it again.`);
  const bytes = method === STORED || data.length === 0 ? data : inflated(data, size);
  if (bytes?.length !== size || crc32(bytes) !== crc)
    throw new Error(`${path} is damaged: it does not have the size and checksum that the zip gives for it.`);
  return bytes;
}

/** Nothing if it is not Deflate, or comes to more than `size`. */
function inflated(data: Uint8Array, size: number): Uint8Array<ArrayBuffer> | undefined {
  const bytes = new Uint8Array(size);
  let [filled, barren] = [0, 0];
  const inflate = new Inflate((piece) => {
    bytes.set(piece, filled);
    filled += piece.length;
    barren = piece.length > 0 ? 0 : barren + 1;
  });
  try {
    for (let at = 0; at < data.length; at += PIECE) {
      inflate.push(data.subarray(at, at + PIECE), at + PIECE >= data.length);
      // What follows the stream's end would pile up in fflate, and be copied with each piece.
      if (barren > 8) return undefined;
    }
  } catch {
    return undefined;
  }
  return bytes.subarray(0, filled);
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crc32(bytes: Uint8Array): number {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++)
    crc = (CRC_TABLE[(crc ^ (bytes[at] as number)) & 255] as number) ^ (crc >>> 8);
  return ~crc >>> 0;
}
