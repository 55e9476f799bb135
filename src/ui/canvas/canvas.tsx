import {
  Background,
  type Connection,
  Controls,
  type EdgeChange,
  type NodeChange,
  ReactFlow,
  type ReactFlowInstance,
  type XYPosition,
} from "@xyflow/react";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { Graph } from "../../index";
import { addStyles } from "../kit/shadow-root";
import css from "../styles/canvas.css?inline";
import { type Card, type End, MAX_DRAWN } from "./cards";
import { cardShape, edgeShapes, regionShapes } from "./diagram";
import {
  CardNode,
  type CardShape,
  type EdgeShape,
  LinkEdge,
  type Marks,
  portOf,
  RegionNode,
  type RegionShape,
} from "./shapes";

addStyles(css);

const NODE_SHAPES = { card: CardNode, region: RegionNode };
const EDGE_SHAPES = { link: LinkEdge };
/**
 * Past this many cards, only those in sight are in the page. The editor allows more, because the keyboard can reach
 * only cards that are in the page. A run has its list of firings for that, and updates every card as the timeline moves.
 */
const MAX_MOUNTED = { editing: 400, showing: 60 };
export const FIT = { maxZoom: 1, minZoom: 0.35, padding: 0.05 };

export type Viewport = ReactFlowInstance<CardShape | RegionShape, EdgeShape>;

interface Props {
  graph: Graph;
  cards: Card[];
  marks: Marks;
  /** Each is `node:<id>` or `edge:<id>`. */
  selection: ReadonlySet<string>;
  onSelect(changes: [key: string, isSelected: boolean][]): void;
  onOpen(id: string): void;
  onReady?(viewport: Viewport): void;
  /** Without `onMove` and `onConnect`, the canvas is read-only. */
  onMove?(positions: ReadonlyMap<string, XYPosition>): void;
  onConnect?(from: End, to: End): void;
}

/** One level of a graph, drawn. */
export function Canvas({
  graph,
  cards,
  marks,
  selection,
  onSelect,
  onOpen,
  onReady,
  onMove,
  onConnect,
}: Props): JSX.Element {
  const [dragged, setDragged] = useState<ReadonlyMap<string, XYPosition>>(new Map());
  const [fitsAtFirst] = useState(cards.length > 0);
  const resting = useShapes(() => cards.map((card) => cardShape(card, marks)), cards);
  const links = useShapes(() => edgeShapes(graph, marks), graph);
  const nodes = useMemo(() => {
    const shapes = resting.map((shape) => {
      const { id } = shape.data.card.node;
      const selected = selection.has(`node:${id}`);
      const position = dragged.get(id);
      return selected || position ? { ...shape, selected, position: position ?? shape.position } : shape;
    });
    return [...regionShapes(shapes), ...shapes];
  }, [resting, selection, dragged]);
  const edges = useMemo(
    () => links.map((link) => (selection.has(`edge:${link.data?.key}`) ? { ...link, selected: true } : link)),
    [links, selection],
  );

  const selecting = (kind: string, changes: (NodeChange | EdgeChange)[]): void => {
    const picks = changes.filter((change) => change.type === "select");
    if (picks.length > 0)
      onSelect(picks.map(({ id, selected }) => [`${kind}:${decodeURIComponent(id)}`, selected]));
  };
  const handlers = useStable({
    onEdgesChange: (changes: EdgeChange[]) => selecting("edge", changes),
    onNodesChange(changes: NodeChange[]) {
      selecting("node", changes);
      const moves = changes.filter((change) => change.type === "position");
      if (moves.length === 0) return;
      const positions = new Map(
        moves.flatMap(({ id, position }) => (position ? [[decodeURIComponent(id), position]] : [])),
      );
      const isOver = !moves.some(({ dragging }) => dragging);
      if (isOver) onMove?.(positions);
      setDragged(isOver ? new Map() : positions);
    },
    onConnect({ source, sourceHandle, target, targetHandle }: Connection) {
      const end = (node: string, handle: string | null): End => ({
        node: decodeURIComponent(node),
        port: portOf(handle ?? ""),
      });
      onConnect?.(end(source, sourceHandle), end(target, targetHandle));
    },
    onNodeDoubleClick: (_: unknown, { id }: { id: string }) => onOpen(decodeURIComponent(id)),
  });

  if (cards.length > MAX_DRAWN)
    return <p class="sheet hint">A level of over {MAX_DRAWN} nodes is not drawn.</p>;
  return (
    <ReactFlow
      className={onConnect ? "editable" : undefined}
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_SHAPES}
      edgeTypes={EDGE_SHAPES}
      nodesDraggable={Boolean(onMove)}
      nodesConnectable={Boolean(onConnect)}
      onInit={onReady}
      fitView={fitsAtFirst}
      fitViewOptions={FIT}
      minZoom={0.2}
      onlyRenderVisibleElements={cards.length > (onConnect ? MAX_MOUNTED.editing : MAX_MOUNTED.showing)}
      zoomOnDoubleClick={false}
      // The library would listen for these keys on the whole page.
      deleteKeyCode={null}
      panActivationKeyCode={null}
      {...handlers}
    >
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={{ ...FIT, minZoom: 0.2 }} />
    </ReactFlow>
  );
}

/** Makes the shapes anew when `source` changes. One that comes out equal stays the same object, so xyflow skips it. */
function useShapes<Shape>(make: () => Shape[], source: unknown): Shape[] {
  const known = useRef(new Map<string, Shape>());
  return useMemo(() => {
    const entries = make().map((shape) => {
      const key = JSON.stringify(shape, (name, part) => (name === "marks" ? undefined : part));
      return [key, known.current.get(key) ?? shape] as const;
    });
    known.current = new Map(entries);
    return [...known.current.values()];
  }, [source]);
}

/** Wraps handlers in functions that stay the same between renders, since xyflow redraws every shape for a new one. */
function useStable<Handlers extends Record<string, (...args: never[]) => void>>(
  handlers: Handlers,
): Handlers {
  const latest = useRef(handlers);
  latest.current = handlers;
  return useMemo(() => {
    const entries = Object.keys(handlers).map((name) => [
      name,
      (...args: never[]) => latest.current[name]?.(...args),
    ]);
    return Object.fromEntries(entries);
  }, []);
}
