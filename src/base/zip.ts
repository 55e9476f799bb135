// Reads zips of any size, which may be damaged or untrue. Inflating takes the thread, so use it in a worker.
import {
  configure,
  ERR_ENCRYPTED_CENTRAL_DIRECTORY,
  ERR_SPLIT_ZIP_FILE,
  ERR_UNSUPPORTED_COMPRESSION,
  type FileEntry,
  Reader,
  ZipReader,
  type ZipReaderGetEntriesOptions,
} from "@zip.js/zip.js/lib/zip-core-native.js";
import { buf as crc32 } from "crc-32";
import { Z_FINISH, Z_STREAM_END, ZStream, zlibInflate, zlibInflateInit2 } from "pako";
import { BlobPages } from "./blob-pages";
import { messageOf } from "./errors";
import { formatBytes, withCommas } from "./wording";

export interface ZipLimits {
  /** Of all its files, unpacked. */
  bytes: number;
  /** Folders count too. */
  files: number;
}

/** A file in a zip. Reading it fails with a `ZipError` unless it has the size and the checksum that the zip states. */
export interface ZipEntry {
  /** With slashes, and otherwise as the zip has it: it may begin with "/" or "../", and need not be unique. */
  path: string;
  /** Unpacked. */
  size: number;
  isLink: boolean;
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  /** For a large file, since the browser may keep a Blob on disk. */
  blob(): Promise<Blob>;
  /** Its bytes where they lie in the zip, with no copy and no checksum. Nothing if it is compressed. */
  slice(): Promise<Blob | undefined>;
  stream(): ReadableStream<Uint8Array<ArrayBuffer>>;
}

/** Its message calls the zip, or the file in it that was being read, "it". */
export class ZipError extends Error {
  constructor(
    readonly fault: "locked" | "damaged" | "unknown" | "too large",
    message: string,
  ) {
    super(message);
  }
}

// Deflate packs about 1,000 to 1 at most, and all that one chunk unpacks to is in memory at once.
configure({ useWebWorkers: false, chunkSize: 2 ** 15 });

/** A zip's files, without its folders. Each is unpacked only when it is read. */
export async function openZip(archive: Blob, limits: ZipLimits): Promise<ZipEntry[]> {
  const pages = new BlobPages(archive);
  const reader = new ZipReader(new PagedReader(pages), { checkCrc32: true, filenameValidation: "tolerant" });
  const entries: ZipEntry[] = [];
  let count = 0;
  let [packed, unpacked] = [0, 0];
  // The count that the zip states is known with its first file, long before all could be counted.
  let stated = 0;
  const options: ZipReaderGetEntriesOptions = {
    onprogress(_, total) {
      stated = total;
      options.onprogress = undefined;
    },
  };
  try {
    for await (const entry of reader.getEntriesGenerator(options)) {
      if (Math.max(++count, stated) > limits.files)
        throw new ZipError("too large", `It has over ${withCommas(limits.files)} files, which is the limit.`);
      if (entry.directory) continue;
      unpacked += entry.uncompressedSize;
      if (unpacked > limits.bytes)
        throw new ZipError(
          "too large",
          `It unpacks to over ${formatBytes(limits.bytes)}, which is the limit.`,
        );
      // Files whose bytes overlap would let a small zip be read again and again.
      packed += entry.compressedSize;
      if (packed > archive.size) throw new ZipError("damaged", NO_ZIP);
      entries.push(entryOf(entry, pages));
    }
  } catch (error) {
    throw explained(error, NO_ZIP);
  }
  return entries;
}

const NO_ZIP = "It is not a zip file, or is damaged or cut short.";
const DAMAGED = "It is damaged: it does not have the size and checksum that the zip gives for it.";

const STORED = 0;
const DEFLATED = 8;
const SMALL_BYTES = 2 ** 20;

/** Where a file is in a zip, and what it must unpack to. */
interface Packed {
  /** Of its header. */
  offset: number;
  packedSize: number;
  size: number;
  method: number;
  crc?: number;
}

type Unpacking = Pick<ZipEntry, "bytes" | "blob" | "stream">;

function entryOf(entry: FileEntry, pages: BlobPages): ZipEntry {
  const {
    offset,
    compressedSize: packedSize,
    uncompressedSize: size,
    compressionMethod: method,
    crc32: crc,
  } = entry;
  const packed = { offset, packedSize, size, method, crc };
  const isSmall = Math.max(size, packedSize) <= SMALL_BYTES && (method === STORED || method === DEFLATED);
  return {
    path: entry.filename.replaceAll("\\", "/"),
    size,
    isLink: entry.symlink,
    ...(entry.encrypted ? LOCKED : isSmall ? atOnce(packed, pages) : streamed(entry)),
    async slice() {
      if (method !== STORED || packedSize !== size) return undefined;
      const start = await startOf(packed, pages);
      return pages.blob.slice(start, start + size);
    },
  };
}

