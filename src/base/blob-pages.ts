const PAGE_BYTES = 2 ** 18;
const MAX_PAGES = 64;

/** For many small reads of one Blob. Each read of a Blob is a trip to another process, so the latest pages are kept. */
export class BlobPages {
  readonly #pages = new Map<number, Uint8Array<ArrayBuffer>>();

  constructor(readonly blob: Blob) {}

  async read(start: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    const index = Math.floor(start / PAGE_BYTES);
    const offset = start - index * PAGE_BYTES;
    if (offset + size > PAGE_BYTES) return this.#fetch(start, size);
    const page = this.#pages.get(index) ?? (await this.#fetch(index * PAGE_BYTES, PAGE_BYTES));
    // A Map keeps its order, so its first page is the one that was used longest ago.
    this.#pages.delete(index);
    this.#pages.set(index, page);
    if (this.#pages.size > MAX_PAGES) this.#pages.delete(this.#pages.keys().next().value as number);
    return page.slice(offset, offset + size);
  }

  async #fetch(start: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    return new Uint8Array(await this.blob.slice(start, start + size).arrayBuffer());
  }
}
