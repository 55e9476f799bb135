import { cutLines, decode } from "../../files/text/lines";
import type { FileText } from "../runtime";

// TypeScript's library for workers cannot share a program with the DOM's.
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** The blobs that this worker's sandboxes may read, by ids that no cell could guess. */
export const blobs = new Map<string, Blob>();

/** A read costs a round trip to the browser, and code often goes through a folder's files, which lie end to end. */
const READ_AHEAD_BYTES = 2 ** 20;
let lastRead: { blob: string; start: number; bytes: Uint8Array } | undefined;

/** Reads a file's text at once, since code reads it as a property. Throws if the browser no longer has the bytes. */
export function readText({ blob, start, end, lines }: FileText<string>): string {
  const text = decode(bytesOf(blob, start, end));
  return lines ? cutLines(text, lines.first, lines) : text;
}

function bytesOf(blob: string, start: number, end: number): Uint8Array {
  const read = (upTo: number): Uint8Array =>
    new Uint8Array(new FileReaderSync().readAsArrayBuffer((blobs.get(blob) as Blob).slice(start, upTo)));
  if (end - start > READ_AHEAD_BYTES) return read(end);
  if (lastRead?.blob !== blob || start < lastRead.start || end > lastRead.start + lastRead.bytes.length)
    lastRead = { blob, start, bytes: read(start + READ_AHEAD_BYTES) };
  return lastRead.bytes.subarray(start - lastRead.start, end - lastRead.start);
}
