import type { CompiledNode, Level, Link, Loop, Vertex } from "../compiled-graph";
import type { Problems } from "../format/problems";
import { ITER_IN, ITER_OUT, NOTE } from "../format/structural";
import { orderLevel } from "./order";
import { findCyclicRegions } from "./regions";

/** Puts each node and link in its level, and gives the top level. `loops` must have the outer ones first. */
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
    if (node.isEntry) checkEntry(node, problems);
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
    needsToken: false,
    feeds: [],
    successors: [],
    latches: [],
    containers: new Set<string>(),
  };
  level.vertices.push(vertex);
  return vertex;
}

/** Whether a node fires as soon as its level opens. */
function startsByItself(node: CompiledNode): boolean {
  const { type } = node;
  if (type === ITER_IN || type === ITER_OUT || type === NOTE) return type === ITER_IN;
  return node.incoming.length === 0 && !node.awaitsToken && !needsInput(node);
}

/** Whether a node has a required input. */
export function needsInput({ inputs }: CompiledNode): boolean {
  return inputs?.values().some(({ required }) => required) ?? false;
}

/** The entry of a composite that lies wholly inside a loop is fine: it gets a token in each iteration. */
function checkEntry(node: CompiledNode, problems: Problems): void {
  if (!receiverOf(node).level.loop || node.path.length > (node.loop?.iterIn.path.length ?? 0)) return;
  const message = `The entry "${node.id}" is inside a loop, which a token may enter only at its iterIn.`;
  problems.add(message, { nodeId: node.id });
}

/** Puts a link in the innermost level that has both its ends, by going out from each loop that has only one. */
function place(link: Link, problems: Problems): void {
  const sender = senderOf(link.source);
  const receiver = receiverOf(link.target);
  let from = sender;
  let to = receiver;
  while (from.level !== to.level) {
    if (from.level.depth >= to.level.depth) from = (from.level.loop as Loop).vertex;
    else to = (to.level.loop as Loop).vertex;
  }
  link.from = from;
  link.to = to;
  to.level.links.push(link);
  if (from !== sender) from.latches.push(link);
  if (to !== receiver) receiver.level.held.push(link);
  if (link.kind !== "route") return;
  receiver.needsToken = true;
  if (from !== sender || to !== receiver) {
    const ends = `from "${link.source.id}" to "${link.target.id}"`;
    problems.add(
      `The routing edge "${link.id}" ${ends} crosses a loop's boundary. It may enter only at the iterIn, and leave only from the iterOut.`,
      { edgeId: link.id },
    );
  }
}
