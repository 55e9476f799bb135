import type { Bytes } from "../contents";
import type { Content } from "./content";
import { Spool } from "./spool";

/**
 * Gathers the blobs of an input. A Blob stays as it is, and all other contents lie end to end in one more blob, since a
 * store is slow to keep thousands.
 */
export class Shelf {
  readonly #blobs: (Blob | Spool)[] = [];
  #shared?: { spool: Spool; blob: number };

  /** `first` is the number of the first new blob. `given` is the input's own file, which is always blob 0. */
  constructor(
    private readonly first: number,
    private readonly given?: Blob,
  ) {}

  async put(content: Content): Promise<Bytes> {
    if (content instanceof Blob)
      return { blob: content === this.given ? 0 : this.#add(content), start: 0, size: content.size };
    if (!this.#shared) {
      const spool = new Spool();
      this.#shared = { spool, blob: this.#add(spool) };
    }
    const { spool, blob } = this.#shared;
    const bytes = { blob, start: spool.size, size: content.length };
    await spool.write(content);
    return bytes;
  }

  /** The new blobs. */
  close(): Promise<Blob[]> {
    return Promise.all(this.#blobs.map((blob) => (blob instanceof Spool ? blob.close() : blob)));
  }

  discard(): void {
    this.#shared?.spool.discard();
  }

  #add(blob: Blob | Spool): number {
    return this.first + this.#blobs.push(blob) - 1;
  }
}
