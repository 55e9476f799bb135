import type { NodeType } from "../../contracts/node";
import type { CompiledNode } from "../compiled-graph";
import { EdgeSchema, type GraphEdge } from "../format/graph-schema";
import { GATE, GRAPH_IN, GRAPH_OUT, NOTE } from "../format/structural";
import { conditionFault } from "../routing/routing";
import { connect, idOfEdge, isRouting, routingName } from "./edges";
import type { Expansion, Member } from "./flatten";

const isPart = (member: Member): member is Expansion => "members" in member;

/** Checks the edges of a graph or subgraph, and links the flat nodes that they come down to. */
export function joinEdges(part: Expansion): void {
  const { graph, prefix, members } = part;
  const { problems } = part.flat;
  const find = (name: string, what: string, edgeId?: string): Member | undefined => {
    if (!members.has(name))
      problems.add(`${what} unknown node "${name}".${problems.suggest(name, members.keys())}`, { edgeId });
    return members.get(name);
  };

  const entry =
    graph.entry &&
    find(graph.entry, `The entry of ${prefix ? `"${part.path.at(-1)?.id}"` : "the graph"} is the`);
  if (entry) entranceOf(entry).isEntry = true;

  const ids = new Set<string>();
  const wires: [id: string, edge: GraphEdge, source: Member, target: Member][] = [];
  for (const [index, edge] of (graph.edges ?? []).entries()) {
    const edgeId = prefix + idOfEdge(edge, index);
    if (!problems.read(EdgeSchema, edge, `Edge "${edgeId}"`, { edgeId })) continue;
    if (ids.has(edgeId)) problems.add(`Two edges have the id "${edgeId}". Give one another.`, { edgeId });
    ids.add(edgeId);
    const source = find(edge.source, `Edge "${edgeId}" comes from`, edgeId);
    const target = find(edge.target, `Edge "${edgeId}" points to`, edgeId);
    if (!source || !target) continue;
    const name = routingName(edge, (!isPart(source) && source.loc) || edge.source);
    if (edge.sourceHandle || edge.targetHandle) wires.push([edgeId, edge, source, target]);
    else if (isRouting(name))
      connect("route", exitOf(source), entranceOf(target), { id: edgeId, edge, name });
    else if (name) addReference(source, target);
    else {
      const fix = 'Give it a sourceHandle and a targetHandle, or the name "next".';
      problems.add(`Edge "${edgeId}" is neither a wire nor a route. ${fix}`, { edgeId });
    }
    const fault = edge.condition == null ? undefined : faultOfCondition(edge, name);
    if (fault)
      problems.add(
        `The condition of edge "${edgeId}" cannot work. ${fault}`,
        { edgeId },
        "EDGE_CONDITION_ERROR",
      );
  }
  // Wires come last: those into a composite that takes tokens must go through its gate.
  for (const wire of wires) addWire(part, ...wire);
}

function faultOfCondition({ condition, sourceHandle }: GraphEdge, name: string): string | undefined {
  if (sourceHandle) return "A wire takes no condition. Add a routing edge for it.";
  return isRouting(name) ? conditionFault(condition) : undefined;
}

/** A node that is referred to lends its content. As a model node it then runs only if a token reaches it. */
function addReference(source: Member, target: Member): void {
  if (isPart(source) || isPart(target)) return;
  const content = [target.config.content, target.config.markdown, target.config.text].find(
    (text) => typeof text === "string",
  );
  if (content) {
    source.references ??= [];
    source.references.push({ name: target.label || target.id, content });
  }
  target.awaitsToken ||= target.type.isModel;
}

function addWire(
  { flat: { problems, countParts } }: Expansion,
  id: string,
  edge: GraphEdge,
  source: Member,
  target: Member,
): void {
  const { sourceHandle, targetHandle } = edge;
  if (!sourceHandle || !targetHandle) {
    problems.add(
      `Edge "${id}" needs a ${sourceHandle ? "targetHandle" : "sourceHandle"} too, to be a wire.`,
      { edgeId: id },
    );
    return;
  }
  /** The flat nodes and handles behind a member's handle. */
  function endsOf(member: Member, side: NodeType, handle: string): [CompiledNode, string][] {
    if (!isPart(member)) return [[member, handle]];
    const ports = member.ports(side);
    const ends = ports.get(handle) ?? [];
    if (ends.length === 0) {
      const hint = problems.suggest(handle, ports.keys());
      const fault = `uses "${handle}" of "${member.path.at(-1)?.id}", which has no ${side.type} with that portName`;
      problems.add(`Edge "${id}" ${fault}.${hint}`, { edgeId: id });
    }
    return side === GRAPH_IN && member.entrance
      ? [[member.entrance, handle]]
      : ends.map((end) => [end, "value"]);
  }
  const targets = endsOf(target, GRAPH_IN, targetHandle);
  const sources = endsOf(source, GRAPH_OUT, sourceHandle);
  // The edge itself has been counted.
  countParts((sources.length || 1) * (targets.length || 1) - 1);
  for (const [from, output] of sources) {
    for (const [to, input] of targets)
      connect("wire", from, to, { id, sourceHandle: output, targetHandle: input });
  }
}

/** The node that takes a member's tokens. For a composite that is a gate, which starts all that is inside. */
function entranceOf(member: Member): CompiledNode {
  if (!isPart(member)) return member;
  if (member.entrance) return member.entrance;
  const gate = addGate(member, "");
  for (const port of [...member.ports(GRAPH_IN).values()].flat()) {
    connect("wire", gate, port, { sourceHandle: String(port.config.portName), targetHandle: "value" });
  }
  for (const node of member.all) {
    if (node.isEntry) connect("route", gate, node);
    else if (node.incoming.length === 0 && node.type !== NOTE && !node.awaitsToken)
      connect("trigger", gate, node);
    node.isEntry = false;
  }
  member.entrance = gate;
  return gate;
}

/** The node that a member's tokens leave from. For a composite that is a gate, which waits for all that is inside. */
function exitOf(member: Member): CompiledNode {
  if (!isPart(member)) return member;
  if (member.exit) return member.exit;
  const gate = addGate(member, "__");
  for (const node of member.all) if (node.type !== NOTE) connect("trigger", node, gate);
  for (const port of [...member.ports(GRAPH_OUT).values()].flat()) {
    connect("wire", port, gate, { sourceHandle: "value", targetHandle: String(port.config.portName) });
  }
  member.exit = gate;
  return gate;
}

function addGate(part: Expansion, suffix: string): CompiledNode {
  return (part.outer ?? part).addNode(`${part.path.at(-1)?.id}${suffix}`, GATE);
}
