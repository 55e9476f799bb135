import type { Contents, StoredFile } from "../contents";
import type { FileSource, Reading, ReadOptions } from "../reader";
import { BUILT_IN_READERS } from "./built-in-readers";

/** Reads a file or a folder, off the main thread. Rejects with an `UnreadableFile`, or with the signal's reason. */
export async function readSource(
  source: FileSource,
  { name, readers = [], signal = new AbortController().signal, onProgress }: ReadOptions & { name: string },
): Promise<{ contents: Contents; blobs: Blob[] }> {
  const blob = source as Blob;
  const ownName = blob instanceof File && blob.name.includes(".") ? blob.name : name;
  const reader = [...readers, ...BUILT_IN_READERS].find(({ extensions, types }) =>
    ownName.includes(".")
      ? extensions.some((ending) => ownName.toLowerCase().endsWith(`.${ending}`))
      : types?.includes(blob.type),
  );
  const file = new File([blob], ownName, { type: blob.type });
  const given = await reader?.read(file, { signal, progress: (share) => onProgress?.(share) });
  const reading: Reading =
    typeof given === "string" ? { kind: "document", text: given } : (given ?? { kind: "text" });
  const { parts = [], ...own } = reading;
  if (own.kind === "text" || own.kind === "html") own.text ??= blob;
  const blobs = [blob];
  const files: StoredFile[] = [];
  for (const { text, ...facts } of [
    { ...own, path: "", original: { blob: 0, start: 0, size: blob.size } },
    ...parts,
  ]) {
    if (text === undefined) {
      files.push(facts);
      continue;
    }
    const stored = new Blob([text]);
    const lines = (await stored.text()).replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/).length;
    const index = text === blob ? 0 : blobs.push(stored) - 1;
    files.push({ ...facts, text: { blob: index, start: 0, size: stored.size, lines } });
  }
  return { contents: { blobs: blobs.length, files }, blobs };
}
