import { expose } from "comlink";
import type { RunEvent } from "../run/events";
import { type Line, LineCodec, pagesOf } from "../sandbox/lines";
import { readArchive, writeArchive } from "./archive-format";
import { readRlmflow } from "./rlmflow";
import { Folder, zip } from "./zip";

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
    const folder = await Folder.unzip(archive);
    const ours = folder.around("manifest.json");
    if (!ours && !folder.around("session.jsonl")) {
      throw new Error("It has neither a manifest.json nor the session.jsonl files of an rlmflow run.");
    }
    this.#pages = pagesOf(this.#codec.encode(ours ? await readArchive(ours) : readRlmflow(folder)));
  }

  nextPage(): Line[] | undefined {
    return this.#pages?.next().value;
  }
}

expose(new Archiver());
