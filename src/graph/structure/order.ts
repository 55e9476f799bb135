import { quoted } from "../../base/wording";
import type { Level, Link, Vertex } from "../compiled-graph";
import type { Problems } from "../format/problems";
import { components, postorder, sorted } from "./search";

/** The links of a level, by either end. */
class Links {
  readonly #out: Map<Vertex, Link[]>;
  readonly #in: Map<Vertex, Link[]>;

  constructor(links: Link[]) {
    this.#out = Map.groupBy(links, ({ from }) => from);
    this.#in = Map.groupBy(links, ({ to }) => to);
  }

  from = (vertex: Vertex): Link[] => this.#out.get(vertex) ?? [];
  into = (vertex: Vertex): Link[] => this.#in.get(vertex) ?? [];

  components(vertices: Vertex[]): Vertex[][] {
    return components(
      vertices,
      (vertex) => this.from(vertex).map(({ to }) => to),
      (vertex) => this.into(vertex).map(({ from }) => from),
    );
  }

  isCycle([first, second]: Vertex[]): boolean {
    return second !== undefined || (first !== undefined && this.from(first).some(({ to }) => to === first));
  }
}

const placeOf = ({ node }: Vertex): number => node.index;

/** Sorts a level, finds its cycles and the links that close them, and lines up the users of each container. */
export function orderLevel(level: Level, problems: Problems): void {
  const links = new Links(level.links);
  const groups = links
    .components(level.vertices)
    .map((group) => (links.isCycle(group) ? orderCycle(group, links, problems) : group));
  const groupOf = new Map(groups.flatMap((group) => group.map((vertex) => [vertex, group] as const)));
  const next = (group: Vertex[]): Vertex[][] =>
    group
      .flatMap(links.from)
      .map(({ to }) => groupOf.get(to) ?? group)
      .filter((other) => other !== group);
  level.vertices = sorted(groups, next, (group) => placeOf(group[0] as Vertex)).flat();

  const lastUser = new Map<string, Vertex>();
  for (const [index, to] of level.vertices.entries()) {
    to.index = index;
    for (const container of to.containers) {
      const from = lastUser.get(container);
      if (from)
        level.links.push({
          kind: "order",
          id: "",
          source: from.node,
          target: to.node,
          sourceHandle: "",
          targetHandle: "",
          index: 0,
          from,
          to,
        });
      lastUser.set(container, to);
    }
  }
  for (const [index, link] of level.links.entries()) {
    const { from, to } = link;
    link.index = index;
    link.closesCycle = to.index <= from.index;
    if (link.closesCycle) continue;
    from.onward.push(to);
    (from.cycle && from.cycle !== to.cycle ? from.cycle : from).feeds.push(link);
  }
}

/** A cycle's vertices in the order that a token meets them, from where it enters. */
function orderCycle(group: Vertex[], links: Links, problems: Problems): Vertex[] {
  const cycle = { members: group, feeds: [] };
  for (const vertex of group) vertex.cycle = cycle;
  const isInside = ({ from, to }: Link): boolean => from.cycle === cycle && to.cycle === cycle;
  checkDriven(group, group.flatMap(links.from).filter(isInside), problems);

  const members = group.toSorted((a, b) => placeOf(a) - placeOf(b));
  const enteredBy = (kind: Link["kind"]) =>
    members.find((vertex) => links.into(vertex).some((link) => link.kind === kind && !isInside(link)));
  const first =
    members.find(({ node }) => node.isEntry) ??
    enteredBy("route") ??
    enteredBy("wire") ??
    (members[0] as Vertex);
  const routesFirst = (a: Link, b: Link): number => Number(b.kind === "route") - Number(a.kind === "route");
  return postorder([first], (vertex) =>
    links
      .from(vertex)
      .filter(isInside)
      .sort(routesFirst)
      .map(({ to }) => to),
  ).reverse();
}

/** Every way round a cycle must need a token somewhere, or nothing would bound it. */
function checkDriven(group: Vertex[], inside: Link[], problems: Problems): void {
  const driven = new Set(inside.filter(({ kind }) => kind === "route").map(({ to }) => to));
  // A loop cannot take its own final values, token or no token.
  const free = new Links(
    inside.filter(
      ({ kind, from, to, target }) =>
        kind !== "route" && (!driven.has(to) || (from === to && target !== to.node)),
    ),
  );
  for (const members of free.components(group).filter((members) => free.isCycle(members))) {
    const ids = members.toSorted((a, b) => placeOf(a) - placeOf(b)).map(({ node }) => node.id);
    const fix = "Carry the value round with an iterIn and an iterOut, or drive the cycle with routing edges.";
    problems.add(`Wires form a cycle through ${quoted(ids)}. ${fix}`, { nodeId: ids[0] });
  }
}
