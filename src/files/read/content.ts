import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { OUT_OF_REACH } from "./refusal";

export type Chunk = Uint8Array<ArrayBuffer>;

/** A file's bytes: in memory if they are few, since a Blob is slow to make and to read. */
export type Content = Chunk | Blob;

export const SMALL_BYTES = 2 ** 20;
const CHUNK_BYTES = 2 ** 21;

/** Reads a small Blob into memory. */
export const contentOf = async (blob: Blob): Promise<Content> =>
  blob.size < SMALL_BYTES ? new Uint8Array(await blob.arrayBuffer()) : blob;

export const sizeOf = (content: Content): number => (content instanceof Blob ? content.size : content.length);

export const blobOf = (content: Content): Blob => (content instanceof Blob ? content : new Blob([content]));

export async function bytesOf(content: Content, start = 0, end = sizeOf(content)): Promise<Chunk> {
  if (!(content instanceof Blob)) return content.subarray(start, end);
  // A file that is gone may have the size 0. Reading it fails, but a slice of it would be read as empty.
  return new Uint8Array(await (content.size === 0 ? content : content.slice(start, end)).arrayBuffer());
}

/** A chunk may be overwritten by the next one. */
export async function* chunksOf(content: Content, advance: Advance): AsyncGenerator<Chunk> {
  const size = sizeOf(content);
  for await (const chunk of content instanceof Blob ? chunksOfBlob(content) : [content]) {
    yield chunk;
    advance(chunk.length / (size || 1));
  }
}

/** Reads into one buffer where the browser can, since new ones would pile up faster than they are collected. */
async function* chunksOfBlob(blob: Blob): AsyncGenerator<Chunk> {
  // A Blob's stream does not say why it failed.
  const outOfReach = (): Error => new UnreadableFile("damaged", OUT_OF_REACH);
  if (!globalThis.ReadableStreamBYOBReader) return yield* itemsOf(blob.stream(), outOfReach);
  const reader = blob.stream().getReader({ mode: "byob" });
  try {
    let buffer = new ArrayBuffer(Math.min(blob.size, CHUNK_BYTES));
    // It stops by the size, since Chromium now and then never answers such a read at the end.
    for (let left = blob.size; left > 0; ) {
      const { done, value } = await reader.read(new Uint8Array(buffer));
      if (done) throw outOfReach();
      buffer = value.buffer;
      left -= value.length;
      yield value;
    }
  } catch {
    throw outOfReach();
  } finally {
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
