import type { Json, JsonObject } from "./json";

/** A document that runs read and write. Unlike a run's files, it outlasts the run and does not rewind. */
export interface StoredRecord {
  /** `store::memory::loc` */
  urn: string;
  memory: string;
  loc: string;
  name: string;
  nodeType: string;
  content?: string;
  data?: JsonObject;
  seq?: number;
  tags?: string[];
  description?: string;
  abstract?: string;
  properties?: JsonObject;
  isRunnable?: boolean;
  /** `run:<id>` for one that a run made. */
  createdBy?: string;
  createdAt: number;
  updatedAt: number;
}

export type RecordFields = Partial<Omit<StoredRecord, "urn" | "memory" | "loc" | "createdAt" | "updatedAt">>;

/** Which runs reach a memory: all, those started `asSelf`, or none. */
export type Access = "shared" | "private" | "locked";

export interface SavedGraph {
  id: string;
  graph: JsonObject;
  /** Counts its saves. */
  revision: number;
  updatedAt: number;
  /** The id of its latest run. */
  lastRun?: string;
  /** Text that a person has typed for it, and that is not a graph yet. */
  typed?: string;
}

export interface Tables {
  graphs: SavedGraph;
  records: StoredRecord;
  memories: Access;
  /** The outcome of each write by a run, so that making it again changes nothing, and each schedule's last tick. */
  receipts: Json;
}

/** Keyed values, read and written all or nothing. */
export interface Desk {
  get<Table extends keyof Tables>(table: Table, key: string): Promise<Tables[Table] | undefined>;
  list<Table extends keyof Tables>(table: Table): Promise<[key: string, value: Tables[Table]][]>;
  /** With no value, it deletes. */
  put<Table extends keyof Tables>(table: Table, key: string, value?: Tables[Table]): Promise<void>;
}

/** Runs some work on a desk, with no other work in between. */
export type Transact = <T>(work: (desk: Desk) => Promise<T>) => Promise<T>;

/** A run may not reach what it asked for. */
export class Denied extends Error {}
