import * as v from "valibot";
import { invalid } from "../base/errors";
import * as is from "../base/options";
import { FileInput } from "./file-input";
import type { FileSource, ReadOptions } from "./reader";

export const READERS = is.listOf(
  v.looseObject({ extensions: is.listOf(is.text), read: is.callback }, "must have extensions and read"),
);

const OPTIONS = is.optionsOf({
  name: is.text,
  charset: is.text,
  readers: READERS,
  signal: is.signal,
  onProgress: is.callback,
});

/**
 * Reads a file or a folder ahead of a run, off the main thread, to show its progress and what was found. Rejects with
 * an `UnreadableFile`, or with the signal's reason.
 */
export async function readInput(source: FileSource, options: ReadOptions = {}): Promise<FileInput> {
  is.checked("readInput", OPTIONS, options);
  if (typeof source !== "object" || source === null)
    throw invalid("readInput takes a File, a Blob or a folder.");
  // macOS may give "é" as "e" and a combining accent. A model that types the name would write one character.
  const name = (options.name ?? ("name" in source ? String(source.name) : "input")).normalize();
  const { readSource } = await import("./read/read-source");
  const { contents, blobs, oddLine } = await readSource(source, { ...options, name });
  return Object.assign(new FileInput(name, contents, (index) => blobs[index] as Blob), { oddLine });
}
