// The page's side of exporting and importing a run. archive.worker.ts is the other.
import type { Remote } from "comlink";
import { Pacer } from "../../base/async";
import { messageOf, TabloomError } from "../../base/errors";
import { LineCodec, pagesOf } from "../../base/packing/lines";
import { Thread } from "../../base/threads/thread";
import type { RunEvent } from "../../run/events/events";
import { Journal } from "../../run/journal";
import { Run } from "../../run/run";
import type { Archiver } from "./archive.worker";

export function zipRun(run: Run): Promise<Blob> {
  return withArchiver(async (archiver) => {
    for (const page of pagesOf(new LineCodec<RunEvent>().encode(run.events))) await archiver.add(page);
    return archiver.zip();
  });
}

export function unzipRun(archive: Blob, journal = new Journal()): Promise<Run> {
  return withArchiver(async (archiver) => {
    const codec = new LineCodec<RunEvent>();
    const pacer = new Pacer();
    try {
      await archiver.unzip(archive);
      for (let page = await archiver.nextPage(); page; page = await archiver.nextPage()) {
        for (const line of page) {
          const event = codec.decode(line);
          if (event) journal.restore(event);
          await pacer.breathe();
        }
      }
    } catch (error) {
      throw new TabloomError("ARCHIVE_INVALID", `This file cannot be opened as a run. ${messageOf(error)}`);
    }
    return new Run(journal);
  });
}

/** Zipping and checking take seconds for a large run, so they happen in a worker, fed a page at a time. */
async function withArchiver<T>(work: (archiver: Remote<Archiver>) => Promise<T>): Promise<T> {
  const thread = new Thread<Archiver>((await import("./archive.worker?worker&inline")).default);
  return thread.call(work).finally(() => thread.end());
}
