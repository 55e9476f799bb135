// A backup is a zip of backup.json and one archive a run, so a run is checked and migrated as any archive is.
import { messageOf, TabloomError } from "../../base/errors";
import type { StoredRecord } from "../../contracts/records";
import { Journal } from "../../run/journal";
import type { Run } from "../../run/run";
import type { SavedGraph } from "../database/tables";
import type { Store } from "../store";
import { unzipRun, zipRun } from "./archive";
import { BACKUP_VERSION, type Backup, INDEX, readBackup, type SkippedRun } from "./backup-format";
import { Folder } from "./folder";
import { zip } from "./zip";

/** All of a backup's runs are in memory before any is written. */
const MAX_RUN_BYTES = 2 ** 32;

export interface BackupFile extends Blob {
  /** The runs that could not be read, and are not in it. */
  skipped: SkippedRun[];
}

export async function backUp(store: Store, extra?: unknown): Promise<BackupFile> {
  const files = new Map<string, string | Uint8Array>();
  const [runs, skipped]: [object[], SkippedRun[]] = [[], []];
  for (const summary of await store.list()) {
    const { id, title } = summary;
    try {
      const archive = await zipRun(await store.load(id));
      files.set(`runs/${id}.zip`, new Uint8Array(await archive.arrayBuffer()));
      runs.push(summary);
    } catch (error) {
      // One that another tab has just deleted is not missed.
      if ((error as TabloomError).code !== "RUN_NOT_FOUND")
        skipped.push({ id, title, reason: messageOf(error) });
    }
  }
  const tables = await store.transact(async (desk) => ({
    graphs: await desk.list("graphs"),
    records: await desk.list("records"),
    memories: await desk.list("memories"),
    receipts: await desk.list("receipts"),
  }));
  files.set(INDEX, JSON.stringify({ version: BACKUP_VERSION, runs, ...tables, extra }));
  return Object.assign(zip(files, 0), { skipped });
}

export interface Restored {
  runs: number;
  graphs: number;
  records: number;
  extra?: unknown;
  /** The runs in it that could not be read. Absent if there are none. */
  skipped?: SkippedRun[];
}

/** All of it is read and checked before anything is written. What the store has already stays as it is. */
export async function restore(store: Store, backup: Blob): Promise<Restored> {
  const present = new Set((await store.list()).map(({ id }) => id));
  const { index, runs, skipped } = await read(backup, present).catch((error) => {
    throw new TabloomError("ARCHIVE_INVALID", `This file cannot be restored. ${messageOf(error)}`);
  });
  for (const { run, summary } of runs) {
    await store.save(run);
    await store.describe(run.id, summary);
  }
  const added = await store.transact(async (desk) => {
    const counts = { graphs: 0, records: 0, memories: 0, receipts: 0 };
    const add = async (...[table, key, value]: Parameters<typeof desk.put>): Promise<void> => {
      if ((await desk.get(table, key)) !== undefined) return;
      await desk.put(table, key, value);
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

async function read(backup: Blob, present: Set<string>) {
  const { index, archiveOf } = await readBackup(backup);
  const runs: { run: Run; summary: Pick<Backup["index"]["runs"][0], "title" | "createdAt"> }[] = [];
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
