// Which nodes lie in a loop's body.
import TinyQueue from "tinyqueue";
import type { CompiledNode, Composite, CountParts, Link, Loop } from "../compiled-graph";
import { GRAPH_IN, GRAPH_OUT, ITER_IN, ITER_OUT, NOTE } from "../format/structural";
import { components, postorder, reach } from "./search";

/** A node, or the start of a composite, which stands between its inputs and what starts by itself inside. */
interface Point {
  node?: CompiledNode;
  /** Those that its routes lead to come first. */
  next: Point[];
  previous: Point[];
  /** The other pivot of its loop. */
  partner?: Point;
  /** Its place in an order that only the links which close a cycle go against, and the longest way to it there. */
  index: number;
  depth: number;
}

/** Loops that nest or overlap search the same links again, so each link followed costs this much of a part. */
const STEP = 0.5;

const isRoute = ({ kind }: Link): boolean => kind === "route";

/** How many of the composites around `a` are around `b` too. */
export function sharedDepth(a: CompiledNode, b?: CompiledNode): number {
  const differs = a.path.findIndex((composite, depth) => b?.path[depth] !== composite);
  return differs < 0 ? a.path.length : differs;
}

/** For each loop: the pivots, and all that hangs on the `iterIn` without also waiting for the loop's end. */
export function bodiesOf(
  nodes: CompiledNode[],
  loops: Loop[],
  countParts: CountParts,
): { loop: Loop; body: Set<CompiledNode> }[] {
  if (loops.length === 0) return [];
  const points = pointsOf(nodes, loops);
  rank([...points.values()]);
  return loops.map((loop) => ({ loop, body: bodyOf(loop, points.get(loop.iterIn) as Point, countParts) }));
}

function pointsOf(nodes: CompiledNode[], loops: Loop[]): Map<CompiledNode | Composite, Point> {
  const points = new Map<CompiledNode | Composite, Point>();
  const add = (key: CompiledNode | Composite, node?: CompiledNode): Point => {
    const point = { node, next: [], previous: [], index: 0, depth: 0 };
    points.set(key, point);
    return point;
  };
  const at = (key: CompiledNode | Composite): Point => points.get(key) ?? add(key);
  const join = (from: CompiledNode | Composite, to: CompiledNode | Composite): void => {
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
      if (outer && !points.has(inner)) join(outer, inner);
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
  return points;
}

function rank(points: Point[]): void {
  const groups = components(
    points,
    ({ next }) => next,
    ({ previous }) => previous,
  );
  const order = groups.flatMap((group) => (group.length > 1 ? unrolled(group) : group));
  for (const [index, point] of order.entries()) point.index = index;
  for (const { index, depth, next } of order)
    for (const target of next) if (target.index > index) target.depth = Math.max(target.depth, depth + 1);
}

/** A cycle from where it is entered. Other wires come last, since one may be a value held for a loop's body. */
function unrolled(group: Point[]): Point[] {
  const inside = new Set(group);
  const nodes = new Set(group.map(({ node }) => node));
  const isEntered = ({ previous }: Point): boolean => previous.some((other) => !inside.has(other));
  const first =
    group.find(({ node }) => node?.isEntry) ??
    group.find(({ node }) => node?.incoming.some((link) => isRoute(link) && !nodes.has(link.source))) ??
    group.find((point) => point.node?.type === ITER_IN && isEntered(point)) ??
    group.find(({ node }) => !node) ??
    group.find(isEntered) ??
    (group[0] as Point);
  return postorder([first], ({ next }) => next.filter((other) => inside.has(other))).reverse();
}

/** Sweeps on from the `iterIn`, nearest first, and only as far as anything may still be in the body. */
function bodyOf({ iterIn, iterOut }: Loop, start: Point, countParts: CountParts): Set<CompiledNode> {
  const feeders = feedersOf(start, countParts);
  const [body, undecided, seen] = [new Set<Point>(), new Set([start]), new Set([start])];
  const queue = new TinyQueue([start], (a, b) => a.depth - b.depth);
  // A graphOut of the loop's own graph, or of one around it, latches.
  const isExit = ({ node, partner }: Point): boolean =>
    node?.type === ITER_OUT
      ? node === iterOut || !partner || !body.has(partner)
      : node?.type === GRAPH_OUT && sharedDepth(node, iterIn) === node.path.length;
  while (undecided.size > 0) {
    const point = queue.pop() as Point;
    const isInside = undecided.delete(point) && !isExit(point);
    if (isInside) body.add(point);
    countParts(STEP * point.next.length);
    for (const target of point.next) {
      // What comes round a cycle belongs to the next lap, and says nothing of this one.
      if (target.index <= (isInside ? start : point).index) continue;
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
function feedersOf(start: Point, countParts: CountParts): Set<Point> {
  const isPlain = ({ index, node, partner }: Point): boolean =>
    index > start.index && !partner && !node?.incoming.some(isRoute);
  return reach([start.partner as Point], ({ previous }) => {
    countParts(STEP * previous.length);
    return previous.filter(isPlain);
  });
}
