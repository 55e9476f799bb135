// The layout of the IndexedDB database.
//
// A run's events are stored as lines (see base/packing/lines.ts). Each run appends its new lines to a segment of its
// own, in pages, and its row lists the spans of segments that make it up. So a branch copies nothing. If B branches
// off A after 40 lines, their rows have:
//
//   A: lines 0 to 100 of segment a
//   B: lines 0 to 40 of segment a, then lines 40 to 70 of segment b
//
// Files and long texts lie apart from the lines, in pieces that all runs share (see pieces.ts).
import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import type { Line } from "../../base/packing/lines";
import type { RunSummary } from "./run-summary";
import type { Tables } from "./tables";

const DATABASE_VERSION = 2;
/** What most transactions over runs need. Those that leave out the pieces do not wait while a file is being written. */
export const RUNS = ["runs", "pages"] as const;
export const PIECES = ["pieces", "uses"] as const;
export const RUNS_AND_PIECES = [...RUNS, ...PIECES] as const;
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

/** A long piece of a text is not in its page, which has its hash instead. */
export type StoredLine = Line | { hash: string; last: boolean };

export interface Page {
  segment: string;
  start: number;
  lines: StoredLine[];
}

/** Part of a text, or a slice of a blob. */
export type Piece = string | Blob;

/** The pieces that one line needs. A piece is kept for as long as it has a use. */
export interface Use {
  segment: string;
  line: number;
  hashes: string[];
  /** For an event that brings files: the key of each blob in the journal, and the hashes of its slices. */
  blobs?: [key: string, hashes: string[]][];
}

interface Schema extends DBSchema {
  runs: { key: string; value: RunRow; indexes: { segments: string } };
  pages: { key: [string, number]; value: Page };
  pieces: { key: string; value: Piece };
  uses: { key: [string, number]; value: Use; indexes: { hashes: string } };
  graphs: { key: string; value: Tables["graphs"] };
  records: { key: string; value: Tables["records"] };
  memories: { key: string; value: Tables["memories"] };
  receipts: { key: string; value: Tables["receipts"] };
}

export type Database = IDBPDatabase<Schema>;
/** The object stores that a transaction over runs may use. */
export type Scope = readonly (typeof RUNS_AND_PIECES)[number][];
export type Transaction<Mode extends IDBTransactionMode> = IDBPTransaction<Schema, Scope, Mode>;

/** The keys of a span's pages or uses. */
export function rangeOf({ segment, start, end }: Span): IDBKeyRange {
  return IDBKeyRange.bound([segment, start], [segment, end], false, true);
}

/** `onTaken` is called when the browser or another tab takes the database away. It must close it, or they would wait. */
export function openDatabase(name: string, onTaken: (isOutdated: boolean) => void): Promise<Database> {
  return openDB<Schema>(name, DATABASE_VERSION, {
    upgrade(db, from) {
      if (from < 1) {
        const runs = db.createObjectStore("runs", { keyPath: "summary.id" });
        runs.createIndex("segments", "segments", { multiEntry: true });
        db.createObjectStore("pages", { keyPath: ["segment", "start"] });
        for (const table of TABLE_NAMES) db.createObjectStore(table);
      }
      // The pages of version 1 are valid as they are, with their long texts inside them.
      db.createObjectStore("pieces");
      const uses = db.createObjectStore("uses", { keyPath: ["segment", "line"] });
      uses.createIndex("hashes", "hashes", { multiEntry: true });
    },
    blocking: (_, newVersion) => onTaken(newVersion !== null),
    terminated: () => onTaken(false),
  });
}
