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

/** A shallow change to a node's channel, or without a `channel`, to the graph's context. */
export interface Patch {
  channel?: string;
  patch: JsonObject;
}

/** What all of a graph's nodes can read. Type it by extending this. */
export interface GraphState {
  /** The run's inputs, under what is on the node's own wires. */
  inputs: object;
  /** Shared by the nodes that own the conversation. */
  context: object;
  /** Each node's channel, by its id. */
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
export type Address = string | { type: string };

/** What the built-in model nodes need of a firing, beyond what any node gets. */
export interface Scene {
  readonly role: Role;
  /** The user's message, or one that `go` forwarded, if nobody has taken it. */
  readonly message?: Message;
  /** The state as the nodes before this one have left it, and never a parallel branch. */
  readonly state: { inputs: JsonObject; context: JsonObject; nodes: Record<string, JsonObject> };
  /** The ids of the nodes at an address. */
  find(address: Address): string[];
  stage(patches: readonly Patch[], handover?: Handover): void;
}
