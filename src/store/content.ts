// Files and long texts are known by their content. Each is cut into pieces, and each piece is named by its SHA-256,
// so hashing takes little memory however large the whole.
import { chunksOfBlob } from "../base/chunks";

/** Stored blobs and archives depend on this size: with another, equal files would no longer have equal hashes. */
export const SLICE_BYTES = 2 ** 23;

/** Texts of this many characters are kept by content. A shorter one costs less to repeat than to hash and look up. */
export const LONG_TEXT = 2 ** 16;

export async function sha256(data: string | BufferSource): Promise<string> {
  const digest = crypto.subtle.digest(
    "SHA-256",
    typeof data === "string" ? new TextEncoder().encode(data) : data,
  );
  return Array.from(new Uint8Array(await digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A blob's slices, in order. */
export function* cut(blob: Blob): Generator<Blob, undefined> {
  for (let start = 0; start < blob.size; start += SLICE_BYTES) yield blob.slice(start, start + SLICE_BYTES);
}

/** The hash of each of a blob's slices. */
export async function hashSlices(blob: Blob): Promise<string[]> {
  const hashes: string[] = [];
  const buffer = new Uint8Array(Math.min(blob.size, SLICE_BYTES));
  // A File that is gone may have the size 0, and only reading it tells.
  if (blob.size === 0) await blob.arrayBuffer();
  for (const slice of cut(blob)) {
    let filled = 0;
    for await (const chunk of chunksOfBlob(slice, () => new Error("A file could not be read."))) {
      buffer.set(chunk, filled);
      filled += chunk.length;
    }
    hashes.push(await sha256(buffer.subarray(0, filled)));
  }
  return hashes;
}
