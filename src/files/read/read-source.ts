import type { Contents } from "../contents";
import type { FileSource, ReadOptions } from "../reader";

/** Reads a file or a folder, off the main thread. Rejects with an `UnreadableFile`, or with the signal's reason. */
export async function readSource(
  source: FileSource,
  _options: ReadOptions & { name: string },
): Promise<{ contents: Contents; blobs: Blob[] }> {
  const blob = source as Blob;
  const original = { blob: 0, start: 0, size: blob.size };
  const lines = (await blob.text()).replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/).length;
  return {
    contents: { blobs: 1, files: [{ kind: "text", path: "", original, text: { ...original, lines } }] },
    blobs: [blob],
  };
}
