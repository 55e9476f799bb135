import { wrap } from "comlink";
import { type Graph, outlineGraph } from "../../index";
import { arrange, type Sketch } from "./arrange";
import { CARD, cardsOf, MAX_DRAWN } from "./cards";

/** Up to this many nodes are laid out in less time than a worker takes to start. */
const FEW = 30;

const needsNoLayout = ({ nodes }: Graph): boolean =>
  nodes.every(({ position }) => position) || nodes.length > MAX_DRAWN;

/** The graph with a position for each node, unless it has too many to draw. */
export function placed(graph: Graph): Graph {
  return needsNoLayout(graph) ? graph : tidied(graph);
}

/** The same, with a large graph laid out in a worker. */
export async function placedSoon(graph: Graph): Promise<Graph> {
  if (needsNoLayout(graph) || graph.nodes.length <= FEW) return placed(graph);
  const worker = new (await import("./arrange.worker?worker&inline")).default();
  const positions = new Promise<ReturnType<typeof arrange>>((resolve, reject) => {
    worker.onerror = () =>
      reject(new Error("Its worker could not start. The page's CSP must allow `worker-src blob:`."));
    wrap<typeof arrange>(worker)(sketchOf(graph)).then(resolve, reject);
  });
  return moved(graph, await positions.finally(() => worker.terminate()));
}

export function tidied(graph: Graph): Graph {
  return moved(graph, arrange(sketchOf(graph)));
}

function sketchOf(graph: Graph): Sketch {
  const indexes = new Map(graph.nodes.map(({ id }, index) => [id, index]));
  const boxes = cardsOf(graph, outlineGraph(graph)).map(({ height, loops }) => ({
    width: CARD.width,
    height,
    groups: loops.map((id) => indexes.get(id) ?? -1),
  }));
  const lines = (graph.edges ?? []).flatMap(({ source, target }): Sketch["lines"] => {
    const from = indexes.get(source);
    const to = indexes.get(target);
    return from === undefined || to === undefined || from === to ? [] : [[from, to]];
  });
  return { boxes, lines };
}

function moved(graph: Graph, positions: ReturnType<typeof arrange>): Graph {
  return { ...graph, nodes: graph.nodes.map((node, index) => ({ ...node, position: positions[index] })) };
}
