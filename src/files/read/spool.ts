import type { Chunk, Content } from "./content";
import { OverLimit } from "./limits";

/** Each write is a trip to another process, so small chunks are gathered first. */
const WRITE_BYTES = 2 ** 18;

/** Makes a Blob of any size from chunks. It is made from a stream, so that the browser can keep it on disk. */
export class Spool {
  size = 0;
  readonly #writer: WritableStreamDefaultWriter<Chunk>;
  readonly #blob: Promise<Blob>;
  readonly #waiting: Chunk[] = [];
  #waitingSize = 0;

  constructor() {
    let fail: (error: Error) => void;
    const { readable, writable } = new TransformStream<Chunk, Chunk>({
      start(controller) {
        fail = (error) => controller.error(error);
      },
    });
    this.#writer = writable.getWriter();
    this.#blob = new Response(readable).blob().catch(noRoom);
    this.#blob.catch((error) => fail(error));
  }

  async write(chunk: Chunk): Promise<void> {
    this.size += chunk.length;
    this.#waiting.push(chunk);
    this.#waitingSize += chunk.length;
    if (this.#waitingSize >= WRITE_BYTES) await this.#flush();
  }

  async close(): Promise<Blob> {
    await this.#flush();
    await this.#writer.close().catch(noRoom);
    return this.#blob;
  }

  /** Frees what has been written, unless it has been closed. */
  discard(): void {
    this.#writer.abort().catch(() => {});
  }

  async #flush(): Promise<void> {
    const chunk = joined(this.#waiting.splice(0), this.#waitingSize);
    this.#waitingSize = 0;
    if (chunk.length > 0) await this.#writer.write(chunk).catch(noRoom);
  }
}

function noRoom(): never {
  throw new OverLimit(
    "The browser has no room to unpack it. Free some disk space, or leave a private window.",
  );
}

/** Each Blob keeps its first few megabytes in memory, so thousands of middling ones would fill it. */
export const HELD_BYTES = 16 * 2 ** 20;

/** All the chunks as one, in memory up to `HELD_BYTES`. */
export async function collect(chunks: AsyncIterable<Chunk>): Promise<Content> {
  const held: Chunk[] = [];
  let size = 0;
  let spool: Spool | undefined;
  try {
    for await (const chunk of chunks) {
      held.push(chunk);
      size += chunk.length;
      if (size <= HELD_BYTES) continue;
      spool ??= new Spool();
      for (const waiting of held.splice(0)) await spool.write(waiting);
    }
    return spool ? await spool.close() : joined(held, size);
  } finally {
    spool?.discard();
  }
}

function joined(chunks: Chunk[], size: number): Chunk {
  if (chunks.length === 1) return chunks[0] as Chunk;
  const whole = new Uint8Array(size);
  let filled = 0;
  for (const chunk of chunks) {
    whole.set(chunk, filled);
    filled += chunk.length;
  }
  return whole;
}
