import type { Json, JsonObject } from "../base/json";
import type { RecordFields, StoredRecord } from "./records";

export interface ToolCallNote {
  name: string;
  ok: boolean;
  ms: number;
}

/** What a `prompt` node's firing did. */
export interface HopReport {
  toolCalls?: ToolCallNote[];
  /** The URN of the record that it wrote its result to. */
  wrote?: string;
}

/** What a `prompt` node needs of a firing, beyond what any node gets. */
export interface Hop {
  /** `message.data`, as it was when the firing was decided on. */
  readonly data: JsonObject;
  /** The content of the nodes that its reference edges lead to. */
  readonly references: readonly { name: string; content: string }[];
  /** No hop comes before it in its graph. */
  readonly isFirst: boolean;
  readonly toolSteps: number;
  /** Takes one action from the budget, or fails the run. */
  charge(deed: string): void;
  /** Merges what was extracted and picks the routing edge. Tells whether one fired. */
  route(outputs: JsonObject, extracted?: JsonObject): Promise<boolean>;
  /** These reject with the code `DENIED` where the run may not reach the record. A write happens exactly once. */
  read(urn: string): Promise<Json>;
  write(
    name: string,
    args: JsonObject,
    urn: string,
    fieldsFor: (old?: StoredRecord) => RecordFields,
  ): Promise<string>;
  report(details: HopReport): void;
}
