import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { OUT_OF_REACH } from "./refusal";

export type Chunk = Uint8Array<ArrayBuffer>;

/** A file's bytes: in memory if they are few, since a Blob is slow to make and to read. */
export type Content = Chunk | Blob;

const SMALL_BYTES = 2 ** 20;

export const contentOf = async (blob: Blob): Promise<Content> =>
  blob.size < SMALL_BYTES ? new Uint8Array(await blob.arrayBuffer()) : blob;

export const sizeOf = (content: Content): number => (content instanceof Blob ? content.size : content.length);

export const blobOf = (content: Content): Blob => (content instanceof Blob ? content : new Blob([content]));

export async function bytesOf(content: Content, start = 0, end = sizeOf(content)): Promise<Chunk> {
  return content instanceof Blob
    ? new Uint8Array(await content.slice(start, end).arrayBuffer())
    : content.subarray(start, end);
}

export async function* chunksOf(content: Content, advance: Advance): AsyncGenerator<Chunk> {
  const size = sizeOf(content);
  // A Blob's stream does not say why it failed.
  const outOfReach = (): Error => new UnreadableFile("damaged", OUT_OF_REACH);
  for await (const chunk of content instanceof Blob ? itemsOf(content.stream(), outOfReach) : [content]) {
    yield chunk;
    advance(chunk.length / (size || 1));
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
