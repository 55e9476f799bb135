import { type ReadonlySignal, useComputed } from "@preact/signals";
import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  getBezierPath,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from "@xyflow/react";
import type { JSX } from "preact";
import { Dot, type Tone } from "../content/status";
import { CARD, type Card, type End, isComposite, NEW_PORT, type Side, TOKEN, titleOf } from "./cards";

/** What is lit on a node or an edge. Each shape follows only its own, so a change redraws nothing else. */
export interface Mark {
  tone?: Tone;
  text?: string;
  isBreakpoint?: boolean;
}
export type Marks = ReadonlySignal<ReadonlyMap<string, Mark>>;

export type CardShape = Node<{ card: Card; marks: Marks }, "card">;
export type RegionShape = Node<{ label: string }, "region">;
export type EdgeShape = Edge<{ key: string; kind: string; marks: Marks }, "link">;

/** xyflow puts ids in CSS selectors, so they must have no quotes or other special characters. */
export const escaped = (id: string): string => encodeURIComponent(id.toWellFormed());
export const handleOf = (port: End["port"]): string => escaped(JSON.stringify(port));
export const portOf = (handle: string): End["port"] => JSON.parse(decodeURIComponent(handle));

/** A card's handles, each with the height of its middle. */
export function handlesOf(card: Card, side: Side): { port: End["port"]; y: number }[] {
  const ports: End["port"][] = card[side].map(({ name }) => name);
  if (card.open.includes(side)) ports.push(NEW_PORT);
  const rows = ports.map((port, row) => ({ port, y: CARD.header + (row + 0.5) * CARD.row }));
  return [{ port: TOKEN, y: CARD.header / 2 }, ...rows];
}

export function CardNode({ data: { card, marks }, isConnectable }: NodeProps<CardShape>): JSX.Element {
  const { node } = card;
  // As text, a mark that has not changed compares equal, and so does not redraw the card.
  const mark = useComputed(() => JSON.stringify(marks.value.get(`node:${node.id}`) ?? {}));
  const { tone, text, isBreakpoint }: Mark = JSON.parse(mark.value);
  const ports = (side: Side): JSX.Element[] =>
    handlesOf(card, side).map(({ port, y }, index) => {
      const { wire_type: type, required } = card[side][index - 1] ?? {};
      const kind = port === TOKEN ? "token" : port === NEW_PORT ? "new" : "wire";
      return (
        <div
          key={port}
          class={`port ${side} ${kind}`}
          style={{ top: `${y}px` }}
          data-type={type ?? undefined}
        >
          <Handle
            id={handleOf(port)}
            type={side === "inputs" ? "target" : "source"}
            position={side === "inputs" ? Position.Left : Position.Right}
            isConnectable={isConnectable}
            title={{ token: "Routing edge", new: "New port", wire: `${port}: ${type ?? "any"}` }[kind]}
          />
          <span class="title">
            {{ token: "", new: "+", wire: `${port}${required ? " *" : ""}`.replace(/^iterout_/, "↻ ") }[kind]}
          </span>
        </div>
      );
    });
  return (
    <div
      class="card"
      data-tone={tone}
      data-kind={isComposite(node) ? "composite" : node.type}
      data-break={isBreakpoint}
    >
      <header>
        <strong class="title">{titleOf(node)}</strong>
        <span class="meta">
          <span class="title">{isComposite(node) ? "composite" : node.type}</span>
          {text && <span>{text}</span>}
          {tone && <Dot tone={tone} />}
        </span>
      </header>
      {node.type === "note" && (
        <p class="hint">
          {String(node.config?.markdown ?? node.config?.content ?? node.config?.text ?? "").slice(0, 200)}
        </p>
      )}
      {ports("inputs")}
      {ports("outputs")}
    </div>
  );
}

export function RegionNode({ data }: NodeProps<RegionShape>): JSX.Element {
  return <div class="region">{data.label}</div>;
}

export function LinkEdge(props: EdgeProps<EdgeShape>): JSX.Element {
  const { data, label, sourceX: x1, sourceY: y1, targetX: x2, targetY: y2 } = props;
  const tone = useComputed(() => data?.marks.value.get(`edge:${data.key}`)?.tone);
  const top = Math.min(y1, y2) - 110;
  // A routing edge that leads back to the left arches over the cards, and does not cut through them.
  const [path, labelX, labelY] =
    x2 < x1 && data?.kind !== "wire"
      ? [
          `M${x1},${y1} C${x1 + 110},${top} ${x2 - 110},${top} ${x2},${y2}`,
          (x1 + x2) / 2,
          (y1 + y2) / 8 + top * 0.75,
        ]
      : getBezierPath(props);
  return (
    <g class={`link ${data?.kind}`} data-tone={tone.value}>
      <BaseEdge path={path} label={label} labelX={labelX} labelY={labelY} />
      {data?.kind === "route" && <path class="arrow" d={`M${x2},${y2} l-9,-5 v10 z`} />}
    </g>
  );
}
