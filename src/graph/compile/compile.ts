// From a graph file to a `CompiledGraph`. `build` has the steps in order.
import { messageOf } from "../../base/errors";
import type { NodeType, Offer } from "../../contracts/node";
import type { CompiledGraph, Level } from "../compiled-graph";
import { MAX_NESTING } from "../format/graph-schema";
import { readHead } from "../format/import";
import { type Problem, Problems } from "../format/problems";
import { NOTE } from "../format/structural";
import { buildLevels } from "../structure/levels";
import type { CompileContext } from "./compile-context";
import { byPrecedence } from "./edges";
import { Expansion } from "./expansion";
import { flatten, reportTooDeep } from "./flatten";
import { nestLoops, pairLoops } from "./loops";
import { checkWire, declarePorts } from "./ports";
import { findRaces, type Race } from "./races";

const MAX_PARTS = 1_000_000;

export interface Compilation {
  /** Absent if there are problems. */
  graph?: CompiledGraph;
  problems: Problem[];
  /** Each keeps a run from starting, unless the run's inputs have its field. A run that has begun goes on. */
  races: Race[];
  /** The nodes, as far as they could be made out in spite of any problems. */
  nodes: CompiledGraph["nodes"];
}

/** Checks a graph, reporting every problem at once. `depth` and `countParts` are passed on to a `map`'s subgraph. */
export function compile(
  given: unknown,
  types: ReadonlyMap<string, NodeType>,
  offer: Offer = {},
  depth = 0,
  countParts = partCounter(),
): Compilation {
  const problems = new Problems();
  const nodes: CompiledGraph["nodes"] = new Map();
  const context = { types, offer, problems, countParts, nodes, containers: new Map(), subgraphs: [] };
  let graph: CompiledGraph | undefined;
  let races: Race[] = [];
  try {
    graph = build(given, context);
    if (graph && problems.list.length === 0) races = findRaces(graph);
    races = races.concat(checkSubgraphs(context, depth));
  } catch (error) {
    const message = `The graph cannot be loaded. ${messageOf(error)}`;
    problems.list.unshift({ code: "GRAPH_INVALID", message });
  }
  return { graph: problems.list.length === 0 ? graph : undefined, problems: problems.list, races, nodes };
}

/** All that keeps a graph from starting with these inputs. */
export function problemsOf({ problems, races }: Compilation, inputs: object = {}): Problem[] {
  return [
    ...problems,
    ...races.filter(({ field }) => !Object.hasOwn(inputs, field)).map(({ problem }) => problem),
  ];
}

function build(given: unknown, context: CompileContext): CompiledGraph | undefined {
  const { problems, nodes, containers } = context;
  const definition = readHead(given, "The graph", problems);
  if (!definition) return undefined;
  flatten(new Expansion(context, definition));
  const all = [...nodes.values()];
  for (const node of all) declarePorts(node);
  const loops = pairLoops(context);
  for (const node of all) {
    for (const link of node.outgoing) if (link.kind === "wire") checkWire(link, problems);
    node.routes = node.outgoing.filter(({ edge }) => edge).sort(byPrecedence);
  }
  const problemsBefore = problems.list.length;
  const nested = nestLoops(context, loops, definition.step_budget ?? undefined);
  // Loops that do not nest properly cannot be sorted into levels.
  if (problems.list.length > problemsBefore) return undefined;
  const root = buildLevels(all, nested, problems);
  if (problems.list.length === 0) checkStart(root, problems);
  return { definition, nodes, root, containers };
}

function checkStart({ vertices }: Level, problems: Problems): void {
  const working = vertices.filter(({ node }) => node.type !== NOTE);
  if (working.length === 0 || working.some(({ starts, node }) => starts || node.isEntry)) return;
  problems.add(
    'No node can start: each waits for an edge or a required input. Name the first as the graph\'s "entry".',
  );
}

/** Compiles each `map`'s subgraph, reports its problems as those of the `map`, and gives its races likewise. */
function checkSubgraphs(context: CompileContext, outerDepth: number): Race[] {
  const { types, offer, problems, countParts, nodes } = context;
  return context.subgraphs.flatMap(({ nodeId, graph, depth }) => {
    if (outerDepth + depth > MAX_NESTING) {
      reportTooDeep(context, nodeId);
      return [];
    }
    // `compile` turns the limit's error into a problem. If the last subgraph reached it, this throws it again.
    countParts(1);
    const inner = compile(graph, types, offer, outerDepth + depth, countParts);
    for (const { message, code } of inner.problems)
      problems.add(`In "${nodeId}": ${message}`, { nodeId }, code);
    // A map hands the values on its wires to each item as inputs, so those fields are always there.
    const wired = nodes.get(nodeId)?.incoming.map(({ targetHandle }) => targetHandle);
    return inner.races
      .filter(({ field }) => !wired?.includes(field))
      .map(({ field, problem: { code, message } }) => ({
        field,
        problem: { code, message: `In "${nodeId}": ${message}`, nodeId },
      }));
  });
}

/** Composites multiply wires and grants, so a small file can come to a very large graph. */
function partCounter(): CompileContext["countParts"] {
  let total = 0;
  return (parts) => {
    total += parts;
    if (total > MAX_PARTS) throw new RangeError(`It expands to over ${MAX_PARTS} parts, which is the limit.`);
  };
}
