import type { JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { Draft } from "../../run/events/events";
import type { GraphEvent, IterationEnded } from "../../run/events/graph-events";
import type { CompiledNode, Vertex } from "../compiled-graph";
import type { VectorClock } from "../state/vector-clock";
import type { Walk } from "./walk";

type NodeEvent = Extract<GraphEvent, { nodeId: string }>;
type DraftOf<Type> = Draft<Extract<NodeEvent, { type: Type }>>;

/** One firing of a node, from when it is decided on until it ends. */
export class Firing {
  /** The scopes of its tries so far. All but the last have failed. */
  readonly attempts: string[] = [];
  /** For an `iterOut`: why it cannot fire, and what ends its loop. */
  stall?: string;
  endedBy?: IterationEnded["endedBy"];

  /** The user's message, or a forwarded one, that was there for it. */
  readonly message?: Message;

  constructor(
    readonly walk: Walk,
    readonly vertex: Vertex,
    readonly inputs: JsonObject,
    /** How often the node has fired before in this walk. */
    readonly count: number,
    /** The count of the innermost loop around it. */
    readonly step: number | undefined,
    /** If a token fired it, how many its level has passed. */
    readonly hop: number,
    /** Orders firings by what led to them, whatever their timing. */
    readonly clock: number,
    /** What it sees of its walk's memory. */
    public seen: VectorClock,
  ) {
    this.message = walk.conversation.messageFor(vertex.node);
  }

  get node(): CompiledNode {
    return this.vertex.node;
  }

  /** An event about it. */
  draft<Type extends NodeEvent["type"]>(
    type: Type,
    fields?: Omit<DraftOf<Type>, "type" | "nodeId">,
  ): DraftOf<Type> {
    const draft = { type, walk: this.walk.id || undefined, nodeId: this.node.id, step: this.step };
    return Object.assign(draft, fields) as unknown as DraftOf<Type>;
  }
}

/** What a walk tells its planner. */
export interface WalkListener {
  /** A firing may start. */
  ready(firing: Firing): void;
  /** A firing has ended, or is no longer wanted. */
  gone(firing: Firing): void;
  /** Something has followed with no work done, and belongs in the journal. */
  notice(draft: Draft): void;
}

/** By what led to them and then by their place in the graph, so that timing has no say. */
export function later<Item extends { firing: Firing }>(old: Item | undefined, next: Item): Item {
  const order =
    old && (old.firing.clock - next.firing.clock || old.firing.node.index - next.firing.node.index);
  return old && order && order > 0 ? old : next;
}
