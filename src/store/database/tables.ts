import type { Json, JsonObject } from "../../base/json";
import type { Access, StoredRecord } from "../../contracts/records";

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
export interface TableAccess {
  get<Table extends keyof Tables>(table: Table, key: string): Promise<Tables[Table] | undefined>;
  list<Table extends keyof Tables>(table: Table): Promise<[key: string, value: Tables[Table]][]>;
  /** With no value, it deletes. */
  put<Table extends keyof Tables>(table: Table, key: string, value?: Tables[Table]): Promise<void>;
}

/** Runs some work on a desk, with no other work in between. */
export type Transact = <T>(work: (desk: TableAccess) => Promise<T>) => Promise<T>;
