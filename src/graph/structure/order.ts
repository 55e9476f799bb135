import { quoted } from "../../base/wording";
import { type Level, type Link, newLink, type Vertex } from "../compiled-graph";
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

/** Sorts a level's vertices, finds its cycles, and works out which vertex waits for which. */
export function orderLevel(level: Level, problems: Problems): void {
  level.vertices = inOrder(level, problems);
  for (const [index, vertex] of level.vertices.entries()) vertex.index = index;
  lineUpContainerUsers(level);
  for (const [index, link] of level.links.entries()) {
    const { from, to } = link;
    link.index = index;
    link.closesCycle = to.index <= from.index;
    if (link.closesCycle) continue;
    from.successors.push(to);
    (from.cycle && from.cycle !== to.cycle ? from.cycle : from).feeds.push(link);
  }
}

/** A topological order, with each cycle kept together. Where there is a choice, the place in `nodes` decides. */
function inOrder(level: Level, problems: Problems): Vertex[] {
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
  return sorted(groups, next, (group) => placeOf(group[0] as Vertex)).flat();
}

/** Has each user of a container wait for the one before it, so that their order does not depend on timing. */
function lineUpContainerUsers({ vertices, links }: Level): void {
  const lastUser = new Map<string, Vertex>();
  for (const to of vertices) {
    for (const container of to.containers) {
      const from = lastUser.get(container);
      if (from) links.push({ ...newLink("order", from.node, to.node), from, to });
      lastUser.set(container, to);
    }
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

/** Every way round a cycle must pass a vertex that needs a token. Only tokens are counted against `maxHops`. */
function checkDriven(group: Vertex[], inside: Link[], problems: Problems): void {
  const driven = new Set(inside.filter(({ kind }) => kind === "route").map(({ to }) => to));
  // These links let their target fire with no token. A wire from a loop's end back into its own body counts among
  // them even if the loop needs one, since a loop can never take its own final values.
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
