// The layout of the IndexedDB database.
//
// A run's events are stored as lines (see base/packing/lines.ts). Each run appends its new lines to a segment of its
// own, in pages, and its row lists the spans of segments that make it up. So a branch copies nothing. If B branches
// off A after 40 lines, their rows have:
//
//   A: lines 0 to 100 of segment a
//   B: lines 0 to 40 of segment a, then lines 40 to 70 of segment b
import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import type { Line } from "../../base/packing/lines";
import type { RunSummary } from "./run-summary";
import type { Tables } from "./tables";

const DATABASE_VERSION = 1;
export const TABLE_NAMES = ["graphs", "records", "memories", "receipts"] as const;

/** Lines `start` up to `end` of a run, which lie in one segment. */
export interface Span {
  segment: string;
  start: number;
  end: number;
}

export interface RunRow {
  summary: RunSummary;
  /** The last is in the run's own segment, and grows. */
  spans: Span[];
  /** The spans' segments again, for the index that tells which runs still need a segment. */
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
/** A transaction over the runs and their pages. */
export type Transaction<Mode extends IDBTransactionMode> = IDBPTransaction<Schema, ["runs", "pages"], Mode>;

/** `onTaken` is called when the browser or another tab takes the database away. It must close it, or they would wait. */
export function openDatabase(name: string, onTaken: (isOutdated: boolean) => void): Promise<Database> {
  return openDB<Schema>(name, DATABASE_VERSION, {
    upgrade(db) {
      const runs = db.createObjectStore("runs", { keyPath: "summary.id" });
      runs.createIndex("segments", "segments", { multiEntry: true });
      db.createObjectStore("pages", { keyPath: ["segment", "start"] });
      for (const table of TABLE_NAMES) db.createObjectStore(table);
    },
    blocking: (_, newVersion) => onTaken(newVersion !== null),
    terminated: () => onTaken(false),
  });
}
