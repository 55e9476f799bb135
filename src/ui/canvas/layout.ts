import { graphlib, layout } from "@dagrejs/dagre";
import { type Graph, outlineGraph } from "../../index";
import { CARD, cardsOf, MAX_DRAWN } from "./cards";

/** A graph whose nodes all have a position. */
export function placed(graph: Graph): Graph {
  return graph.nodes.every(({ position }) => position) || graph.nodes.length > MAX_DRAWN
    ? graph
    : tidied(graph);
}

/** Lays a graph out from left to right, with each loop's nodes together. */
export function tidied(graph: Graph): Graph {
  const cards = cardsOf(graph, outlineGraph(graph));
  const keys = new Map(cards.map(({ node }, index) => [node.id, `${index}`]));
  const drawing = new graphlib.Graph({ compound: true }).setGraph({
    rankdir: "LR",
    nodesep: 28,
    ranksep: 52,
  });
  for (const [index, { height, loops }] of cards.entries()) {
    drawing.setNode(`${index}`, { width: CARD.width, height });
    let inner = `${index}`;
    for (const loop of loops.map((id) => `loop ${keys.get(id)}`)) {
      drawing.setNode(loop, {}).setParent(inner, loop);
      inner = loop;
    }
  }
  for (const { source, target } of graph.edges ?? []) {
    const [from, to] = [keys.get(source), keys.get(target)];
    if (from && to && from !== to) drawing.setEdge(from, to, {});
  }
  layout(drawing);
  const nodes = cards.map(({ node, height }, index) => {
    const { x, y } = drawing.node(`${index}`);
    return { ...node, position: { x: Math.round(x - CARD.width / 2), y: Math.round(y - height / 2) } };
  });
  return { ...graph, nodes };
}
