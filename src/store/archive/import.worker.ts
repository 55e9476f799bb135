import { expose } from "comlink";
import { type Line, LineCodec, pagesOf } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import type { HashedBlob } from "./archive-format";
import { Folder } from "./folder";
import { type ArchivedRun, readRun } from "./read-archive";
import { Backup, type BackupIndex } from "./read-backup";

const BLOBS_AT_ONCE = 200;

/** Part of a run, small enough for the page to take in one task. */
export type Delivery = { lines: Line[] } | { blobs: HashedBlob[] };

/** Reads and checks one archive or one backup. After a run has been opened, `next` gives it in parts. */
export class Importer {
  /** One for all the runs, so that a text which they share goes to the page once. */
  readonly #codec = new LineCodec<RunEvent>();
  #backup?: Backup;
  #deliveries?: Iterator<Delivery, undefined>;

  async openArchive(archive: Blob): Promise<void> {
    this.#deliveries = this.#deliver(await readRun(await Folder.unzip(archive)), 0);
  }

  async openBackup(backup: Blob): Promise<BackupIndex> {
    this.#backup = await Backup.open(backup);
    return this.#backup.index;
  }

  /** Opens the run at this place in the backup's index, apart from the events of its base. Gives its size. */
  async openRun(place: number): Promise<number> {
    const backup = this.#backup as Backup;
    const run = await backup.run(place);
    this.#deliveries = this.#deliver(run, backup.index.runs[place]?.base?.events ?? 0);
    return run.size;
  }

  next(): Delivery | undefined {
    return this.#deliveries?.next().value;
  }

  *#deliver({ events, blobs }: ArchivedRun, from: number): Generator<Delivery, undefined> {
    for (let start = 0; start < blobs.length; start += BLOBS_AT_ONCE)
      yield { blobs: blobs.slice(start, start + BLOBS_AT_ONCE) };
    for (const lines of pagesOf(this.#codec.encode(events.slice(from)))) yield { lines };
  }
}

expose(new Importer());
