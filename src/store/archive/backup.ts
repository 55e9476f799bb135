// A backup is a zip of backup.json and one archive a run, so a run is checked and migrated as any archive is.
import { messageOf, TabloomError } from "../../base/errors";
import type { StoredRecord } from "../../contracts/records";
import { Journal } from "../../run/journal";
import type { Run } from "../../run/run";
import type { RunSummary } from "../database/run-summary";
import type { SavedGraph, Transact } from "../database/tables";
import { unzipRun, zipRun } from "./archive";
import { BACKUP_VERSION, INDEX, readBackup, type SkippedRun } from "./backup-format";
import { Folder } from "./folder";
import { zip } from "./zip";

/** All of a backup's runs are in memory before any is written. */
const MAX_RUN_BYTES = 2 ** 32;

/** What a backup needs of a `Store`. */
interface BackupTarget {
  name: string;
  transact: Transact;
  list(): Promise<RunSummary[]>;
  load(id: string): Promise<Run>;
  save(run: Run): Promise<void>;
  describe(id: string, fields: Description): Promise<void>;
}

/** The part of a run's summary that does not follow from its events. */
type Description = Pick<RunSummary, "title" | "createdAt">;

/** The zip that `store.backup` gives. */
export interface BackupFile extends Blob {
  /** The runs that could not be read, and are not in it. */
  skipped: SkippedRun[];
}

export async function backUp(store: BackupTarget, extra?: unknown): Promise<BackupFile> {
  const files = new Map<string, string | Uint8Array>();
  const runs: RunSummary[] = [];
  const skipped: SkippedRun[] = [];
  for (const summary of await store.list()) {
    const { id, title } = summary;
    try {
      const archive = await zipRun(await store.load(id));
      files.set(`runs/${id}.zip`, new Uint8Array(await archive.arrayBuffer()));
      runs.push(summary);
    } catch (error) {
      // A run that another tab has just deleted is no loss, and is not reported.
      if ((error as TabloomError).code !== "RUN_NOT_FOUND")
        skipped.push({ id, title, reason: messageOf(error) });
    }
  }
  const entries = await store.transact(async (tables) => ({
    graphs: await tables.list("graphs"),
    records: await tables.list("records"),
    memories: await tables.list("memories"),
    receipts: await tables.list("receipts"),
  }));
  files.set(INDEX, JSON.stringify({ version: BACKUP_VERSION, runs, ...entries, extra }));
  return Object.assign(zip(files, 0), { skipped });
}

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
  const { index, runs, skipped } = await read(backup, present).catch((error) => {
    throw new TabloomError("ARCHIVE_INVALID", `This file cannot be restored. ${messageOf(error)}`);
  });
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
async function read(backup: Blob, present: Set<string>) {
  const { index, archiveOf } = await readBackup(backup);
  const runs: { run: Run; summary: Description }[] = [];
  const skipped: SkippedRun[] = [];
  let room = MAX_RUN_BYTES;
  for (const { id, origin, ...summary } of index.runs) {
    if (present.has(id)) continue;
    present.add(id);
    try {
      const archive = archiveOf(id);
      room -= (await Folder.unzip(archive)).size;
      if (room >= 0) runs.push({ run: await unzipRun(archive, new Journal(id, origin)), summary });
    } catch (error) {
      skipped.push({ id, title: summary.title, reason: messageOf(error) });
    }
    if (room < 0)
      throw new Error(`Its runs unpack to over ${MAX_RUN_BYTES / 2 ** 30} GB, which is the limit.`);
  }
  return { index, runs, skipped };
}
