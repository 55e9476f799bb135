// What an editor needs to know of a graph, whether or not it can run.
import * as v from "valibot";
import type { Port } from "../../contracts/node";
import type { Loop } from "../compiled-graph";
import {
  EdgeSchema,
  type Graph,
  type GraphEdge,
  type GraphNode,
  HeadSchema,
  MAX_NESTING,
  nodeSchema,
} from "../format/graph-schema";
import type { Problem } from "../format/problems";
import { type Compilation, problemsOf } from "./compile";
import { idOfEdge, isRouting, routingName } from "./edges";

/** What compiling has found out about one node. */
export interface NodeOutline {
  /** Its input ports. Absent if it takes any handle. */
  inputs?: Port[];
  /** Its output ports. Absent if it gives any handle. */
  outputs?: Port[];
  /** The loops around it by their `iterIn`, the innermost first. */
  loops: string[];
}

/** What `outlineGraph` gives. */
export interface Outline {
  /** The same as `validateGraph` gives. */
  problems: Problem[];
  /** The nodes by id, with composites expanded: `outer__inner`. */
  nodes: Map<string, NodeOutline>;
}

export function outlineOf(compiled: Compilation): Outline {
  const around = (loop?: Loop): string[] => (loop ? [loop.iterIn.id, ...around(loop.parent)] : []);
  const outlines = Array.from(compiled.nodes, ([id, { inputs, outputs, loop }]): [string, NodeOutline] => [
    id,
    {
      inputs: inputs && [...inputs.values()],
      outputs: outputs && [...outputs.values()],
      loops: around(loop),
    },
  ]);
  return { problems: problemsOf(compiled), nodes: new Map(outlines) };
}

/** An edge's `name`, or else the name in its `loc`. Pass the node that it leaves, which may have a `loc` of its own. */
export function nameOfEdge(edge: GraphEdge, source?: GraphNode): string {
  return routingName(edge, source?.loc || edge.source);
}

/** What an edge does: a wire carries a value, a route a token, and a reference lends its target's content. */
export function kindOfEdge(edge: GraphEdge, source?: GraphNode): "wire" | "route" | "reference" {
  if (edge.sourceHandle || edge.targetHandle) return "wire";
  return isRouting(nameOfEdge(edge, source)) ? "route" : "reference";
}

const ShapeSchema = v.looseObject({
  ...HeadSchema.entries,
  nodes: v.array(nodeSchema(v.unknown())),
  edges: v.nullish(v.array(EdgeSchema)),
});

/** Whether every node and edge, at every depth, has the fields of its type and an id of its own. */
export function isWellFormed(graph: unknown, depth = 0): graph is Graph {
  if (depth > MAX_NESTING || !v.is(ShapeSchema, graph)) return false;
  const edgeIds = (graph.edges ?? []).map(idOfEdge);
  return (
    [graph.nodes.map(({ id }) => id), edgeIds].every((ids) => new Set(ids).size === ids.length) &&
    graph.nodes.every(({ subgraph }) => !subgraph || isWellFormed(subgraph, depth + 1))
  );
}
