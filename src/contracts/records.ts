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

export type RecordFields = Partial<Omit<StoredRecord, "urn" | "memory" | "loc" | "createdAt" | "updatedAt">>;

/** Which runs reach a memory: all, those started `asSelf`, or none. */
export type Access = "shared" | "private" | "locked";

/** A run may not reach what it asked for. */
export class Denied extends Error {}
