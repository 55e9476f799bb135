import { expose } from "comlink";
import { type Line, LineCodec } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import { type HashedBlob, INDEX, runPath } from "./archive-format";
import { ContentZip, type RunPart, writeArchive } from "./write-archive";

/** Writes one archive or one backup. For each run it is told to `begin`, and is then given the rest in parts. */
export class Exporter {
  readonly #backup = new ContentZip();
  #codec = new LineCodec<RunEvent>();
  #run: RunPart = { from: 0, events: [], blobs: [] };

  begin(from: number): void {
    this.#codec = new LineCodec();
    this.#run = { from, events: [], blobs: [] };
  }

  addLines(page: Line[]): void {
    for (const line of page) {
      const event = this.#codec.decode(line);
      if (event) this.#run.events.push(event);
    }
  }

  addBlob(blob: HashedBlob): void {
    this.#run.blobs.push(blob);
  }

  archive(): Promise<Blob> {
    return writeArchive(this.#run);
  }

  async addToBackup(id: string): Promise<void> {
    await this.#backup.addBlob(runPath(id), await writeArchive(this.#run, this.#backup));
  }

  async backup(index: string): Promise<Blob> {
    await this.#backup.addBlob(INDEX, new Blob([index]));
    return this.#backup.close();
  }
}

expose(new Exporter());
