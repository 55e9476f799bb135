// The slices of a page's blobs and their hashes, which are worked out once for each Blob object.
import { sharedThread } from "../base/threads/shared-thread";
import { cut, hashSlices, SLICE_BYTES } from "./content";
import type { Hasher } from "./hash.worker";

/** Chromium hashes on the thread that asks. Up to this size, that takes less time than starting a worker. */
const MAX_BYTES_IN_PAGE = 2 ** 20;
/** The worker hashes this much in a turn, so a small file does not wait until a large one is done. */
const TURN_BYTES = 16 * SLICE_BYTES;

const known = new WeakMap<Blob, Promise<string[]>>();
const storedSlices = new WeakMap<Blob, Blob[]>();
const inWorker = sharedThread<Hasher>(() => import("./hash.worker?worker&inline"));

/** The hash of each of a blob's slices. */
export function hashesOf(blob: Blob): Promise<string[]> {
  const hashes = known.get(blob) ?? (blob.size > MAX_BYTES_IN_PAGE ? hashInWorker(blob) : hashSlices(blob));
  known.set(blob, hashes);
  hashes.catch(() => known.delete(blob));
  return hashes;
}

/** Gives back a blob whose hashes are known already, and spares `hashesOf` the reading. */
export function withHashes(blob: Blob, hashes: string[]): Blob {
  known.set(blob, Promise.resolve(hashes));
  return blob;
}

/** The blob that some slices from a database make up. */
export function joined(slices: Blob[], hashes: string[]): Blob {
  const blob = slices.length === 1 ? (slices[0] as Blob) : new Blob(slices);
  storedSlices.set(blob, slices);
  return withHashes(blob, hashes);
}

/**
 * A blob that was `joined` gives the very slices that it was made of. If the site's data has been cleared since,
 * Chromium refuses those with an error, whereas a read of a new slice of the whole would never end.
 */
export function slicesOf(blob: Blob): IteratorObject<Blob, undefined> {
  return storedSlices.get(blob)?.values() ?? cut(blob);
}

async function hashInWorker(blob: Blob): Promise<string[]> {
  const hashes: string[] = [];
  for (let start = 0; start < blob.size; start += TURN_BYTES) {
    const part = blob.slice(start, start + TURN_BYTES);
    hashes.push(...(await inWorker((hasher) => hasher.hashSlices(part), Infinity)));
  }
  return hashes;
}
