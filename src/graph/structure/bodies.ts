// Which nodes lie in a loop's body.
import TinyQueue from "tinyqueue";
import { GRAPH_IN, GRAPH_OUT, ITER_IN, ITER_OUT, NOTE } from "../format/structural";
import type { Composite, Link, Loop, PlanNode, Spend } from "../plan";
import { components, postorder, reach } from "./search";

/** A node, or the start of a composite, which stands between its inputs and what starts by itself inside. */
interface Spot {
  node?: PlanNode;
  /** Those that its routes lead to come first. */
  next: Spot[];
  previous: Spot[];
  /** The other pivot of its loop. */
  partner?: Spot;
  /** Its place in an order that only the links which close a cycle go against, and the longest way to it there. */
  index: number;
  depth: number;
}

/** Loops that nest or overlap search the same links again, so each link followed costs this much of a part. */
const STEP = 0.5;

const isRoute = ({ kind }: Link): boolean => kind === "route";

/** How many of the composites around `a` are around `b` too. */
export function sharedDepth(a: PlanNode, b?: PlanNode): number {
  const differs = a.path.findIndex((composite, depth) => b?.path[depth] !== composite);
  return differs < 0 ? a.path.length : differs;
}

/** For each loop: the pivots, and all that hangs on the `iterIn` without also waiting for the loop's end. */
export function bodiesOf(
  nodes: PlanNode[],
  loops: Loop[],
  spend: Spend,
): { loop: Loop; body: Set<PlanNode> }[] {
  if (loops.length === 0) return [];
  const spots = spotsOf(nodes, loops);
  rank([...spots.values()]);
  return loops.map((loop) => ({ loop, body: bodyOf(loop, spots.get(loop.iterIn) as Spot, spend) }));
}

function spotsOf(nodes: PlanNode[], loops: Loop[]): Map<PlanNode | Composite, Spot> {
  const spots = new Map<PlanNode | Composite, Spot>();
  const add = (key: PlanNode | Composite, node?: PlanNode): Spot => {
    const spot = { node, next: [], previous: [], index: 0, depth: 0 };
    spots.set(key, spot);
    return spot;
  };
  const at = (key: PlanNode | Composite): Spot => spots.get(key) ?? add(key);
  const join = (from: PlanNode | Composite, to: PlanNode | Composite): void => {
    at(from).next.push(at(to));
    at(to).previous.push(at(from));
  };
  for (const node of nodes) add(node, node);
  for (const node of nodes) {
    const { path, type, outgoing, incoming } = node;
    for (const link of outgoing.toSorted((a, b) => Number(isRoute(b)) - Number(isRoute(a))))
      join(node, link.target);
    for (const [depth, inner] of path.entries()) {
      const outer = path[depth - 1];
      if (outer && !spots.has(inner)) join(outer, inner);
    }
    const composite = path.at(-1);
    if (!composite || type === NOTE) continue;
    if (type === GRAPH_IN) join(node, composite);
    else if (node.isEntry || (incoming.length === 0 && !node.awaitsToken)) join(composite, node);
  }
  for (const { iterIn, iterOut } of loops) {
    join(iterIn, iterOut);
    [at(iterIn).partner, at(iterOut).partner] = [at(iterOut), at(iterIn)];
  }
  return spots;
}

function rank(spots: Spot[]): void {
  const groups = components(
    spots,
    ({ next }) => next,
    ({ previous }) => previous,
  );
  const order = groups.flatMap((group) => (group.length > 1 ? unrolled(group) : group));
  for (const [index, spot] of order.entries()) spot.index = index;
  for (const { index, depth, next } of order)
    for (const target of next) if (target.index > index) target.depth = Math.max(target.depth, depth + 1);
}

/** A cycle from where it is entered. Other wires come last, since one may be a value held for a loop's body. */
function unrolled(group: Spot[]): Spot[] {
  const inside = new Set(group);
  const nodes = new Set(group.map(({ node }) => node));
  const isEntered = ({ previous }: Spot): boolean => previous.some((other) => !inside.has(other));
  const first =
    group.find(({ node }) => node?.isEntry) ??
    group.find(({ node }) => node?.incoming.some((link) => isRoute(link) && !nodes.has(link.source))) ??
    group.find((spot) => spot.node?.type === ITER_IN && isEntered(spot)) ??
    group.find(({ node }) => !node) ??
    group.find(isEntered) ??
    (group[0] as Spot);
  return postorder([first], ({ next }) => next.filter((other) => inside.has(other))).reverse();
}

/** Sweeps on from the `iterIn`, nearest first, and only as far as anything may still be in the body. */
function bodyOf({ iterIn, iterOut }: Loop, start: Spot, spend: Spend): Set<PlanNode> {
  const feeders = feedersOf(start, spend);
  const [body, undecided, seen] = [new Set<Spot>(), new Set([start]), new Set([start])];
  const queue = new TinyQueue([start], (a, b) => a.depth - b.depth);
  // A graphOut of the loop's own graph, or of one around it, latches.
  const isExit = ({ node, partner }: Spot): boolean =>
    node?.type === ITER_OUT
      ? node === iterOut || !partner || !body.has(partner)
      : node?.type === GRAPH_OUT && sharedDepth(node, iterIn) === node.path.length;
  while (undecided.size > 0) {
    const spot = queue.pop() as Spot;
    const isInside = undecided.delete(spot) && !isExit(spot);
    if (isInside) body.add(spot);
    spend(STEP * spot.next.length);
    for (const target of spot.next) {
      // What comes round a cycle belongs to the next lap, and says nothing of this one.
      if (target.index <= (isInside ? start : spot).index) continue;
      if (!isInside && feeders.has(target)) continue;
      if (!isInside) undecided.delete(target);
      if (seen.has(target)) continue;
      seen.add(target);
      queue.push(target);
      if (isInside && (target.node?.type === ITER_OUT || !isExit(target))) undecided.add(target);
    }
  }
  return new Set([...body].flatMap(({ node }) => node ?? [])).add(iterOut);
}

/** What the loop's end waits for by wires alone, and so cannot itself wait for that end. */
function feedersOf(start: Spot, spend: Spend): Set<Spot> {
  const isPlain = ({ index, node, partner }: Spot): boolean =>
    index > start.index && !partner && !node?.incoming.some(isRoute);
  return reach([start.partner as Spot], ({ previous }) => {
    spend(STEP * previous.length);
    return previous.filter(isPlain);
  });
}
