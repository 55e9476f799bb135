// A graph as it is executed: checked, with its composites expanded, and sorted into levels. Nothing here changes
// during a run.
//
// There are two views of it. Nodes and links are what the file describes. Levels and vertices are how they are
// scheduled: the top of the graph is a level, so is each loop's body, and a whole loop is one vertex of the level
// around it. With `start -> iterIn -> work -> iterOut -> end` there are two levels:
//
//   the top:    start -> (the loop) -> end
//   the body:   iterIn -> work -> iterOut
import type { Json, JsonObject } from "../base/json";
import type { Role } from "../contracts/conversation";
import type { NodeType, Port } from "../contracts/node";
import type { Graph, GraphEdge } from "./format/graph-schema";

export interface CompiledGraph {
  /** The graph as its file has it. */
  definition: Graph;
  /** By flat id. */
  nodes: Map<string, CompiledNode>;
  root: Level;
  /** The states of each container, by the container's flat id and then by name. */
  containers: Map<string, Map<string, StateSpec>>;
}

export interface CompiledNode {
  /** Its flat id. */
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
  /** Its ports by name. Absent where it takes, or gives, any handle. */
  inputs?: Map<string, Port>;
  outputs?: Map<string, Port>;
  incoming: Link[];
  outgoing: Link[];
  /** Its routing edges, in the order that they are tried. */
  routes: Link[];
  /** The containers that it has grants for: their flat ids, by the ids that the grants use. */
  containers: Map<string, string>;
  /** The content of the nodes that its reference edges lead to. */
  references?: { name: string; content: string }[];
  /** Set for a model node. */
  role?: Role;
  /** It gets a token when its level opens. */
  isEntry?: boolean;
  /** It is a model node that does not start by itself, since its graph names an entry or another node refers to it. */
  awaitsToken?: boolean;
  /** The innermost loop around it. An `iterIn` or `iterOut` is inside its own loop. */
  loop?: Loop;
  vertex: Vertex;
}

export interface Composite {
  /** Its flat id. */
  id: string;
  stepBudget?: number;
}

/**
 * A `wire` carries a value, and a `route` a token. The compiler adds the other two: a `trigger` lets its target fire
 * without bringing it anything, and an `order` only makes its target wait for the last user of a container.
 */
export type LinkKind = "wire" | "route" | "trigger" | "order";

export interface Link {
  kind: LinkKind;
  /** The flat id of its edge, or "" for one that the compiler has added. */
  id: string;
  source: CompiledNode;
  target: CompiledNode;
  sourceHandle: string;
  targetHandle: string;
  /** For a route: the edge in the file, and its routing name. A route with neither is always taken. */
  edge?: GraphEdge;
  name?: string;
  /** Its ends in the innermost level that has both. A link into a loop's body ends at the loop's vertex. */
  from: Vertex;
  to: Vertex;
  /** Its place among that level's links. */
  index: number;
  /** It leads back to an earlier vertex, so its target does not wait for it. */
  closesCycle?: boolean;
}

/** A link that is in no level yet. `buildLevels` fills in its `from`, `to` and `index`. */
export function newLink(
  kind: LinkKind,
  source: CompiledNode,
  target: CompiledNode,
  { id = "", sourceHandle = "", targetHandle = "", edge, name }: Partial<Link> = {},
): Link {
  return {
    kind,
    id,
    source,
    target,
    sourceHandle,
    targetHandle,
    edge,
    name,
    index: 0,
    from: source.vertex,
    to: target.vertex,
  };
}

export interface Loop {
  iterIn: CompiledNode;
  iterOut: CompiledNode;
  parent?: Loop;
  /** The most iterations that it may make. */
  budget: number;
  /** No `step_budget` applies to it. */
  hasDefaultBudget?: boolean;
  /** The handles of the `iterIn` that give their value again on every iteration. */
  persistent: Set<string>;
  /** The loop as one vertex of the level around it. */
  vertex: Vertex;
  /** Its body. */
  level: Level;
}

/** A graph's top, or a loop's body. */
export interface Level {
  loop?: Loop;
  /** How many loops are around it. */
  depth: number;
  /** In topological order. */
  vertices: Vertex[];
  links: Link[];
  /** Links from outside the level, whose values hold for every iteration. */
  held: Link[];
}

/** What fires in a level: a node, or a whole loop. */
export interface Vertex {
  /** Its place in its level. */
  index: number;
  level: Level;
  /** For a loop, its `iterIn`. */
  node: CompiledNode;
  /** Set if it stands for a whole loop. */
  loop?: Loop;
  /** It fires as soon as its level opens. */
  starts: boolean;
  /** Routing edges lead to it, so it fires only with a token. */
  needsToken: boolean;
  /** The links that may still deliver while this vertex may still fire. */
  feeds: Link[];
  /** The vertices that wait for it. */
  successors: Vertex[];
  /** For a loop: the links that leave its body, each of which delivers its latest value when the loop ends. */
  latches: Link[];
  /** The cycle that it is part of. */
  cycle?: Cycle;
  /** Set if it is in a cycle, or downstream of one. */
  region?: CyclicRegion;
  /** The containers that it uses. A loop uses those of all its nodes. */
  containers: Set<string>;
}

/** Vertices that all lead to one another: a strongly connected component. */
export interface Cycle {
  members: Vertex[];
  /** The links that leave it, which may still deliver while any of its members may still fire. */
  feeds: Link[];
}

/** One or more cycles and all that is downstream of them. It goes round one lap at a time. */
export interface CyclicRegion {
  members: ReadonlySet<Vertex>;
}

/** One state of a container. */
export interface StateSpec {
  type: "lastWrite" | "accumulator" | "counter";
  initial?: Json;
  /** The most items that an accumulator keeps. */
  maxSize: number;
  /** The signals that put it back to `initial`. */
  resetOn: readonly string[];
}

/** The signal that a loop sends to its containers at the end of each iteration. */
export const STEP_END = "step_end";
