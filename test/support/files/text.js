import { readInput } from "tabloom";

export const textFile = (name, text) => new File([text], name);

/** "line 1" to "line <count>", each with its line end. */
export const numberedLines = (count, end = "\n") =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}${end}`).join("");

/** A folder that has been read, from its files' contents by path. */
export function folderOf(name, files) {
  const entries = Object.entries(files).map(([path, content]) => ({ path, file: new Blob([content]) }));
  return readInput(entries, { name });
}
