import type { CyclicRegion, Level, Vertex } from "../compiled-graph";
import { reach } from "./search";

/** These vertices, and all that wait for them directly or through others. */
export function downstreamOf(vertices: Vertex[]): Set<Vertex> {
  return reach(vertices, ({ successors }) => successors);
}

/** Groups each of a level's cycles with all that is downstream of it. Cycles that lead to one vertex share a region. */
export function findCyclicRegions({ vertices, links }: Level): void {
  const inCycles = vertices.filter(({ cycle }) => cycle);
  if (inCycles.length === 0) return;
  const downstream = downstreamOf(inCycles);
  const into = Map.groupBy(links, ({ to }) => to);
  const neighbours = (vertex: Vertex): Vertex[] => [
    ...vertex.successors,
    ...(into.get(vertex) ?? []).map(({ from }) => from).filter((from) => downstream.has(from)),
  ];
  for (const first of inCycles) {
    if (first.region) continue;
    const region: CyclicRegion = { members: reach([first], neighbours) };
    for (const vertex of region.members) vertex.region = region;
  }
}
