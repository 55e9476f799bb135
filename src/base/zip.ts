// Reads zips of any size, which may be damaged or untrue. Inflating takes the thread, so use it in a worker.
import {
  ERR_ENCRYPTED,
  ERR_ENCRYPTED_CENTRAL_DIRECTORY,
  ERR_SPLIT_ZIP_FILE,
  ERR_UNSUPPORTED_COMPRESSION,
  ERR_UNSUPPORTED_ENCRYPTION,
  type FileEntry,
  Reader,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-native.js";
import { BlobPages } from "./blob-pages";
import { messageOf } from "./errors";
import { withCommas } from "./wording";

export interface ZipLimits {
  /** Of all its files, unpacked. */
  bytes: number;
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

/** A zip's files, without its folders. Each is unpacked only when it is read. */
export async function openZip(archive: Blob, limits: ZipLimits): Promise<ZipEntry[]> {
  const reader = new ZipReader(new PagedReader(new BlobPages(archive)), {
    useWebWorkers: false,
    checkCrc32: true,
    // Files whose bytes overlap would let a small zip be read again and again.
    checkOverlappingEntry: true,
    filenameValidation: "tolerant",
  });
  const entries: ZipEntry[] = [];
  let folders = 0;
  let unpacked = 0;
  try {
    for await (const entry of reader.getEntriesGenerator()) {
      if (entry.directory) folders++;
      else entries.push(entryOf(entry, archive));
      unpacked += entry.uncompressedSize;
      if (Math.max(entries.length, folders) > limits.files)
        throw new ZipError("too large", `It has over ${withCommas(limits.files)} files, which is the limit.`);
      if (unpacked > limits.bytes)
        throw new ZipError(
          "too large",
          `It unpacks to over ${sizeInWords(limits.bytes)}, which is the limit.`,
        );
    }
  } catch (error) {
    throw explained(error, "It is not a zip file, or is damaged or cut short.");
  }
  return entries;
}

const sizeInWords = (bytes: number): string =>
  bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MB` : `${+(bytes / 2 ** 30).toFixed(1)} GB`;

const STORED = 0;

function entryOf(entry: FileEntry, archive: Blob): ZipEntry {
  const unpack = (into: WritableStream<Uint8Array<ArrayBuffer>>, options = {}): Promise<unknown> =>
    entry.getData(into, { preventClose: true, ...options }).catch((error) => {
      throw explained(
        error,
        "It is damaged: it does not have the size and checksum that the zip gives for it.",
      );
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
    path: entry.filename.replaceAll("\\", "/"),
    size: entry.uncompressedSize,
    isLink: entry.symlink,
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
    async slice() {
      if (entry.compressionMethod !== STORED || entry.compressedSize !== entry.uncompressedSize)
        return undefined;
      // This reads only the file's header, which says where its bytes begin.
      await unpack(new WritableStream(), { checkOverlappingEntryOnly: true });
      const start = entry.localDirectory?.dataOffset as number;
      return archive.slice(start, start + entry.uncompressedSize);
    },
    stream: () => start().readable,
  };
}

function explained(error: unknown, damage: string): unknown {
  // The browser could not read the archive itself.
  if (error instanceof ZipError || error instanceof DOMException) return error;
  switch (messageOf(error)) {
    case ERR_ENCRYPTED:
    case ERR_ENCRYPTED_CENTRAL_DIRECTORY:
    case ERR_UNSUPPORTED_ENCRYPTION:
      return new ZipError("locked", "It has a password. Unpack it, and zip it again without one.");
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
