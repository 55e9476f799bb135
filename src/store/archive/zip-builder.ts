// Writes a zip of any size. zip.js knows the format, Zip64 included, and takes the thread, so use this in a worker.
import { BlobReader, Uint8ArrayReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-native.js";

type Chunk = Uint8Array<ArrayBuffer>;

/**
 * The zip is a Blob that refers to the blobs in it and has no copy of them. So it takes no more memory or disk for
 * 2 GB than for 2 kB, and can be made when the disk is full.
 */
export class ZipBuilder {
  readonly #parts: BlobPart[] = [];
  readonly #keep = (chunk: Chunk): void => void this.#parts.push(chunk);
  /** Takes what zip.js writes. */
  #sink = this.#keep;
  readonly #writer = new ZipWriter(new WritableStream({ write: (chunk) => this.#sink(chunk) }), {
    useWebWorkers: false,
  });

  async addText(path: string, text: string): Promise<void> {
    await this.#writer.add(path, new Uint8ArrayReader(new TextEncoder().encode(text)));
  }

  /** It is not compressed. zip.js reads it for its checksum, and the blob itself takes the place of what was read. */
  async addBlob(path: string, blob: Blob): Promise<void> {
    this.#sink = (header) => {
      this.#parts.push(header, blob);
      let toSkip = blob.size;
      this.#sink = (chunk) => {
        if (chunk.length > toSkip) this.#keep(chunk.slice(toSkip));
        toSkip = Math.max(0, toSkip - chunk.length);
      };
    };
    await this.#writer.add(path, new BlobReader(blob), { level: 0 });
    this.#sink = this.#keep;
  }

  async close(): Promise<Blob> {
    await this.#writer.close();
    return new Blob(this.#parts, { type: "application/zip" });
  }
}
