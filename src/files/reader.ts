import { TabloomError } from "../base/errors";
import type { FileFacts } from "./contents";

/** Turns one kind of file into text. What it gives is stored with the run, so it is called once for each file. */
export interface Reader {
  /** The endings of the names that it takes, in lower case and without the dot. */
  extensions: readonly string[];
  /** The media types that it takes, for a Blob whose name has no ending. */
  types?: readonly string[];
  /** Gives the file's text, or throws with the cause and the way out. */
  read(file: File, context: ReaderContext): Promise<string | Reading>;
}

/** What a reader is given beside the file. */
export interface ReaderContext {
  signal: AbortSignal;
  /** Tells how much of the file has been read, from 0 to 1. */
  progress(share: number): void;
}

/** What a reader has found in a file. */
export interface Reading extends FileFacts {
  /** A Blob must be UTF-8. */
  text?: string | Blob;
  /** Further files that were made from it. Each `path` goes after the file's own, as "/Sheet1" and ".md" do. */
  parts?: (Omit<Reading, "parts"> & { path: string })[];
}

/** A file of a folder. A Blob's `type` may name its `charset`. */
export interface FolderEntry {
  /** From the folder, with slashes. */
  path: string;
  file: Blob;
}

/** What can be read: a file, or a folder as a browser gives it on a pick or a drop, or as a list of its files. */
export type FileSource = Blob | FileSystemDirectoryHandle | FileSystemDirectoryEntry | readonly FolderEntry[];

/** How a file or a folder is read. */
export interface ReadOptions {
  /** By default the file's or the folder's own. */
  name?: string;
  /** For a folder, which has no type to name it in: the encoding of its texts that are not UTF-8. */
  charset?: string;
  /** Readers of your own, which go before Tabloom's. */
  readers?: readonly Reader[];
  signal?: AbortSignal;
  /** Is told how much has been read, from 0 to 1. */
  onProgress?(share: number): void;
}

/** A file that cannot be read. The message names it, the cause and the way out. */
export class UnreadableFile extends TabloomError {
  constructor(
    readonly fault: "locked" | "damaged" | "unknown" | "encoding" | "too large",
    message: string,
    /** With `encoding`: the first line that is not UTF-8, to show in other encodings. */
    readonly oddLine?: { number: number; bytes: Uint8Array },
  ) {
    super("FILE_UNREADABLE", message);
  }
}
