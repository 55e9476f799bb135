import { cutLines, decode } from "../../files/text/lines";
import type { FileText } from "../runtime";

// TypeScript's library for workers cannot share a program with the DOM's.
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** The blobs that this worker's sandboxes may read, by ids that no cell could guess. */
export const blobs = new Map<string, Blob>();

/** Reads a file's text at once, since code reads it as a property. Throws if the browser no longer has the bytes. */
export function readText({ blob, start, end, lines }: FileText<string>): string {
  const text = decode(new FileReaderSync().readAsArrayBuffer((blobs.get(blob) as Blob).slice(start, end)));
  return lines ? cutLines(text, lines.first, lines) : text;
}
