import type { FailureCode } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import type { Handover, Patch } from "../../contracts/conversation";
import type { HopReport } from "../../contracts/hop";
import type { Settings } from "../../contracts/limits";
import type { Message, Summary } from "../../contracts/model";
import type { Owner } from "../state/scope";
import type { Stamp } from "./agent-events";

/** A walk is one execution of a graph: the run's own, or one that a node or a cell started. */
export const ROOT_WALK = "";

interface OfWalk extends Stamp {
  /** Absent for the run's own graph. */
  walk?: string;
}

interface OfNode extends OfWalk {
  /** Inside a composite, the id has the composite's before it: `outer__inner`. */
  nodeId: string;
  /** The count of the innermost loop around the node, from 0. */
  step?: number;
}

export interface GraphStarted extends OfWalk {
  type: "graph_started";
  graph: JsonObject;
  inputs: JsonObject;
  owner?: Owner;
  /** It is one item of a `map`. A prompt that the model will not take fails this walk alone. */
  isItem?: true;
  // A run's first event also says what the run starts with.
  settings?: Settings;
  files?: Record<string, string>;
}

export interface GraphEnded extends OfWalk {
  type: "graph_ended";
  result?: Json;
  /** The last words of a conversation. */
  reply?: string;
  error?: string;
  /** The error is an item's own, and the other items go on. */
  itemFailed?: true;
}

/** Begins a turn of the run's conversation. What a failed turn had staged is dropped. */
export interface UserMessage extends OfWalk {
  type: "user_message";
  content: string;
  /** Images and files, as data URLs. */
  attachments?: string[];
  /** After a turn that failed: its message and the tool calls that it had made, for the history. */
  carried?: Message[];
}

/** All has settled, and the conversation waits for the user. */
export interface TurnEnded extends OfWalk {
  type: "turn_ended";
  reply?: string;
}

/** Its `id` is the scope of the calls that this firing makes. */
export interface NodeStarted extends OfNode {
  type: "node_started";
  /** The node is not repeatable, so this is its intent. */
  sideEffect?: true;
  /** The node owns the run's conversation, so a turn is under way even if no message began it. */
  converses?: true;
}

/** The intent to run a node that is not repeatable once more, after a retry. */
export interface NodeRestarted extends OfNode {
  type: "node_restarted";
  scope: string;
}

/** A write to a container's state, or a signal to all containers. */
export type StateChange = { container: string; state: string; value: Json } | { signal: string };

/** A routing edge that was tried. */
export interface Tried {
  edge: string;
  name: string;
  target: string;
  /** What its condition read, by path. Absent if it has none. */
  saw?: JsonObject;
}

/** Where a firing's token went, and why. */
export interface Routing {
  /** The edge that it took, which is the last one tried. */
  route?: string;
  tried?: Tried[];
}

/** All that a firing changes. It lands at once, and only if the firing succeeds. */
export interface NodeEffects {
  outputs?: JsonObject;
  /** The node's private state, where it has changed. */
  state?: JsonObject;
  patches?: Patch[];
  /** Fields that it extracted, for `message.data`. */
  data?: JsonObject;
  /** With `data`: the firing's clock and its node's place, which order it among others whatever their timing. */
  rank?: [clock: number, index: number];
  handover?: Handover;
  hop?: HopReport;
  writes?: StateChange[];
  /** Messages to add to the transcript of this name, and a new summary of its older ones. */
  transcript?: { name: string; messages: Message[]; summary?: Summary };
  logs?: string[];
  /** Why its outputs may be less than they seem. */
  incomplete?: string[];
  /** The node called `context.stop()`. */
  stop?: true;
}

export interface NodeEnded extends OfNode, NodeEffects, Routing {
  type: "node_ended";
  scope: string;
  sideEffect?: true;
  /** A token fired it. */
  byToken?: true;
}

export interface NodeFailed extends OfNode {
  type: "node_failed";
  scope: string;
  error: string;
  code?: FailureCode;
  /** The calls that a retry makes again. The results of the others stand. */
  redo?: number[];
  /** Set where the node's code had finished and its routing failed, so that a retry only routes. */
  effects?: NodeEffects;
}

export interface NodeSkipped extends OfNode {
  type: "node_skipped";
  reason: string;
}

/** The firing of an `iterIn`. */
export interface IterationStarted extends OfNode, Routing {
  type: "iteration_started";
}

/** The firing of an `iterOut`. */
export interface IterationEnded extends OfNode, Routing {
  type: "iteration_ended";
  /** Set on a loop's last iteration: by its `stop` input, its budget, or a node's `context.stop()`. */
  endedBy?: "stop" | "budget" | "node";
  incomplete?: NodeEffects["incomplete"];
}

export type GraphEvent =
  | GraphStarted
  | GraphEnded
  | UserMessage
  | TurnEnded
  | NodeStarted
  | NodeRestarted
  | NodeEnded
  | NodeFailed
  | NodeSkipped
  | IterationStarted
  | IterationEnded;
