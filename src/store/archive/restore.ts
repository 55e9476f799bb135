// Adds to a store what a backup has. backup.ts writes one.
import type { Remote } from "comlink";
import { messageOf, TabloomError } from "../../base/errors";
import { LineCodec } from "../../base/packing/lines";
import type { StoredRecord } from "../../contracts/records";
import type { RunEvent } from "../../run/events/events";
import { Journal } from "../../run/journal";
import { Run } from "../../run/run";
import type { SavedGraph } from "../database/tables";
import { receiveRun, restoreAll, withImporter } from "./archive";
import type { BackupTarget, Description, ListedRun, SkippedRun } from "./backup";
import type { Importer } from "./import.worker";

/** All of a backup's runs are in memory before any is written. */
const MAX_RUN_BYTES = 2 ** 32;
/** What an event counts for in each further run that shares it. */
const SHARED_EVENT_BYTES = 200;

/** What `store.restore` has added. */
export interface Restored {
  /** How many runs were added. */
  runs: number;
  /** How many graphs were added. */
  graphs: number;
  /** How many records were added. */
  records: number;
  /** The JSON that was given to `backup`. */
  extra?: unknown;
  /** The runs in it that could not be read. Absent if there are none. */
  skipped?: SkippedRun[];
}

/** All of it is read and checked before anything is written. What the store has already stays as it is. */
export async function restore(store: BackupTarget, backup: Blob): Promise<Restored> {
  const present = new Set((await store.list()).map(({ id }) => id));
  const { index, runs, skipped } = await withImporter((importer) => read(importer, backup, present)).catch(
    (error) => {
      throw new TabloomError("ARCHIVE_INVALID", `This file cannot be restored. ${messageOf(error)}`);
    },
  );
  for (const { run, summary } of runs) {
    await store.save(run);
    await store.describe(run.id, summary);
  }
  const added = await store.transact(async (tables) => {
    const counts = { graphs: 0, records: 0, memories: 0, receipts: 0 };
    const add = async (...[table, key, value]: Parameters<typeof tables.put>): Promise<void> => {
      if ((await tables.get(table, key)) !== undefined) return;
      await tables.put(table, key, value);
      counts[table]++;
    };
    for (const [, graph] of index.graphs) await add("graphs", graph.id, graph as SavedGraph);
    for (const [, record] of index.records) {
      const urn = `${store.name}::${record.memory}::${record.loc}`;
      await add("records", urn, { ...record, urn } as StoredRecord);
    }
    for (const name of ["memories", "receipts"] as const)
      for (const [key, value] of index[name]) await add(name, key, value);
    return counts;
  });
  return {
    runs: runs.length,
    graphs: added.graphs,
    records: added.records,
    extra: index.extra,
    ...(skipped.length > 0 && { skipped }),
  };
}

/** Reads a backup's index, and those of its runs that are not `present` in the store. */
async function read(importer: Remote<Importer>, backup: Blob, present: Set<string>) {
  const index = await importer.openBackup(backup);
  // A run that the store has must still be read if it is the base of one that the store lacks.
  const wanted = new Set<string | undefined>();
  for (const { id, base } of index.runs.toReversed())
    if (!present.has(id) || wanted.has(id)) wanted.add(id).add(base?.id);

  const codec = new LineCodec<RunEvent>();
  const journals = new Map<string, Journal>();
  const runs: { run: Run; summary: Description }[] = [];
  const skipped: SkippedRun[] = [];
  let room = MAX_RUN_BYTES;
  for (const [place, listed] of index.runs.entries()) {
    const { id, title, createdAt } = listed;
    if (!wanted.delete(id)) continue;
    try {
      const journal = await begin(listed, journals);
      room -= journal.events.length * SHARED_EVENT_BYTES;
      room -= await importer.openRun(place);
      if (room >= 0) await receiveRun(importer, codec, journal);
      journals.set(id, journal);
      if (!present.has(id)) runs.push({ run: new Run(journal), summary: { title, createdAt } });
    } catch (error) {
      if (!present.has(id)) skipped.push({ id, title, reason: messageOf(error) });
    }
    if (room < 0)
      throw new Error(`Its runs unpack to over ${MAX_RUN_BYTES / 2 ** 30} GB, which is the limit.`);
  }
  return { index, runs, skipped };
}

/** A run's journal with the events of its base. The store will then keep those once for both. */
async function begin({ id, origin, base }: ListedRun, journals: Map<string, Journal>): Promise<Journal> {
  if (!base) return new Journal(id, origin);
  const shared = journals.get(base.id);
  if (!shared) throw new Error(`Its first events are those of the run ${base.id}, which cannot be read.`);
  const journal = new Journal(id, origin, new Map(shared.blobs));
  await restoreAll(journal, shared.events.slice(0, base.events));
  journal.base = { journal: shared, length: journal.events.length };
  return journal;
}
