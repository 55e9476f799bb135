import { expose } from "comlink";
import { type Line, LineCodec, pagesOf } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import { readRun, writeArchive } from "./archive-format";
import { Folder } from "./folder";
import { zip } from "./zip";

/** Turns one run into an archive, or one archive into a run. Events come and go as pages of lines. */
export class Archiver {
  readonly #codec = new LineCodec<RunEvent>();
  readonly #events: RunEvent[] = [];
  #pages?: Iterator<Line[], undefined>;

  add(page: Line[]): void {
    for (const line of page) {
      const event = this.#codec.decode(line);
      if (event) this.#events.push(event);
    }
  }

  async zip(): Promise<Blob> {
    return zip(await writeArchive(this.#events));
  }

  async unzip(archive: Blob): Promise<void> {
    this.#pages = pagesOf(this.#codec.encode(await readRun(await Folder.unzip(archive))));
  }

  nextPage(): Line[] | undefined {
    return this.#pages?.next().value;
  }
}

expose(new Archiver());
