import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import { messageOf, RunFailure, TabloomError } from "../run/errors";
import type { Origin } from "../run/journal";
import type { Usage } from "../run/model";
import type { Status } from "../run/state";
import type { Line } from "../sandbox/lines";

const DATABASE_VERSION = 1;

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

export interface Page {
  segment: string;
  start: number;
  lines: Line[];
}

interface Schema extends DBSchema {
  runs: { key: string; value: RunRow; indexes: { segments: string } };
  pages: { key: [string, number]; value: Page };
}

export type Database = IDBPDatabase<Schema>;
export type Transaction<Mode extends IDBTransactionMode> = IDBPTransaction<Schema, ["runs", "pages"], Mode>;

export async function openDatabase(name: string): Promise<Database> {
  const database = await openDB<Schema>(name, DATABASE_VERSION, {
    upgrade(db) {
      db.createObjectStore("runs", { keyPath: "summary.id" }).createIndex("segments", "segments", {
        multiEntry: true,
      });
      db.createObjectStore("pages", { keyPath: ["segment", "start"] });
    },
    // A newer version wants the database. This page stops writing, and says so when it next tries.
    blocking: () => database.close(),
  });
  return database;
}

/** All of `work` is on disk when this resolves, or else none of it. */
export async function write<T>(
  database: Database,
  work: (tx: Transaction<"readwrite">) => Promise<T>,
): Promise<T> {
  const tx = database.transaction(["runs", "pages"], "readwrite", { durability: "strict" });
  const abort = (error: unknown): never => {
    if (!tx.error) tx.abort();
    throw tx.error ?? error;
  };
  const [result] = await Promise.all([work(tx).catch(abort), tx.done]);
  return result;
}

const ADVICE: Record<string, string> = {
  QuotaExceededError: "The browser's storage for this site is full. Delete some runs, then retry.",
  VersionError: "The store was written by a newer version of Tabloom. Reload the page.",
  InvalidStateError:
    "The store is closed, perhaps by a newer version in another tab. Export the run, then reload.",
  SecurityError: "The browser denies this page storage. Allow site data for it.",
};

export function storageFailure(error: unknown): TabloomError {
  if (error instanceof TabloomError) return error;
  const advice = ADVICE[(error as Error | null)?.name ?? ""] ?? "The store could not be used.";
  return new RunFailure("STORAGE_FAILED", `${advice} (${messageOf(error)})`);
}
