import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import { messageOf, RunFailure, TabloomError } from "../../base/errors";
import type { Line } from "../../base/packing/lines";
import type { Usage } from "../../contracts/model";
import type { Origin } from "../../run/journal";
import type { Status } from "../../run/state/state";
import type { TableAccess, Tables } from "./tables";

const DATABASE_VERSION = 1;
const KEYED_TABLES = ["graphs", "records", "memories", "receipts"] as const;

export interface RunSummary {
  id: string;
  title: string;
  status: Status;
  steps: number;
  usage: Usage;
  createdAt: number;
  updatedAt: number;
  origin?: Origin;
}

/** Lines `start` up to `end` of a run, which lie in one segment. */
export interface Span {
  segment: string;
  start: number;
  end: number;
}

export interface RunRow {
  summary: RunSummary;
  /** A branch begins with spans of other runs' segments. The last span is the run's own, and grows. */
  spans: Span[];
  /** The spans' segments again, for the index that tells who still needs a segment. */
  segments: string[];
}

interface Page {
  segment: string;
  start: number;
  lines: Line[];
}

interface Schema extends DBSchema {
  runs: { key: string; value: RunRow; indexes: { segments: string } };
  pages: { key: [string, number]; value: Page };
  graphs: { key: string; value: Tables["graphs"] };
  records: { key: string; value: Tables["records"] };
  memories: { key: string; value: Tables["memories"] };
  receipts: { key: string; value: Tables["receipts"] };
}

export type Database = IDBPDatabase<Schema>;
export type Transaction<Mode extends IDBTransactionMode> = IDBPTransaction<Schema, ["runs", "pages"], Mode>;

/** `onTaken` must close the database, since an upgrade or a deletion waits for that. */
export function openDatabase(name: string, onTaken: (isOutdated: boolean) => void): Promise<Database> {
  return openDB<Schema>(name, DATABASE_VERSION, {
    upgrade(db) {
      db.createObjectStore("runs", { keyPath: "summary.id" }).createIndex("segments", "segments", {
        multiEntry: true,
      });
      db.createObjectStore("pages", { keyPath: ["segment", "start"] });
      for (const table of KEYED_TABLES) db.createObjectStore(table);
    },
    blocking: (_, newVersion) => onTaken(newVersion !== null),
    terminated: () => onTaken(false),
  });
}

/** `work` sees the runs as they were at one moment. */
export function read<T>(database: Database, work: (tx: Transaction<"readonly">) => Promise<T>): Promise<T> {
  const tx = database.transaction(["runs", "pages"]);
  // An abort fails the work's requests too, and that tells of it.
  tx.done.catch(Boolean);
  return work(tx);
}

/** All of `work` is on disk when this resolves, or else none of it. */
export function write<T>(database: Database, work: (tx: Transaction<"readwrite">) => Promise<T>): Promise<T> {
  const tx = database.transaction(["runs", "pages"], "readwrite", { durability: "strict" });
  return allOrNothing(tx, work(tx));
}

/** Likewise, for the graphs and records. */
export async function transact<T>(database: Database, work: (desk: TableAccess) => Promise<T>): Promise<T> {
  const tx = database.transaction(KEYED_TABLES, "readwrite", { durability: "strict" });
  const desk: TableAccess = {
    get: (table, key) => tx.objectStore(table).get(key as never) as never,
    async list(table) {
      const [keys, values] = await Promise.all([
        tx.objectStore(table).getAllKeys(),
        tx.objectStore(table).getAll(),
      ]);
      return keys.map((key, index) => [key, values[index]]) as never;
    },
    async put(table, key, value) {
      await (value === undefined
        ? tx.objectStore(table).delete(key as never)
        : tx.objectStore(table).put(value as never, key as never));
    },
  };
  return allOrNothing(tx, work(desk));
}

async function allOrNothing<T>(
  tx: Pick<Transaction<"readwrite">, "abort" | "error" | "done">,
  work: Promise<T>,
): Promise<T> {
  // The work's own error is the one to tell, not the abort that follows from it.
  const done = tx.done.then(
    () => undefined,
    (error: unknown) => ({ error }),
  );
  const result = await work.catch((error) => {
    const cause = tx.error ?? error;
    try {
      tx.abort();
    } catch {
      // It has ended already.
    }
    throw cause;
  });
  const failed = await done;
  if (failed) throw failed.error;
  return result;
}

export const LOST =
  "The browser has closed the store, perhaps because the site's data was cleared. Retry to save the run again, or export it.";

const ADVICE: Record<string, string> = {
  QuotaExceededError: "The browser's storage for this site is full. Delete some runs, then retry.",
  VersionError: "The store was written by a newer version of Tabloom. Reload the page.",
  InvalidStateError: LOST,
  SecurityError: "The browser denies this page storage. Allow site data for it.",
};

export function storageFailure(error: unknown): TabloomError {
  if (error instanceof TabloomError) return error;
  const advice = ADVICE[(error as Error | null)?.name ?? ""] ?? "The store could not be used.";
  return new RunFailure("STORAGE_FAILED", `${advice} (${messageOf(error)})`);
}
