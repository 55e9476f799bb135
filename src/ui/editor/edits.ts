// Changes to one level of a graph. Each gives a new graph, and keeps the fields that it does not know.

import {
  flatIds,
  type Graph,
  type GraphEdge,
  type GraphNode,
  idOfEdge,
  kindOfEdge,
  modelOptions,
  nameOfEdge,
} from "../../index";
import { type End, isPivot, NEW_PORT, TOKEN } from "../canvas/cards";

export type Keys = ReadonlySet<string>;

/** `wanted`, or if that is taken, the same with the next free number: "code", "code2", "code3". */
export function freeName(wanted: string, taken: Keys): string {
  const stem = wanted.replace(/\d+$/, "");
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${stem}${count}`;
  return name;
}

export const idsOf = ({ nodes }: Graph): Set<string> => new Set(nodes.map(({ id }) => id));

export function withNodes(
  graph: Graph,
  change: (node: GraphNode) => Partial<GraphNode> | false | undefined,
): Graph {
  return { ...graph, nodes: graph.nodes.map((node) => ({ ...node, ...change(node) })) };
}

export function withEdge(graph: Graph, id: string, change: Partial<GraphEdge>): Graph {
  return {
    ...graph,
    edges: graph.edges?.map((edge, index) => (idOfEdge(edge, index) === id ? { ...edge, ...change } : edge)),
  };
}

/**
 * Rewrites the fields in which a graph names its nodes, such as `entry`. `to` gives each node's new id, or nothing to drop it.
 * A grant may also name a node inside a composite.
 */
function mentions(graph: Graph, to: (id: string) => string | undefined): Partial<Graph> {
  const { entry, workers, access_grants, historySpaces } = graph;
  const ids = idsOf(graph);
  const deepTo = (name: string): string | undefined => {
    const outer = flatIds.ownerOf(name, ids);
    return outer === undefined ? to(name) : to(outer)?.concat(name.slice(outer.length));
  };
  return {
    entry: entry && to(entry),
    workers: workers?.flatMap((id) => to(id) ?? []),
    historySpaces:
      historySpaces &&
      Object.fromEntries(
        Object.entries(historySpaces).flatMap(([id, space]) => (to(id) ? [[to(id), space]] : [])),
      ),
    access_grants: access_grants?.flatMap((grant) => {
      const node_id = typeof grant?.node_id === "string" && deepTo(grant.node_id);
      return node_id ? { ...grant, node_id } : [];
    }),
  };
}

/** Gives nodes other ids, wherever the graph names them. */
export function renamed(graph: Graph, names: ReadonlyMap<string, string>): Graph {
  const to = (id: string): string => names.get(id) ?? id;
  const edges = graph.edges?.map((edge) => ({
    ...edge,
    // A name that comes from a `loc` depends on the source's id.
    ...(edge.loc && {
      name: nameOfEdge(
        edge,
        graph.nodes.find(({ id }) => id === edge.source),
      ),
    }),
    source: to(edge.source),
    target: to(edge.target),
  }));
  const { nodes } = withNodes(graph, (node) => ({
    id: to(node.id),
    ...(isPivot(node) && { config: { ...node.config, pairedWith: to(node.config?.pairedWith as string) } }),
  }));
  return { ...graph, nodes, edges, ...mentions(graph, to) };
}

/** Only these nodes, with the edges among them and what the graph says of them. */
export function restricted(graph: Graph, ids: Keys): Graph {
  return {
    ...mentions(graph, (id) => (ids.has(id) ? id : undefined)),
    nodes: graph.nodes.filter(({ id }) => ids.has(id)),
    edges: graph.edges?.filter(({ source, target }) => ids.has(source) && ids.has(target)),
  };
}

/** The nodes in a selection, with the other half of any loop's pair. */
export function nodesIn({ nodes }: Graph, selection: Keys): Set<string> {
  const isIn = (node: GraphNode): boolean =>
    selection.has(`node:${node.id}`) || (isPivot(node) && selection.has(`node:${node.config?.pairedWith}`));
  return new Set(nodes.filter(isIn).map(({ id }) => id));
}

export function without(graph: Graph, selection: Keys): Graph {
  const edges = graph.edges?.filter((edge, index) => !selection.has(`edge:${idOfEdge(edge, index)}`));
  return { ...graph, ...restricted({ ...graph, edges }, idsOf(graph).difference(nodesIn(graph, selection))) };
}

/** Adds another graph's nodes, with their top left corner at a point. Also tells the ids that they got. */
export function merged(
  graph: Graph,
  other: Graph,
  at: { x: number; y: number },
): [Graph, Map<string, string>] {
  const taken = idsOf(graph);
  const names = new Map<string, string>();
  for (const { id } of other.nodes) {
    const name = freeName(id, taken);
    names.set(id, name);
    taken.add(name);
  }
  const left = Math.min(...other.nodes.map(({ position }) => position?.x ?? 0));
  const top = Math.min(...other.nodes.map(({ position }) => position?.y ?? 0));
  const added = withNodes(renamed(other, names), ({ position }) => ({
    position: { x: (position?.x ?? 0) - left + at.x, y: (position?.y ?? 0) - top + at.y },
  }));
  const joined = <Item>(own?: Item[] | null, more?: Item[] | null): Item[] | undefined =>
    own || more ? [...(own ?? []), ...(more ?? [])] : undefined;
  const containers = added.containers?.filter((one) => !graph.containers?.some((own) => own?.id === one?.id));
  const whole = {
    ...graph,
    entry: graph.entry ?? added.entry,
    nodes: [...graph.nodes, ...added.nodes],
    edges: joined(
      graph.edges,
      added.edges?.map(({ id: _, ...edge }) => edge),
    ),
    workers: joined(graph.workers, added.workers),
    containers: joined(graph.containers, containers),
    access_grants: joined(graph.access_grants, added.access_grants),
    historySpaces: added.historySpaces
      ? { ...graph.historySpaces, ...added.historySpaces }
      : graph.historySpaces,
  };
  return [whole, names];
}

/** A new edge. A port that is yet to be named takes the name of the other end. */
export function connected(graph: Graph, from: End, to: End): Graph {
  const edges = graph.edges ?? [];
  const target = graph.nodes.find(({ id }) => id === to.node) as GraphNode;
  const ends = { source: from.node, target: to.node };
  if (from.port === TOKEN || to.port === TOKEN)
    return { ...graph, edges: [...edges, { ...ends, name: target.type === "note" ? "reference" : "next" }] };

  const sourceHandle = from.port || to.port || "value";
  const wired = new Set(edges.flatMap((edge) => (edge.target === to.node && edge.targetHandle) || []));
  const wire = (targetHandle: string, into = graph): Graph => ({
    ...into,
    edges: [...edges, { ...ends, sourceHandle, targetHandle }],
  });
  if (to.port !== NEW_PORT) {
    const isThere = edges.some(
      (edge) =>
        edge.source === from.node &&
        edge.target === to.node &&
        edge.sourceHandle === sourceHandle &&
        edge.targetHandle === to.port,
    );
    return isThere ? graph : wire(to.port);
  }
  if (!isPivot(target)) return wire(freeName(sourceHandle, wired));

  const [field, prefix] = target.type === "iterIn" ? ["initPorts", "init_"] : ["ports", ""];
  const slots = [target.config?.[field] ?? []].flat() as { name: string }[];
  const name = freeName(sourceHandle, new Set(slots.map((slot) => slot?.name)));
  const config = { ...target.config, [field]: [...slots, { name, persist: true }] };
  return wire(
    prefix + name,
    withNodes(graph, (node) => node === target && { config }),
  );
}

/** An edge that gains a condition is tried before a plain `next`, which stays the fall-through. */
export function withCondition(graph: Graph, id: string, condition: unknown): Graph {
  const edges = graph.edges ?? [];
  const edge = edges.find((one, index) => idOfEdge(one, index) === id);
  if (edge?.name !== "next" || condition === undefined) return withEdge(graph, id, { condition });
  const routes = edges.filter((one) => one.source === edge.source && kindOfEdge(one) === "route");
  return withEdge(graph, id, {
    condition,
    name: freeName("next.1", new Set(routes.map(({ name }) => name ?? ""))),
  });
}

/** Puts code in the place of a node of an unknown type, with the same outputs. What it was stays on record. */
export function standIn({ id, type, label, config }: GraphNode, outputs: string[]): Partial<GraphNode> {
  const fields = outputs.map((name) => `  ${JSON.stringify(name)}: null,\n`).join("");
  return {
    type: "code",
    label: label || id,
    config: { code: `return {\n${fields}};` },
    stands_for: { type, config },
  };
}

/** Has every node that names one model, at any depth, name another. */
export function withModel(graph: Graph, from: string, to: string | undefined): Graph {
  const names = ["model", modelOptions.fields.model.alias];
  return withNodes(graph, ({ config, subgraph }) => {
    const name = names.find((one) => config?.[one] === from);
    return {
      ...(name && { config: { ...config, [name]: to } }),
      ...(subgraph && { subgraph: withModel(subgraph, from, to) }),
    };
  });
}
