import type { JsonObject } from "../base/json";
import type { Message } from "./model";

/** What a node that owns the conversation does with it. Such a node does not follow its routing edges. */
export interface Handover {
  /** What the user is told. */
  reply?: string;
  /** The node that takes the user's next message. */
  next?: string;
  /** The nodes that run in this turn, and a message for them. */
  go?: string[];
  message?: Message;
  /** The run completes. */
  finish?: true;
}

/** A shallow change to a node's state, or to the graph's context. */
export interface Patch {
  /** The id of the node. Absent for the context. */
  channel?: string;
  patch: JsonObject;
}

/** What all of a graph's nodes can read. Type it by extending this. */
export interface GraphState {
  /** The run's inputs, under what is on the node's own wires. */
  inputs: object;
  /** Shared by the nodes that own the conversation. */
  context: object;
  /** Each node's own state, by its id. */
  nodes: object;
}

/** How model calls behave. A graph sets these in `llmTimeoutMs`, `emptyHistorySeed` and `emptyResponseRecovery`. */
export interface LlmPolicy {
  /** For each call, its retries included. */
  timeoutMs?: number;
  /** Stands as the user's message where the model would have none to answer. With null it gets none. */
  emptyHistorySeed: string | null;
  /** How often an empty reply is asked for again. */
  emptyResponseRetries: number;
}

/** What holds where a graph sets none of these. */
export const DEFAULT_LLM_POLICY: Readonly<LlmPolicy> = Object.freeze({
  emptyHistorySeed: "Start",
  emptyResponseRetries: 2,
});

/** A node's part in a conversation, as its graph gives it. */
export interface Role {
  mode: "conversation" | "internal";
  /** The name of its transcript. */
  space: string;
  policy: LlmPolicy;
  maxRounds: number;
  /** Set where what the user is told must be JSON. */
  json?: { schema?: JsonObject };
}

/** A node's id, or the type of the graph's one node of that type. */
export type NodeAddress = string | { type: string };
