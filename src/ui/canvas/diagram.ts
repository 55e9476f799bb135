// From cards and edges to the shapes that xyflow draws. All sizes are given, so it has nothing to measure.
import { Position } from "@xyflow/react";
import { type Graph, idOfEdge, kindOfEdge } from "../../index";
import { CARD, type Card, TOKEN, titleOf } from "./cards";
import {
  type CardShape,
  type EdgeShape,
  escaped,
  handleOf,
  handlesOf,
  type Marks,
  type RegionShape,
} from "./shapes";

const HANDLE = 10;
const MARGIN = 14;
const sized = (width: number, height: number) => ({ width, height, measured: { width, height } });

export function cardShape(card: Card, marks: Marks): CardShape {
  const handles = (["inputs", "outputs"] as const).flatMap((side) =>
    handlesOf(card, side).map(({ port, y }) => ({
      id: handleOf(port),
      ...(side === "inputs"
        ? { type: "target" as const, position: Position.Left, x: -HANDLE / 2 }
        : { type: "source" as const, position: Position.Right, x: CARD.width - HANDLE / 2 }),
      y: y - HANDLE / 2,
      width: HANDLE,
      height: HANDLE,
    })),
  );
  return {
    id: escaped(card.node.id),
    type: "card",
    position: card.node.position ?? { x: 0, y: 0 },
    ariaLabel: `Node ${card.node.id}`,
    data: { card, marks },
    handles,
    ...sized(CARD.width, card.height),
  };
}

/** A box around each loop's cards, with room for the boxes inside it. */
export function regionShapes(shapes: CardShape[]): RegionShape[] {
  const boxes = new Map<
    string,
    { left: number; top: number; right: number; bottom: number; label: string }
  >();
  for (const {
    position: { x, y },
    data: { card },
  } of shapes) {
    for (const [depth, loop] of card.loops.entries()) {
      const margin = MARGIN * (depth + 1);
      const box = boxes.get(loop);
      boxes.set(loop, {
        left: Math.min(box?.left ?? Infinity, x - margin),
        top: Math.min(box?.top ?? Infinity, y - 2 * margin),
        right: Math.max(box?.right ?? -Infinity, x + CARD.width + margin),
        bottom: Math.max(box?.bottom ?? -Infinity, y + card.height + margin),
        label: card.node.id === loop ? `Loop: ${titleOf(card.node)}` : (box?.label ?? "Loop"),
      });
    }
  }
  return Array.from(boxes, ([loop, { left, top, right, bottom, label }]) => ({
    id: `loop:${escaped(loop)}`,
    type: "region",
    position: { x: left, y: top },
    data: { label },
    handles: [],
    zIndex: -1,
    selectable: false,
    draggable: false,
    focusable: false,
    ...sized(right - left, bottom - top),
  }));
}

export function edgeShapes({ nodes, edges }: Graph, marks: Marks): EdgeShape[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return (edges ?? []).flatMap((edge, index) => {
    const { source, target, sourceHandle, targetHandle, condition } = edge;
    if (!byId.has(source) || !byId.has(target)) return [];
    const key = idOfEdge(edge, index);
    const kind = kindOfEdge(edge, byId.get(source));
    return {
      id: escaped(key),
      type: "link",
      source: escaped(source),
      target: escaped(target),
      sourceHandle: handleOf(sourceHandle || TOKEN),
      targetHandle: handleOf(targetHandle || TOKEN),
      label: kind === "route" && condition != null ? "if" : undefined,
      ariaLabel: `${kind} from ${source} to ${target}`,
      data: { key, kind, marks },
      // Preact keeps the case of an SVG attribute, so the library's own `tabIndex` does nothing.
      domAttributes: { tabindex: 0 },
    };
  });
}
