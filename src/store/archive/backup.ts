import { messageOf, type TabloomError } from "../../base/errors";
import type { Journal } from "../../run/journal";
import type { Run } from "../../run/run";
import type { JournalWriter } from "../database/journal-writer";
import type { RunSummary } from "../database/run-summary";
import type { Transact } from "../database/tables";
import { sendRun, withExporter } from "./archive";
import { BACKUP_VERSION } from "./archive-format";
import type { BackupIndex } from "./read-backup";

/** What a backup needs of a `Store`. */
export interface BackupTarget {
  name: string;
  transact: Transact;
  list(): Promise<RunSummary[]>;
  load(id: string): Promise<Run>;
  save(run: Run): Promise<void>;
  describe(id: string, fields: Description): Promise<void>;
  writerOf(journal: Journal): JournalWriter;
}

/** The part of a run's summary that does not follow from its events. */
export type Description = Pick<RunSummary, "title" | "createdAt">;

export type ListedRun = BackupIndex["runs"][number];

/** A run that a backup or a restore has left out. */
export interface SkippedRun {
  /** The id of the run. */
  id: string;
  /** Its title in the list of runs. */
  title: string;
  /** Why it could not be read. */
  reason: string;
}

/** The zip that `store.backup` gives. */
export interface BackupFile extends Blob {
  /** The runs that could not be read, and are not in it. */
  skipped: SkippedRun[];
}

export function backUp(store: BackupTarget, extra?: unknown): Promise<BackupFile> {
  return withExporter(async (exporter) => {
    const runs: ListedRun[] = [];
    const skipped: SkippedRun[] = [];
    const bases = new Bases();
    for (const summary of await store.list()) {
      const { id, title } = summary;
      let listed: ListedRun;
      try {
        const run = await store.load(id);
        const { segments } = store.writerOf(run.journal);
        listed = { ...summary, base: bases.find(segments) };
        await sendRun(exporter, run, listed.base?.events);
        bases.add(id, segments);
      } catch (error) {
        // A run that another tab has just deleted is no loss, and is not reported.
        if ((error as TabloomError).code !== "RUN_NOT_FOUND")
          skipped.push({ id, title, reason: messageOf(error) });
        continue;
      }
      // A failure in here would leave the zip half written, so it ends the backup.
      await exporter.addToBackup(id);
      runs.push(listed);
    }
    const entries = await store.transact(async (tables) => ({
      graphs: await tables.list("graphs"),
      records: await tables.list("records"),
      memories: await tables.list("memories"),
      receipts: await tables.list("receipts"),
    }));
    const index = JSON.stringify({ version: BACKUP_VERSION, runs, ...entries, extra });
    return Object.assign(await exporter.backup(index), { skipped });
  });
}

/** Finds which of the runs that are in a backup already has the most events in common with another. */
class Bases {
  /** For each of the database's segments, the run that reaches furthest into it. */
  readonly #furthest = new Map<string, { id: string; events: number }>();

  find(segments: JournalWriter["segments"]): ListedRun["base"] {
    for (const { segment, events } of segments.toReversed()) {
      const base = this.#furthest.get(segment);
      if (base) return { id: base.id, events: Math.min(events, base.events) };
    }
    return undefined;
  }

  add(id: string, segments: JournalWriter["segments"]): void {
    for (const { segment, events } of segments)
      if (events > (this.#furthest.get(segment)?.events ?? 0)) this.#furthest.set(segment, { id, events });
  }
}
