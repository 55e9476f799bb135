// Checks the edges of a graph or subgraph, and turns them into links between flat nodes.
import type { NodeType } from "../../contracts/node";
import type { CompiledNode } from "../compiled-graph";
import { EdgeSchema, type GraphEdge } from "../format/graph-schema";
import type { Problems } from "../format/problems";
import { GRAPH_IN, GRAPH_OUT } from "../format/structural";
import { conditionFault } from "../routing/conditions";
import type { CompileContext } from "./compile-context";
import { connect, idOfEdge, isRouting, routingName } from "./edges";
import { Expansion, type Member } from "./expansion";
import { entranceOf, exitOf } from "./gates";

interface Wire {
  edgeId: string;
  edge: GraphEdge;
  source: Member;
  target: Member;
}

export function linkEdges({ context, graph, id, prefix, members }: Expansion): void {
  const { problems } = context;
  const find = (name: string, what: string, edgeId?: string): Member | undefined => {
    if (!members.has(name))
      problems.add(`${what} unknown node "${name}".${problems.suggest(name, members.keys())}`, { edgeId });
    return members.get(name);
  };

  const entry = graph.entry && find(graph.entry, `The entry of ${id ? `"${id}"` : "the graph"} is the`);
  if (entry) entranceOf(entry).isEntry = true;

  const ids = new Set<string>();
  const wires: Wire[] = [];
  for (const [index, edge] of (graph.edges ?? []).entries()) {
    const edgeId = prefix + idOfEdge(edge, index);
    if (!problems.read(EdgeSchema, edge, `Edge "${edgeId}"`, { edgeId })) continue;
    if (ids.has(edgeId)) problems.add(`Two edges have the id "${edgeId}". Give one another.`, { edgeId });
    ids.add(edgeId);
    const source = find(edge.source, `Edge "${edgeId}" comes from`, edgeId);
    const target = find(edge.target, `Edge "${edgeId}" points to`, edgeId);
    if (!source || !target) continue;
    const sourceLoc = source instanceof Expansion ? undefined : source.loc;
    const name = routingName(edge, sourceLoc || edge.source);
    if (edge.sourceHandle || edge.targetHandle) wires.push({ edgeId, edge, source, target });
    else if (isRouting(name))
      connect("route", exitOf(source), entranceOf(target), { id: edgeId, edge, name });
    else if (name) addReference(source, target);
    else {
      const fix = 'Give it a sourceHandle and a targetHandle, or the name "next".';
      problems.add(`Edge "${edgeId}" is neither a wire nor a route. ${fix}`, { edgeId });
    }
    const fault = faultOfCondition(edge, name);
    if (fault) {
      const message = `The condition of edge "${edgeId}" cannot work. ${fault}`;
      problems.add(message, { edgeId }, "EDGE_CONDITION_ERROR");
    }
  }
  // Wires come last. One into a composite goes through its entrance, if any routing edge has given it one.
  for (const wire of wires) addWire(context, wire);
}

function faultOfCondition({ condition, sourceHandle }: GraphEdge, name: string): string | undefined {
  if (condition == null) return undefined;
  if (sourceHandle) return "A wire takes no condition. Add a routing edge for it.";
  return isRouting(name) ? conditionFault(condition) : undefined;
}

/** A node that is referred to lends its content. If it is a model node, it then runs only when a token reaches it. */
function addReference(source: Member, target: Member): void {
  if (source instanceof Expansion || target instanceof Expansion) return;
  const { content, markdown, text, prompt } = target.config;
  const lent = [content, markdown, text, prompt].find((value) => typeof value === "string");
  if (lent) {
    source.references ??= [];
    source.references.push({ name: target.label || target.id, content: lent });
  }
  target.awaitsToken ||= target.type.isModel;
}

/** A composite may have several nodes for one port, so one edge can make many links. */
function addWire({ problems, countParts }: CompileContext, { edgeId, edge, source, target }: Wire): void {
  if (!edge.sourceHandle || !edge.targetHandle) {
    const missing = edge.sourceHandle ? "targetHandle" : "sourceHandle";
    problems.add(`Edge "${edgeId}" needs a ${missing} too, to be a wire.`, { edgeId });
    return;
  }
  const targets = endsOf(target, GRAPH_IN, edge.targetHandle, edgeId, problems);
  const sources = endsOf(source, GRAPH_OUT, edge.sourceHandle, edgeId, problems);
  // The edge itself has been counted.
  countParts((sources.length || 1) * (targets.length || 1) - 1);
  for (const [from, sourceHandle] of sources)
    for (const [to, targetHandle] of targets)
      connect("wire", from, to, { id: edgeId, sourceHandle, targetHandle });
}

/** The flat nodes and handles behind a member's handle. For a composite, `side` is the type of its ports' nodes. */
function endsOf(
  member: Member,
  side: NodeType,
  handle: string,
  edgeId: string,
  problems: Problems,
): [node: CompiledNode, handle: string][] {
  if (!(member instanceof Expansion)) return [[member, handle]];
  const ports = member.ports(side);
  const ends = ports.get(handle) ?? [];
  if (ends.length === 0) {
    const fault = `uses "${handle}" of "${member.id}", which has no ${side.type} with that portName`;
    problems.add(`Edge "${edgeId}" ${fault}.${problems.suggest(handle, ports.keys())}`, { edgeId });
  }
  if (side === GRAPH_IN && member.entrance) return [[member.entrance, handle]];
  return ends.map((end) => [end, "value"]);
}
