import { Refusal } from "../base/errors";
import type { JsonObject } from "../base/json";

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

/** The fields of a record that can be written. */
export type RecordFields = Partial<Omit<StoredRecord, "urn" | "memory" | "loc" | "createdAt" | "updatedAt">>;

/** Which runs reach a memory: all, those started `asSelf`, or none. */
export type Access = "shared" | "private" | "locked";

/** A run may not reach what it asked for. */
export class Denied extends Refusal {
  constructor(message: string) {
    super("DENIED", message);
  }
}

/** A store's records as a run reaches them. Both methods reject with the code `DENIED` where it may not. */
export interface RunRecords {
  /** Takes `store::memory::loc`, `memory::loc`, or a `loc` in the graph's memory. */
  get(urn: string): Promise<StoredRecord | undefined>;
  /** Creates or changes a record in one transaction, and gives its URN. In an `idempotent` tool it happens exactly once. */
  change(urn: string, fieldsFor: (old?: StoredRecord) => RecordFields): Promise<string>;
}
