import type { CyclicRegion, Level, Vertex } from "../compiled-graph";
import { reach } from "./search";

/** Groups each of a level's cycles with all that follows it. Cycles that lead to the same vertex share a region. */
export function findCyclicRegions({ vertices, links }: Level): void {
  const inCycles = vertices.filter(({ cycle }) => cycle);
  if (inCycles.length === 0) return;
  const following = reach(inCycles, ({ onward }) => onward);
  const into = Map.groupBy(links, ({ to }) => to);
  const neighbours = (vertex: Vertex): Vertex[] => [
    ...vertex.onward,
    ...(into.get(vertex) ?? []).map(({ from }) => from).filter((from) => following.has(from)),
  ];
  for (const first of inCycles) {
    if (first.region) continue;
    const region: CyclicRegion = { members: reach([first], neighbours) };
    for (const vertex of region.members) vertex.region = region;
  }
}

/** The lap that is under way in a region. The next begins only once all of it has settled. */
export interface Lap {
  /** The region's firings that have not ended, and the links into it that may still deliver. */
  open: number;
  /** What has come along the links that close its cycles. */
  held: { from: Vertex; deliver(): void }[];
}
