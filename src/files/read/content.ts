import { type Chunk, chunksOfBlob } from "../../base/chunks";
import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { OUT_OF_REACH } from "./refusal";

export type { Chunk };

/** A file's bytes: in memory if they are few, since a Blob is slow to make and to read. */
export type Content = Chunk | Blob;

export const SMALL_BYTES = 2 ** 20;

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
  const outOfReach = (): Error => new UnreadableFile("damaged", OUT_OF_REACH);
  for await (const chunk of content instanceof Blob ? chunksOfBlob(content, outOfReach) : [content]) {
    yield chunk;
    advance(chunk.length / (size || 1));
  }
}
