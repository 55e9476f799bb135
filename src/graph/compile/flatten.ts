// Checks a graph's nodes, containers and grants, and replaces each composite with the nodes inside it.

import * as v from "valibot";
import type { JsonObject } from "../../base/json";
import type { NodeType } from "../../contracts/node";
import type { CompiledNode } from "../compiled-graph";
import {
  ContainerSchema,
  GrantSchema,
  type GraphNode,
  MAX_NESTING,
  nodeSchema,
} from "../format/graph-schema";
import { readHead } from "../format/import";
import { UNKNOWN } from "../format/structural";
import type { CompileContext } from "./compile-context";
import { Expansion, type Member } from "./expansion";
import { linkEdges } from "./linking";
import { readConfig } from "./node-config";
import { roleOf } from "./roles";
import { stateSpecsOf } from "./state-specs";

/** Of a flat id. Each node repeats the ids of the composites around it, so a long one could fill the memory. */
const MAX_ID_LENGTH = 4000;

const NodeSchema = nodeSchema(v.unknown());

/** Fills in an expansion, and those of the composites inside it. */
export function flatten(expansion: Expansion): Expansion {
  const { graph, context } = expansion;
  context.countParts(graph.nodes.length + (graph.edges?.length ?? 0));
  addContainers(expansion);
  addMembers(expansion);
  linkEdges(expansion);
  addGrants(expansion);
  checkNodeIds(expansion, "workers", graph.workers ?? []);
  checkNodeIds(expansion, "historySpaces", Object.keys(graph.historySpaces ?? {}));
  return expansion;
}

export function reportTooDeep({ problems }: CompileContext, nodeId: string): void {
  problems.add(`Node "${nodeId}" is nested more than ${MAX_NESTING} deep, which is the limit.`, { nodeId });
}

function addMembers(expansion: Expansion): void {
  const { graph, members, prefix, where } = expansion;
  const { problems } = expansion.context;
  for (const [index, given] of graph.nodes.entries()) {
    const nodeId = typeof given?.id === "string" ? prefix + given.id : undefined;
    if (nodeId && nodeId.length > MAX_ID_LENGTH)
      throw new RangeError(`The id "${nodeId.slice(0, 40)}…" has over ${MAX_ID_LENGTH} characters.`);
    const what = nodeId ? `Node "${nodeId}"` : `Node ${index + 1}${where}`;
    const fits = problems.read(NodeSchema, given, what, { nodeId });
    if (!nodeId) continue;
    if (members.has(given.id))
      problems.add(`Two nodes have the id "${nodeId}". Give one another.`, { nodeId });
    else members.set(given.id, fits && memberOf(expansion, nodeId, given));
  }
}

function memberOf(outer: Expansion, nodeId: string, given: GraphNode): Member | undefined {
  const { context, path } = outer;
  const isWorker = outer.isWorker || outer.workers.has(given.id);
  if (!given.subgraph) return nodeOf(outer, nodeId, given, isWorker);
  if (path.length >= MAX_NESTING) {
    reportTooDeep(context, nodeId);
    return undefined;
  }
  if (given.type === "map") {
    context.subgraphs.push({ nodeId, graph: given.subgraph, depth: path.length + 1 });
    return nodeOf(outer, nodeId, given, isWorker);
  }
  const graph = readHead(given.subgraph, `The subgraph of "${nodeId}"`, context.problems);
  if (!graph) return undefined;
  const composite = { id: nodeId, stepBudget: graph.step_budget ?? undefined };
  return flatten(new Expansion(context, graph, [...path, composite], outer, isWorker));
}

function nodeOf(expansion: Expansion, nodeId: string, given: GraphNode, isWorker: boolean): CompiledNode {
  const { types, problems } = expansion.context;
  const type = types.get(given.type);
  if (!type) {
    const hint = problems.suggest(given.type, types.keys()) || " Add it to nodeTypes.";
    const message = `Node "${nodeId}" has the unknown type "${given.type}".${hint}`;
    problems.add(message, { nodeId }, "NODE_LOAD_FAILED");
  }
  const config = type && configOf(expansion.context, nodeId, type, given);
  const node = expansion.addNode(nodeId, type && config ? type : UNKNOWN, config, given.label ?? "");
  node.loc = given.loc ?? given.id;
  if (type?.isModel) {
    const graphs = expansion.lineage.map(({ graph }) => graph);
    node.role = roleOf(given.id, graphs, isWorker);
  }
  node.awaitsToken = Boolean(type?.isModel && expansion.graph.entry);
  return node;
}

/** A node's config as its type's schema reads it, or nothing if it does not fit. */
function configOf(
  { problems, offer }: CompileContext,
  nodeId: string,
  type: NodeType,
  { config, subgraph }: GraphNode,
): JsonObject | undefined {
  const given = (subgraph ? { ...config, subgraph } : (config ?? {})) as JsonObject;
  return readConfig(nodeId, type, given, offer, problems);
}

function addContainers(expansion: Expansion): void {
  const { problems, containers } = expansion.context;
  for (const [index, given] of (expansion.graph.containers ?? []).entries()) {
    if (!problems.read(ContainerSchema, given, `Container ${index + 1}${expansion.where}`)) continue;
    const id = expansion.prefix + given.id;
    if (containers.has(id)) problems.add(`Two containers have the id "${id}". Give one another.`);
    const specs = stateSpecsOf(given, (fault) => problems.add(`Container "${id}": ${fault}`));
    containers.set(id, specs);
    expansion.containers.set(given.id, id);
  }
}

/** A grant names a container of its own graph or of one around it. A grant to a composite is for all its nodes. */
function addGrants({ context, graph, members, prefix, lineage, where }: Expansion): void {
  const { problems, nodes } = context;
  const visible = lineage.map(({ containers }) => containers);
  for (const [index, grant] of (graph.access_grants ?? []).entries()) {
    if (!problems.read(GrantSchema, grant, `Grant ${index + 1}${where}`)) continue;
    const name = grant.container_id;
    const nodeId = prefix + grant.node_id;
    const member = members.get(grant.node_id) ?? nodes.get(nodeId);
    if (!member) continue;
    const id = visible.find((containers) => containers.has(name))?.get(name);
    if (id) {
      const users = member instanceof Expansion ? member.nodes : [member];
      context.countParts(users.length);
      for (const node of users) node.containers.set(name, id);
    } else {
      const known = visible.values().flatMap((containers) => containers.keys());
      const hint = problems.suggest(name, known);
      problems.add(`Node "${nodeId}" has a grant for the unknown container "${name}".${hint}`, { nodeId });
    }
  }
}

function checkNodeIds(
  { context: { problems }, members, where }: Expansion,
  field: string,
  ids: string[],
): void {
  for (const id of ids.filter((id) => !members.has(id)))
    problems.add(`"${field}"${where} names the unknown node "${id}".${problems.suggest(id, members.keys())}`);
}
