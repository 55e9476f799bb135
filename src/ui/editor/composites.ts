// Grouping and ungrouping. Neither changes what a graph does, and where one would, it refuses.
import { flatIds, type Graph, type GraphEdge, type GraphNode, kindOfEdge, NODE_TYPES } from "../../index";
import { portNameOf } from "../canvas/cards";
import { tidied } from "../canvas/layout";
import { freeName, idsOf, type Keys, merged, restricted } from "./edits";

/** What a subgraph may set for the model nodes in it. */
const SETTINGS = [
  "responseMode",
  "outputSchema",
  "maxAgentRounds",
  "llmTimeoutMs",
  "emptyHistorySeed",
  "emptyResponseRecovery",
];

const isModel = (node: GraphNode): boolean =>
  NODE_TYPES.some(({ type, isModel }) => isModel && type === node.type);
const isWire = (edge: GraphEdge): boolean => kindOfEdge(edge) === "wire";
const isPort = ({ type }: GraphNode): boolean => type === "graphIn" || type === "graphOut";

export function grouped(graph: Graph, chosen: Keys): [Graph, id: string] {
  const members = graph.nodes.filter((node) => chosen.has(node.id) && !isPort(node));
  const inside = new Set(members.map(({ id }) => id));
  const crossing = (graph.edges ?? []).filter(
    ({ source, target }) => inside.has(source) !== inside.has(target),
  );
  if (inside.size === 0) throw new Error("Select the nodes to group. Inputs and outputs stay outside.");
  if (!crossing.every(isWire) || inside.has(graph.entry ?? ""))
    throw new Error(
      "A routing or reference edge, or the graph's entry, leads across the selection's border. Select both ends, or neither.",
    );

  if (graph.entry && members.some(isModel))
    throw new Error(
      "In a graph with an entry, model nodes wait for a token. In a composite they would start by themselves.",
    );

  const id = freeName("group", idsOf(graph));
  const inner = restricted(graph, inside);
  const nodes = [...inner.nodes];
  const edges = [...(inner.edges ?? [])];
  const outerEdges: GraphEdge[] = [];
  const taken = idsOf(inner);
  for (const wires of Map.groupBy(crossing, (edge) =>
    JSON.stringify([edge.source, edge.sourceHandle]),
  ).values()) {
    const { source, sourceHandle, targetHandle } = wires[0] as GraphEdge;
    const leaves = inside.has(source);
    const portName = freeName((leaves ? sourceHandle : targetHandle) ?? "value", taken);
    taken.add(portName);
    nodes.push({ id: portName, type: leaves ? "graphOut" : "graphIn", config: { portName } });
    if (leaves) {
      edges.push({ source, sourceHandle, target: portName, targetHandle: "value" });
      outerEdges.push(...wires.map((wire) => ({ ...wire, source: id, sourceHandle: portName })));
    } else {
      outerEdges.push({ source, sourceHandle, target: id, targetHandle: portName });
      edges.push(...wires.map((wire) => ({ ...wire, source: portName, sourceHandle: "value" })));
    }
  }
  const outer = restricted(graph, idsOf(graph).difference(inside));
  const composite = {
    id,
    type: "composite",
    position: members[0]?.position,
    subgraph: tidied({ ...inner, nodes, edges }),
  };
  return [
    {
      ...graph,
      ...outer,
      nodes: [...outer.nodes, composite],
      edges: [...(outer.edges ?? []), ...outerEdges],
    },
    id,
  ];
}

export function ungrouped(graph: Graph, { id, position, subgraph }: GraphNode): Graph {
  const inner = subgraph as Graph;
  const ports = new Map(inner.nodes.filter(isPort).map((node) => [node.id, portNameOf(node)]));
  const outside = (graph.edges ?? []).filter(({ source, target }) => source === id || target === id);
  const border = (inner.edges ?? []).filter(({ source, target }) => ports.has(source) || ports.has(target));
  if (![...outside, ...border].every(isWire) || graph.entry === id || inner.entry)
    throw new Error(
      "Tokens enter or leave this composite, and would lose their way. Remove its routing edges and entry first.",
    );
  if (inner.containers?.some((one) => graph.containers?.some((own) => own?.id === one?.id)))
    throw new Error("A container in this composite has the id of one outside it. Rename one first.");

  const setting = SETTINGS.find(
    (name) => inner[name] != null && JSON.stringify(inner[name]) !== JSON.stringify(graph[name]),
  );
  if (setting) throw new Error(`This composite sets "${setting}" for its own nodes, which would lose it.`);
  if (graph.entry && inner.nodes.some(isModel))
    throw new Error(
      "In a graph with an entry, this composite's model nodes would wait for a token that never comes.",
    );

  const body = { ...inner, ...restricted(inner, idsOf(inner).difference(ports)) };
  body.nodes = body.nodes.map((node) =>
    node.type === "iterIn" && inner.step_budget
      ? { ...node, config: { ...node.config, step_budget: node.config?.step_budget ?? inner.step_budget } }
      : node,
  );
  const rest = idsOf(graph).difference(new Set([id]));
  const [whole, names] = merged({ ...graph, ...restricted(graph, rest) }, body, position ?? { x: 0, y: 0 });
  const wires = border.flatMap(({ source, sourceHandle, target, targetHandle }) => {
    const starts = ports.has(source)
      ? outside.filter((edge) => edge.target === id && edge.targetHandle === ports.get(source))
      : [{ source: names.get(source) ?? source, sourceHandle }];
    const ends = ports.has(target)
      ? outside.filter((edge) => edge.source === id && edge.sourceHandle === ports.get(target))
      : [{ target: names.get(target) ?? target, targetHandle }];
    return starts.flatMap((from) =>
      ends.map((to) => ({
        source: from.source,
        sourceHandle: from.sourceHandle,
        target: to.target,
        targetHandle: to.targetHandle,
      })),
    );
  });
  // A grant to the composite becomes a grant to each of its nodes.
  const grants = (graph.access_grants ?? []).flatMap((grant) =>
    [...names]
      .filter(([old]) => [id, flatIds.join([id, old])].includes(grant?.node_id))
      .map(([, node_id]) => ({ ...grant, node_id })),
  );
  return tidied({
    ...whole,
    edges: [...(whole.edges ?? []), ...wires],
    ...(grants.length > 0 && { access_grants: [...(whole.access_grants ?? []), ...grants] }),
    ...(graph.workers?.includes(id) && { workers: [...(whole.workers ?? []), ...names.values()] }),
  });
}
