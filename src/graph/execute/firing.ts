import type { JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { Draft } from "../../run/events/events";
import type { GraphEvent, IterationEnded } from "../../run/events/graph-events";
import type { CompiledGraph, CompiledNode, Vertex } from "../compiled-graph";
import type { VectorClock } from "../state/vector-clock";
import type { WalkState } from "../state/walk-state";

type NodeEvent = Extract<GraphEvent, { nodeId: string }>;
type DraftOf<Type> = Draft<Extract<NodeEvent, { type: Type }>>;

/** What a firing can read of its `Walk`. */
export interface WalkView {
  /** "" for the run's own graph. */
  readonly id: string;
  readonly graph: CompiledGraph;
  readonly inputs: JsonObject;
  readonly state: WalkState;
}

/** One firing of a node, from when its inputs are fixed until it ends. It may take several attempts. */
export class Firing {
  /** The scopes of its attempts so far. All but the last have failed. */
  readonly attempts: string[] = [];
  /** The user's message, or a forwarded one, that was waiting for it. */
  message?: Message;
  /** For an `iterOut` that lacks an input or a token: what it lacks. */
  stall?: string;
  /** For an `iterOut` that ends its loop: why, and the values of its `final_*` outputs. */
  endedBy?: IterationEnded["endedBy"];
  finals?: JsonObject;

  constructor(
    readonly walk: WalkView,
    readonly vertex: Vertex,
    readonly inputs: JsonObject,
    /** How often the node has fired before in this walk. */
    readonly count: number,
    /** The iteration of the innermost loop around it, from 0. */
    readonly step: number | undefined,
    /** If a token fired it, how many tokens its level has passed so far. Otherwise 0. */
    readonly hop: number,
    /** The length of the longest chain of firings that led to it, which orders firings whatever their timing. */
    readonly clock: number,
    /** The writes to the walk's state that it can see. */
    public seen: VectorClock,
  ) {}

  get node(): CompiledNode {
    return this.vertex.node;
  }

  /** An event about this firing, for the journal. */
  draft<Type extends NodeEvent["type"]>(
    type: Type,
    fields?: Omit<DraftOf<Type>, "type" | "nodeId">,
  ): DraftOf<Type> {
    const draft = { type, walk: this.walk.id || undefined, nodeId: this.node.id, step: this.step };
    return Object.assign(draft, fields) as unknown as DraftOf<Type>;
  }
}
