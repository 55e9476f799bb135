// Files and long texts are known by their content. Each is cut into pieces, and each piece is named by its SHA-256,
// so hashing takes neither much memory nor a long task.

/** Stored blobs and archives depend on this size: with another, equal files would no longer have equal hashes. */
const SLICE_BYTES = 2 ** 23;

/** Texts of this many characters are kept by content. A shorter one costs less to repeat than to hash and look up. */
export const LONG_TEXT = 2 ** 16;

const knownHashes = new WeakMap<Blob, Promise<string[]>>();

export async function sha256(data: string | BufferSource): Promise<string> {
  const digest = crypto.subtle.digest(
    "SHA-256",
    typeof data === "string" ? new TextEncoder().encode(data) : data,
  );
  return Array.from(new Uint8Array(await digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function* slicesOf(blob: Blob): Generator<Blob, undefined> {
  for (let start = 0; start < blob.size; start += SLICE_BYTES) yield blob.slice(start, start + SLICE_BYTES);
}

/** The hash of each of a blob's slices. A Blob is read for this only once. */
export function hashesOf(blob: Blob): Promise<string[]> {
  const hashes = knownHashes.get(blob) ?? hashSlices(blob);
  knownHashes.set(blob, hashes);
  hashes.catch(() => knownHashes.delete(blob));
  return hashes;
}

/** Gives back a blob whose hashes are known already, and spares `hashesOf` the reading. */
export function withHashes(blob: Blob, hashes: string[]): Blob {
  knownHashes.set(blob, Promise.resolve(hashes));
  return blob;
}

async function hashSlices(blob: Blob): Promise<string[]> {
  const hashes: string[] = [];
  for (const slice of slicesOf(blob)) {
    const bytes = await slice.arrayBuffer();
    hashes.push(await sha256(bytes));
    // This frees the memory at once. The garbage collector would let many slices pile up first.
    bytes.transfer(0);
  }
  return hashes;
}
