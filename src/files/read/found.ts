// What the worker that unpacks tells the main thread, and what it may ask of it.
import type { Bytes, StoredFile } from "../contents";
import type { ReaderClaim } from "./format";
import type { Label } from "./naming";
import type { Refusal } from "./refusal";

/** A file that a reader has yet to read. */
export interface ForReader {
  path: string;
  /** An index into the list of readers. */
  reader: number;
  label: Label;
  original: Bytes;
  /** For a web page, which is a text file whatever its reader makes of it. */
  source?: StoredFile;
}

export type Found = StoredFile | ForReader | { path: string; refusal: Refusal };

/** Something in a folder that the browser has given, which only the main thread can open. */
export interface Listed {
  id: number;
  path: string;
  isFolder: boolean;
}

/** Lists travel in batches, since one message with all of a large folder would freeze the page. */
export interface Host {
  /** There is no `file` for a folder, whose id is 0. */
  task(): { file?: Blob; label: Label; readers: ReaderClaim[] };
  /** The next batch of the things in a folder. The last batch is not full. */
  list(id: number): Promise<Listed[]>;
  open(id: number): Promise<Blob>;
  receive(found: Found[]): void;
}

export const BATCH_LENGTH = 1000;
