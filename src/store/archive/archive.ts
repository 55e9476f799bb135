// The page's side of exporting and importing a run. Zipping and checking take seconds for a large run, so they
// happen in workers, and a run goes to and fro in parts.
import type { Remote } from "comlink";
import { Pacer } from "../../base/async";
import { messageOf, TabloomError } from "../../base/errors";
import { LineCodec, pagesOf } from "../../base/packing/lines";
import { Thread } from "../../base/threads/thread";
import type { RunEvent } from "../../run/events/events";
import { Journal } from "../../run/journal";
import { Run } from "../../run/run";
import { hashesOf, withHashes } from "../blob-hashes";
import { blobsOf, checkReadable } from "../run-blobs";
import type { Exporter } from "./export.worker";
import type { Importer } from "./import.worker";

export function zipRun(run: Run): Promise<Blob> {
  return withExporter(async (exporter) => {
    await sendRun(exporter, run);
    return exporter.archive();
  });
}

export function unzipRun(archive: Blob): Promise<Run> {
  return withImporter(async (importer) => {
    const journal = new Journal();
    try {
      await importer.openArchive(archive);
      await receiveRun(importer, new LineCodec(), journal);
    } catch (error) {
      throw new TabloomError("ARCHIVE_INVALID", `This file cannot be opened as a run. ${messageOf(error)}`);
    }
    return new Run(journal);
  });
}

/** Gives the exporter a run's events from the place `from` on, and their blobs. */
export async function sendRun(exporter: Remote<Exporter>, run: Run, from = 0): Promise<void> {
  const events = run.events.slice(from);
  await checkReadable(run.journal, events);
  await exporter.begin(from);
  for (const page of pagesOf(new LineCodec<RunEvent>().encode(events))) await exporter.addLines(page);
  for (const [key, blob] of new Map(events.flatMap((event) => blobsOf(run.journal, event))))
    await exporter.addBlob({ key, blob, hashes: await hashesOf(blob) });
}

/** Adds to a journal the run that the importer has open. The codec must have seen all that the importer gave before. */
export async function receiveRun(
  importer: Remote<Importer>,
  codec: LineCodec<RunEvent>,
  journal: Journal,
): Promise<void> {
  const pacer = new Pacer();
  // Every line is decoded before any event can be refused, so the codec stays in step for the next run.
  const events: RunEvent[] = [];
  for (let part = await importer.next(); part; part = await importer.next()) {
    if ("blobs" in part) {
      for (const { key, blob, hashes } of part.blobs) journal.blobs.set(key, withHashes(blob, hashes));
      continue;
    }
    for (const line of part.lines) {
      const event = codec.decode(line);
      if (event) events.push(event);
      await pacer.breathe();
    }
  }
  await restoreAll(journal, events);
}

export async function restoreAll(journal: Journal, events: RunEvent[]): Promise<void> {
  const pacer = new Pacer();
  for (const event of events) {
    journal.restore(event);
    await pacer.breathe();
  }
}

export async function withExporter<T>(work: (exporter: Remote<Exporter>) => Promise<T>): Promise<T> {
  return withWorker((await import("./export.worker?worker&inline")).default, work);
}

export async function withImporter<T>(work: (importer: Remote<Importer>) => Promise<T>): Promise<T> {
  return withWorker((await import("./import.worker?worker&inline")).default, work);
}

function withWorker<Api, T>(Kind: new () => Worker, work: (api: Remote<Api>) => Promise<T>): Promise<T> {
  const thread = new Thread<Api>(Kind);
  return thread.call(work).finally(() => thread.end());
}
