import { messageOf } from "../../base/errors";
import type { NodeType, Offer } from "../../contracts/node";
import type { CompiledGraph, CountParts } from "../compiled-graph";
import { MAX_NESTING } from "../format/graph-schema";
import { readHead } from "../format/import";
import { type Problem, Problems } from "../format/problems";
import { NOTE } from "../format/structural";
import { buildLevels } from "../structure/levels";
import { nestLoops, pairPivots } from "../structure/loops";
import { byPrecedence } from "./edges";
import { type CompileContext, Expansion } from "./flatten";
import { checkWire, declarePorts } from "./ports";
import { findRaces, type Race } from "./races";

const MAX_PARTS = 1_000_000;

export interface Compilation {
  /** Absent if there are problems. */
  graph?: CompiledGraph;
  problems: Problem[];
  /** These keep a run from starting, unless its inputs have the field. A run that has begun goes on. */
  races: Race[];
  /** As far as they could be made out. */
  nodes: CompiledGraph["nodes"];
}

/** Checks a graph, reporting every problem at once, and makes its plan. */
export function compile(
  graph: unknown,
  types: ReadonlyMap<string, NodeType>,
  offer: Offer = {},
  depth = 0,
  countParts = budget(),
): Compilation {
  const problems = new Problems();
  const flat: CompileContext = {
    types,
    offer,
    problems,
    countParts,
    nodes: new Map(),
    containers: new Map(),
    subgraphs: [],
  };
  let compiled: CompiledGraph | undefined;
  const races: Race[] = [];
  try {
    compiled = planOf(graph, flat);
    if (compiled && problems.list.length === 0) races.push(...findRaces(compiled));
    for (const { nodeId, graph: subgraph, depth: below } of flat.subgraphs) {
      if (depth + below > MAX_NESTING)
        problems.add(`Node "${nodeId}" is nested more than ${MAX_NESTING} deep, which is the limit.`, {
          nodeId,
        });
      else {
        // Where the last subgraph used the budget up, this ends the search.
        countParts(1);
        const inner = compile(subgraph, types, offer, depth + below, countParts);
        for (const { message, code } of inner.problems)
          problems.add(`In "${nodeId}": ${message}`, { nodeId }, code);
        // A map hands the values on its wires to each item as inputs.
        const wired = flat.nodes.get(nodeId)?.incoming.map(({ targetHandle }) => targetHandle);
        for (const { field, problem } of inner.races.filter((race) => !wired?.includes(race.field)))
          races.push({
            field,
            problem: { code: problem.code, message: `In "${nodeId}": ${problem.message}`, nodeId },
          });
      }
    }
  } catch (error) {
    problems.list.unshift({
      code: "GRAPH_INVALID",
      message: `The graph cannot be loaded. ${messageOf(error)}`,
    });
  }
  return {
    graph: problems.list.length === 0 ? compiled : undefined,
    problems: problems.list,
    races,
    nodes: flat.nodes,
  };
}

/** All that keeps a graph from starting with these inputs. */
export function problemsOf({ problems, races }: Compilation, inputs: object = {}): Problem[] {
  return [
    ...problems,
    ...races.filter(({ field }) => !Object.hasOwn(inputs, field)).map(({ problem }) => problem),
  ];
}

/** Composites multiply wires and grants, so a small file can come to a very large graph. */
function budget(): CountParts {
  let spent = 0;
  return (parts) => {
    spent += parts;
    if (spent > MAX_PARTS) throw new RangeError(`It expands to over ${MAX_PARTS} parts, which is the limit.`);
  };
}

function planOf(given: unknown, flat: CompileContext): CompiledGraph | undefined {
  const { problems, nodes, containers } = flat;
  const graph = readHead(given, "The graph", problems);
  if (!graph) return undefined;
  new Expansion(flat, graph);
  for (const node of nodes.values()) declarePorts(node);
  const loops = pairPivots(nodes, problems);
  for (const node of nodes.values()) {
    for (const link of node.outgoing) if (link.kind === "wire") checkWire(link, problems);
    node.routes = node.outgoing.filter(({ edge }) => edge).sort(byPrecedence);
  }
  const before = problems.list.length;
  const nested = nestLoops([...nodes.values()], loops, graph.step_budget ?? undefined, flat);
  if (problems.list.length > before) return undefined;

  const root = buildLevels([...nodes.values()], nested, problems);
  const working = root.vertices.filter(({ node }) => node.type !== NOTE);
  if (
    problems.list.length === 0 &&
    working.length > 0 &&
    !working.some(({ starts, node }) => starts || node.isEntry)
  ) {
    problems.add(
      'No node can start: each waits for an edge or a required input. Name the first as the graph\'s "entry".',
    );
  }
  return { definition: graph, nodes, root, containers };
}
