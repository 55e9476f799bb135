// The keyed tables that a store keeps beside its runs.
import type { Json, JsonObject } from "../../base/json";
import type { Access, StoredRecord } from "../../contracts/records";

/** A graph in a store. */
export interface SavedGraph {
  /** Its key in the store. */
  id: string;
  /** The graph itself, which need not be valid. */
  graph: JsonObject;
  /** How often it has been saved. Pass it back to `save`, so that a change from another tab is not overwritten. */
  revision: number;
  /** When it was last saved, in milliseconds since 1970. */
  updatedAt: number;
  /** The id of its latest run. */
  lastRun?: string;
  /** Text that a person has typed for it, and that is not a graph yet. */
  typed?: string;
}

/** The type of each table's values. */
export interface Tables {
  graphs: SavedGraph;
  /** By URN. */
  records: StoredRecord;
  /** By the memory's name. */
  memories: Access;
  /** `true` for each write that a run has made to a record, so that it is not made twice, and each schedule's last tick. */
  receipts: Json;
}

/** The tables, for the length of one transaction. */
export interface TableAccess {
  get<Table extends keyof Tables>(table: Table, key: string): Promise<Tables[Table] | undefined>;
  list<Table extends keyof Tables>(table: Table): Promise<[key: string, value: Tables[Table]][]>;
  put<Table extends keyof Tables>(table: Table, key: string, value: Tables[Table]): Promise<void>;
  delete(table: keyof Tables, key: string): Promise<void>;
}

/** Runs some work on the tables, with no other work in between. */
export type Transact = <T>(work: (tables: TableAccess) => Promise<T>) => Promise<T>;

/** Tables that last only as long as the page. Values are copied in and out, as a database would copy them. */
export function tablesInMemory(): Transact {
  const maps = { graphs: new Map(), records: new Map(), memories: new Map(), receipts: new Map() };
  const tables: TableAccess = {
    get: async (table, key) => structuredClone(maps[table].get(key)),
    list: async (table) => structuredClone([...maps[table]]),
    put: async (table, key, value) => void maps[table].set(key, structuredClone(value)),
    delete: async (table, key) => void maps[table].delete(key),
  };
  let queue: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = queue.then(() => work(tables));
    // The caller is told of a failure, and the next work still gets its turn.
    queue = result.catch(() => {});
    return result;
  };
}
