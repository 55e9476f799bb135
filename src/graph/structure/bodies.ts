// Which nodes lie in a loop's body: all that are downstream of its `iterIn`, and do not also wait for its end.
//
//   iterIn -> work -> iterOut -> report        `work` and `log` are in the body.
//   work -> log,  work -> report               `report` is not, since it waits for the `iterOut`.
//
// A loop may itself lie on a cycle, where everything is downstream of everything. So the nodes are first put in an
// order that cuts each cycle where it is entered, and links that go against that order are left out.
import TinyQueue from "tinyqueue";
import type { CompiledNode, Composite, Link, Loop } from "../compiled-graph";
import { GRAPH_IN, GRAPH_OUT, ITER_IN, ITER_OUT, NOTE } from "../format/structural";
import { components, postorder, reach } from "./search";

/**
 * A node, or the start of a composite. The latter leads from the composite's inputs to the nodes inside that have no
 * incoming edge, so that those fire in each iteration of a loop that feeds the composite.
 */
interface Point {
  node?: CompiledNode;
  /** Those that its routes lead to come first. */
  next: Point[];
  previous: Point[];
  /** For an `iterIn` its `iterOut`, and the other way round. */
  partner?: Point;
  /** Its place in the order. Only a link that closes a cycle leads to a lower one. */
  index: number;
  /** The length of the longest path to it. */
  depth: number;
}

/** Loops that nest or overlap search the same links again, so each link followed counts towards the graph's size. */
const PARTS_PER_LINK = 0.5;

type CountParts = (parts: number) => void;

const isRoute = ({ kind }: Link): boolean => kind === "route";

/** How many of the composites around `a` are around `b` too. */
export function sharedDepth(a: CompiledNode, b?: CompiledNode): number {
  const differs = a.path.findIndex((composite, depth) => b?.path[depth] !== composite);
  return differs < 0 ? a.path.length : differs;
}

/** Each loop's body, with its `iterIn` and `iterOut`. */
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
    at(iterIn).partner = at(iterOut);
    at(iterOut).partner = at(iterIn);
  }
  return points;
}

/** Gives each point its `index` and `depth`. */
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

/**
 * A cycle in order, from where it is entered: by a token for choice, else at a loop or a composite. Any other wire
 * from outside is the last choice, since it may only bring a constant to the middle of a loop's body.
 */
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

/**
 * Visits the points downstream of the `iterIn` by depth, so that each comes after all that lead to it. A point is a
 * candidate once the body leads to it, and is ruled out if a point beyond the loop's end does too. The search ends
 * when no candidate is left, so a long chain of loops is not searched to its end for each of them.
 */
function bodyOf({ iterIn, iterOut }: Loop, start: Point, countParts: CountParts): Set<CompiledNode> {
  const feeders = feedersOf(start, countParts);
  const body = new Set<Point>();
  const candidates = new Set([start]);
  const seen = new Set([start]);
  const queue = new TinyQueue([start], (a, b) => a.depth - b.depth);
  // The body ends at its own iterOut, at that of a loop which did not begin inside it, and at a graphOut of the
  // loop's own graph or of one around it.
  const isExit = ({ node, partner }: Point): boolean =>
    node?.type === ITER_OUT
      ? node === iterOut || !partner || !body.has(partner)
      : node?.type === GRAPH_OUT && sharedDepth(node, iterIn) === node.path.length;
  while (candidates.size > 0) {
    const point = queue.pop() as Point;
    const isInside = candidates.delete(point) && !isExit(point);
    if (isInside) body.add(point);
    countParts(PARTS_PER_LINK * point.next.length);
    for (const target of point.next) {
      // What comes round a cycle belongs to the next lap, and says nothing of this one.
      if (target.index <= (isInside ? start : point).index) continue;
      if (!isInside && feeders.has(target)) continue;
      if (!isInside) candidates.delete(target);
      if (seen.has(target)) continue;
      seen.add(target);
      queue.push(target);
      if (isInside && (target.node?.type === ITER_OUT || !isExit(target))) candidates.add(target);
    }
  }
  return new Set([...body].flatMap(({ node }) => node ?? [])).add(iterOut);
}

/** The points that the loop's `iterOut` waits for by wires alone. They cannot wait for it in turn, so none is ruled out. */
function feedersOf(start: Point, countParts: CountParts): Set<Point> {
  const isPlain = ({ index, node, partner }: Point): boolean =>
    index > start.index && !partner && !node?.incoming.some(isRoute);
  return reach([start.partner as Point], ({ previous }) => {
    countParts(PARTS_PER_LINK * previous.length);
    return previous.filter(isPlain);
  });
}
