// Files and long texts are known by their content. Each is cut into pieces, and each piece is named by its SHA-256,
// so hashing takes little memory however large the whole.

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
  // One buffer serves for all. With a new one for each slice, gigabytes pile up before any is collected.
  let buffer = new ArrayBuffer(Math.min(blob.size, SLICE_BYTES));
  for (const slice of cut(blob)) {
    const reader = slice.stream().getReader({ mode: "byob" });
    for (let filled = 0; filled < slice.size; ) {
      const { value, done } = await reader.read(new Uint8Array(buffer, filled));
      if (done) throw new Error("A file is shorter than its size says.");
      buffer = value.buffer;
      filled += value.length;
    }
    await reader.cancel();
    hashes.push(await sha256(new Uint8Array(buffer, 0, slice.size)));
  }
  return hashes;
}
