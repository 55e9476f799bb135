// A graph as the planner needs it: flat, checked, and sorted into levels. Nothing here changes during a run.
import type { Json, JsonObject } from "../base/json";
import type { Role } from "../contracts/conversation";
import type { NodeType, Port } from "../contracts/node";
import type { Graph, GraphEdge } from "./format/graph-schema";

export interface CompiledGraph {
  definition: Graph;
  nodes: Map<string, CompiledNode>;
  root: Level;
  containers: Map<string, Map<string, StateSpec>>;
}

export interface CompiledNode {
  id: string;
  label: string;
  /** Its address, which the `loc` of its edges begins with. */
  loc?: string;
  /** Its place in `nodes`, with a composite's nodes where the composite was. */
  index: number;
  type: NodeType;
  config: JsonObject;
  /** The composites around it, the outermost first. */
  path: readonly Composite[];
  /** Absent where it takes, or gives, any handle. */
  inputs?: Map<string, Port>;
  outputs?: Map<string, Port>;
  incoming: Link[];
  outgoing: Link[];
  /** Its routing edges, in the order that they are tried. */
  routes: Link[];
  /** The containers that it has grants for: their ids by the names that it knows them by. */
  containers: Map<string, string>;
  /** The content of the nodes that its reference edges lead to. */
  references?: { name: string; content: string }[];
  /** For a model node. */
  role?: Role;
  /** It gets a token when its level opens. */
  isEntry?: boolean;
  /** Its graph names an entry, so as a model node it does not start by itself. */
  awaitsToken?: boolean;
  /** The innermost loop around it. A pivot is inside its own loop. */
  loop?: Loop;
  vertex: Vertex;
}

export interface Composite {
  id: string;
  stepBudget?: number;
}

/** A wire carries a value and a route a token. A signal only arrives, and an order only makes its target wait. */
export type LinkKind = "wire" | "route" | "trigger" | "order";

export interface Link {
  kind: LinkKind;
  id: string;
  source: CompiledNode;
  target: CompiledNode;
  sourceHandle: string;
  targetHandle: string;
  /** For a route: the edge in the file, and its routing name. One with neither is always taken. */
  edge?: GraphEdge;
  name?: string;
  /** Its ends in the innermost level that has both, where a whole loop is one vertex. */
  from: Vertex;
  to: Vertex;
  /** Its place among that level's links. */
  index: number;
  /** Nothing waits for it. */
  closesCycle?: boolean;
}

export interface Loop {
  iterIn: CompiledNode;
  iterOut: CompiledNode;
  parent?: Loop;
  budget: number;
  /** Nobody has set its budget. */
  hasDefaultBudget?: boolean;
  /** The handles of the `iterIn` that give their value again on every iteration. */
  persistent: Set<string>;
  /** The loop as one vertex of the level around it, and the level inside it. */
  vertex: Vertex;
  level: Level;
}

/** A graph's top, or a loop's body. */
export interface Level {
  loop?: Loop;
  depth: number;
  /** In topological order. */
  vertices: Vertex[];
  links: Link[];
  /** Links from outside the level, whose values hold for every iteration. */
  held: Link[];
}

/** What fires in a level: a node, or a loop under its `iterIn`. */
export interface Vertex {
  /** Its place in its level. */
  index: number;
  level: Level;
  node: CompiledNode;
  loop?: Loop;
  /** It fires as soon as its level opens. */
  starts: boolean;
  /** It fires only with a token. */
  gated: boolean;
  /** The links that may still deliver while this vertex may still fire. */
  feeds: Link[];
  /** The vertices that wait for it. */
  onward: Vertex[];
  /** For a loop: the links that leave its body, and deliver their latest value as it ends. */
  latches: Link[];
  /** The cycle that it is part of. */
  cycle?: Cycle;
  /** Set in a cycle, and behind one. */
  region?: CyclicRegion;
  containers: Set<string>;
}

export interface Cycle {
  members: Vertex[];
  /** The links that leave it, which may still deliver while any of its vertices may still fire. */
  feeds: Link[];
}

/** Cycles and all that follows them, which go round one lap at a time. */
export interface CyclicRegion {
  members: ReadonlySet<Vertex>;
}

export interface StateSpec {
  type: "lastWrite" | "accumulator" | "counter";
  initial?: Json;
  maxSize: number;
  resetOn: readonly string[];
}

/** Counts nodes, edges and grants as a graph is expanded, and throws past the limit. */
export type CountParts = (parts: number) => void;
