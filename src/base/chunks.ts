export type Chunk = Uint8Array<ArrayBuffer>;

const CHUNK_BYTES = 2 ** 21;

/** Chromium collects a reader of this kind even while a read is under way, and that read then never ends. */
const readersInUse = new Set<ReadableStreamBYOBReader>();

/**
 * Reads a Blob into one buffer where the browser can, since new ones would pile up faster than they are collected.
 * So a chunk may be overwritten by the next. A Blob's stream does not say why it failed, and `failure` gives the error.
 */
export async function* chunksOfBlob(blob: Blob, failure: () => Error): AsyncGenerator<Chunk> {
  if (!globalThis.ReadableStreamBYOBReader) return yield* itemsOf(blob.stream(), failure);
  const reader = blob.stream().getReader({ mode: "byob" });
  try {
    let buffer = new ArrayBuffer(Math.min(blob.size, CHUNK_BYTES));
    for (let left = blob.size; left > 0; ) {
      readersInUse.add(reader);
      const { done, value } = await reader.read(new Uint8Array(buffer));
      readersInUse.delete(reader);
      if (done) throw failure();
      buffer = value.buffer;
      left -= value.length;
      yield value;
    }
  } catch {
    throw failure();
  } finally {
    readersInUse.delete(reader);
    reader.cancel().catch(() => {});
  }
}

/** Not every browser can iterate over a stream. */
export async function* itemsOf<Item>(
  stream: ReadableStream<Item>,
  explain = (error: unknown): unknown => error,
): AsyncGenerator<Item> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } catch (error) {
    throw explain(error);
  } finally {
    reader.cancel().catch(() => {});
  }
}
