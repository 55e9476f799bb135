import type { CompiledNode, Level, Link, Loop, Vertex } from "../compiled-graph";
import type { Problems } from "../format/problems";
import { ITER_IN, ITER_OUT, NOTE } from "../format/structural";
import { findCyclicRegions } from "./laps";
import { orderLevel } from "./order";

/** Puts each node and link in its level, where each loop is one vertex, and gives the top level. */
export function buildLevels(nodes: CompiledNode[], loops: Loop[], problems: Problems): Level {
  const newLevel = (depth: number, loop?: Loop): Level => ({
    loop,
    depth,
    vertices: [],
    links: [],
    held: [],
  });
  const root = newLevel(0);
  for (const loop of loops) {
    const around = loop.parent?.level ?? root;
    loop.level = newLevel(around.depth + 1, loop);
    loop.vertex = addVertex(around, loop.iterIn, loop);
  }
  for (const node of nodes) {
    node.vertex = addVertex(node.loop?.level ?? root, node);
    node.vertex.starts = startsByItself(node);
    for (let vertex: Vertex | undefined = node.vertex; vertex; vertex = vertex.level.loop?.vertex) {
      for (const id of node.containers.values()) vertex.containers.add(id);
    }
    if (
      node.isEntry &&
      receiverOf(node).level.loop &&
      node.path.length <= (node.loop?.iterIn.path.length ?? 0)
    ) {
      problems.add(`The entry "${node.id}" is inside a loop, which a token may enter only at its iterIn.`, {
        nodeId: node.id,
      });
    }
  }
  for (const node of nodes) for (const link of node.outgoing) place(link, problems);
  for (const level of [root, ...loops.map((loop) => loop.level)]) {
    orderLevel(level, problems);
    findCyclicRegions(level);
  }
  return root;
}

/** The vertex that takes what is sent to a node. What is sent to an `iterIn` starts its loop. */
export function receiverOf(node: CompiledNode): Vertex {
  return node.type === ITER_IN && node.loop ? node.loop.vertex : node.vertex;
}

/** The vertex that a node's outputs leave from. An `iterOut`'s leave when its loop ends. */
export function senderOf(node: CompiledNode): Vertex {
  return node.type === ITER_OUT && node.loop ? node.loop.vertex : node.vertex;
}

function addVertex(level: Level, node: CompiledNode, loop?: Loop): Vertex {
  const vertex = {
    index: 0,
    level,
    node,
    loop,
    starts: false,
    gated: false,
    feeds: [],
    onward: [],
    latches: [],
    containers: new Set<string>(),
  };
  level.vertices.push(vertex);
  return vertex;
}

function startsByItself({ type, incoming, inputs, awaitsToken }: CompiledNode): boolean {
  if (type === ITER_IN || type === ITER_OUT || type === NOTE) return type === ITER_IN;
  return (
    incoming.length === 0 && !awaitsToken && ![...(inputs?.values() ?? [])].some(({ required }) => required)
  );
}

function place(link: Link, problems: Problems): void {
  const [sender, receiver] = [senderOf(link.source), receiverOf(link.target)];
  let [from, to] = [sender, receiver];
  while (from.level !== to.level) {
    if (from.level.depth >= to.level.depth) from = (from.level.loop as Loop).vertex;
    else to = (to.level.loop as Loop).vertex;
  }
  Object.assign(link, { from, to });
  to.level.links.push(link);
  if (from !== sender) from.latches.push(link);
  if (to !== receiver) receiver.level.held.push(link);
  if (link.kind !== "route") return;
  receiver.gated = true;
  if (from !== sender || to !== receiver) {
    const ends = `from "${link.source.id}" to "${link.target.id}"`;
    problems.add(
      `The routing edge "${link.id}" ${ends} crosses a loop's boundary. It may enter only at the iterIn, and leave only from the iterOut.`,
      { edgeId: link.id },
    );
  }
}
