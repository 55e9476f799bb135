import type { Draft } from "../run/events";
import type { IterationEnded } from "../run/graph-events";
import type { JsonObject } from "../run/json";
import type { PlanNode, Vertex } from "./plan";
import type { Walk } from "./walk";

/** One firing of a node, from when it is decided on until it ends. */
export class Firing {
  /** The scopes of its tries so far. All but the last have failed. */
  readonly attempts: string[] = [];
  /** For an `iterOut`: why it cannot fire, and what ends its loop. */
  stall?: string;
  endedBy?: IterationEnded["endedBy"];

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
  ) {}

  get node(): PlanNode {
    return this.vertex.node;
  }

  /** The fields by which an event names it. */
  get place(): { walk?: string; nodeId: string; step?: number } {
    return { walk: this.walk.id || undefined, nodeId: this.node.id, step: this.step };
  }
}

/** What a walk tells its planner. */
export interface Outlet {
  /** A firing may start. */
  ready(firing: Firing): void;
  /** A firing has ended, or is no longer wanted. */
  gone(firing: Firing): void;
  /** Something has followed with no work done, and belongs in the journal. */
  notice(draft: Draft): void;
}
