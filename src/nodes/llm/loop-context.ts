// What the model loop and `LlmNode` need of the engine, beyond what a node's own code can do.

import type { JsonObject } from "../../base/json";
import type { Handover, NodeAddress, Patch, Role } from "../../contracts/conversation";
import type { Compacts, ModelReply, Usage } from "../../contracts/model";
import type { ModelCall, NodeContext } from "../../contracts/node-context";
import type { AnyTool } from "../../contracts/tool";
import type { StateChange } from "../../run/events/graph-events";

/** A call by the loop, which has hooks for every fault. */
export interface LoopCall extends ModelCall {
  /** The messages begin with a transcript that the loop can compact. */
  compacts?: Compacts;
  /** The reply is for a summary, and is not streamed. */
  isAside?: boolean;
}

/** The graph's state as the nodes before this one have left it. A parallel branch's writes are never in it. */
export interface SharedState {
  inputs: JsonObject;
  context: JsonObject;
  nodes: Record<string, JsonObject>;
}

/** A firing's place in its graph's conversation. */
export interface ConversationAccess {
  readonly role: Role;
  readonly state: SharedState;
  /** Its writes to containers so far. */
  readonly writes: StateChange[];
  /** The ids of the nodes at an address. */
  find(address: NodeAddress): string[];
  /** These land with the firing's outputs. */
  publish(patches: readonly Patch[], handover?: Handover): void;
}

/** Every `NodeContext` that the engine makes is one of these. */
export interface LoopContext extends NodeContext {
  readonly conversation: ConversationAccess;
  /** Like `model`, but it gives a reply that was cut off, and rejects in an outage where `model` fails the run. */
  modelForLoop(call: LoopCall): Promise<ModelReply & { usage: Usage }>;
  /** A context whose calls are numbered by themselves, so that their order among others does not matter. */
  fork(): LoopContext;
  /** The Flow's tool of this name. */
  findTool(name: string): AnyTool | undefined;
  /** If the node fails with this error, a retry asks for this reply again. */
  blame(reply: ModelReply, error: Error): void;
  /** The call that rejected with this error has been dealt with, so a retry does not make it again. */
  accept(error: unknown): void;
  /** Whether this reply is that of a failed try, given again. */
  isReplayed(reply: ModelReply): boolean;
  /** Fails the node, whatever its code goes on to catch. */
  fail(error: Error): void;
}