/** Where a file's bytes begin: after its header, whose last two fields give the lengths of what follows it. */
async function startOf({ offset, packedSize }: Packed, pages: BlobPages): Promise<number> {
  const header = new DataView((await pages.read(offset, 30)).buffer);
  if (header.byteLength < 30 || header.getUint32(0, true) !== 0x04034b50)
    throw new ZipError("damaged", DAMAGED);
  const start = offset + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  if (start + packedSize > pages.blob.size) throw new ZipError("damaged", DAMAGED);
  return start;
}

/** zip.js keeps 8 kB for each file, and sets up streams for it. For thousands of small files, this is ten times lighter. */
const atOnce = (packed: Packed, pages: BlobPages): Unpacking =>
  fromBytes(async () => {
    const data = await pages.read(await startOf(packed, pages), packed.packedSize);
    const bytes = packed.method === STORED || data.length === 0 ? data : inflated(data, packed.size);
    if (bytes?.length !== packed.size || crc32(bytes) >>> 0 !== packed.crc)
      throw new ZipError("damaged", DAMAGED);
    return bytes;
  });

const locked = (): ZipError =>
  new ZipError("locked", "It has a password. Unpack it, and zip it again without one.");

const LOCKED = fromBytes(() => Promise.reject(locked()));

function fromBytes(bytes: Unpacking["bytes"]): Unpacking {
  return {
    bytes,
    blob: async () => new Blob([await bytes()]),
    stream: () =>
      new ReadableStream({
        async pull(controller) {
          controller.enqueue(await bytes());
          controller.close();
        },
      }),
  };
}

/** To zlib, this means a window of any size, and no header. */
const RAW_FORMAT = -15;

/** Gives nothing if the data is not Deflate, or comes to more than `size`. */
function inflated(input: Uint8Array, size: number): Uint8Array<ArrayBuffer> | undefined {
  const stream = Object.assign(new ZStream(), {
    input,
    avail_in: input.length,
    output: new Uint8Array(size),
    avail_out: size,
  });
  zlibInflateInit2(stream, RAW_FORMAT);
  return zlibInflate(stream, Z_FINISH) === Z_STREAM_END
    ? stream.output.subarray(0, stream.next_out)
    : undefined;
}

function streamed(entry: FileEntry): Unpacking {
  const unpack = (into: WritableStream<Uint8Array<ArrayBuffer>>): Promise<unknown> =>
    entry.getData(into, { preventClose: true }).catch((error) => {
      throw explained(error, DAMAGED);
    });
  const start = (): { readable: ReadableStream<Uint8Array<ArrayBuffer>>; done: Promise<unknown> } => {
    const { readable, writable } = new TransformStream();
    const done = unpack(writable);
    done
      .then(
        () => writable.close(),
        (error) => writable.abort(error),
      )
      .catch(() => {});
    return { readable, done };
  };
  return {
    async bytes() {
      const bytes = new Uint8Array(entry.uncompressedSize);
      let filled = 0;
      const write = (piece: Uint8Array): void => {
        bytes.set(piece, filled);
        filled += piece.length;
      };
      await unpack(new WritableStream({ write }));
      return bytes;
    },
    async blob() {
      const { readable, done } = start();
      // A Response hides why its stream failed, so the unpacking's own error must come first.
      const [blob] = await Promise.all([new Response(readable).blob(), done]);
      return blob;
    },
    stream: () => start().readable,
  };
}

function explained(error: unknown, damage: string): unknown {
  // The browser could not read the archive itself.
  if (error instanceof ZipError || error instanceof DOMException) return error;
  switch (messageOf(error)) {
    case ERR_ENCRYPTED_CENTRAL_DIRECTORY:
      return locked();
    case ERR_UNSUPPORTED_COMPRESSION:
      return new ZipError(
        "unknown",
        "It is packed by another method than Deflate. Unpack it, and zip it again.",
      );
    case ERR_SPLIT_ZIP_FILE:
      return new ZipError("unknown", "It is one part of a split zip. Unpack the parts, and zip them as one.");
    default:
      return new ZipError("damaged", damage);
  }
}

class PagedReader extends Reader<BlobPages> {
  constructor(private readonly pages: BlobPages) {
    super(pages);
    this.size = pages.blob.size;
  }

  override readUint8Array(start: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    return this.pages.read(start, size);
  }
}
