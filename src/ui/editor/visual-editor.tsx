import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { flatIds, type Graph, importGraph, isWellFormed } from "../../index";
import { Canvas, FIT, type Viewport } from "../canvas/canvas";
import { CARD } from "../canvas/cards";
import { Crumbs } from "../canvas/crumbs";
import { placed } from "../canvas/layout";
import type { Mark } from "../canvas/shapes";
import type { GraphDocument } from "./document";
import { connected, merged, nodesIn, restricted, withNodes } from "./edits";
import { Inspector, removeSelection } from "./inspector";
import { Palette } from "./palette";

const CELL = { width: CARD.width + 56, height: 150 };

/** The palette, the canvas and the inspector. */
export function VisualEditor({ doc }: { doc: GraphDocument }): JSX.Element {
  const stage = useRef<HTMLElement>(null);
  const viewport = useRef<Viewport | undefined>(undefined);
  const level = doc.level.value;
  const marks = useComputed(() => problemMarks(doc));
  useEffect(() => void viewport.current?.fitView(FIT), [doc.fits.value]);

  /** Adds nodes at the first free place in sight, and selects them. */
  function add(graph: Graph): void {
    const { left = 0, top = 0, width = 0 } = stage.current?.getBoundingClientRect() ?? {};
    const corner = viewport.current?.screenToFlowPosition({ x: left + 40, y: top + 56 }) ?? { x: 0, y: 0 };
    const columns = Math.max(1, Math.floor(width / (viewport.current?.getZoom() ?? 1) / CELL.width));
    for (let cell = 0; ; cell++) {
      const at = {
        x: Math.round(corner.x) + (cell % columns) * CELL.width,
        y: Math.round(corner.y) + Math.floor(cell / columns) * CELL.height,
      };
      const [whole, names] = merged(doc.level.value, graph, at);
      const isInTheWay = doc.cards.value.some(({ node: { position: old }, height }) =>
        whole.nodes
          .slice(-names.size)
          .some(
            ({ position }) =>
              old &&
              position &&
              Math.abs(position.x - old.x) < CARD.width &&
              position.y < old.y + height &&
              old.y < position.y + CELL.height - 20,
          ),
      );
      if (isInTheWay) continue;
      doc.change(() => whole);
      doc.select(...Array.from(names.values(), (id) => `node:${id}`));
      return;
    }
  }

  useEffect(() => {
    // Browsers send clipboard events to the page, and not to the element in focus unless it takes text.
    function onClipboard(event: ClipboardEvent): void {
      // A paste of files has been taken already, as inputs.
      if (event.defaultPrevented || !stage.current?.matches(":focus-within")) return;
      event.preventDefault();
      if (event.type === "paste") {
        const text = event.clipboardData?.getData("text/plain") ?? "";
        doc.workbench.attempt(() => add(pasted(text)));
        return;
      }
      const copy = restricted(doc.level.value, nodesIn(doc.level.value, doc.selection.value));
      if (copy.nodes.length === 0) return;
      event.clipboardData?.setData("text/plain", JSON.stringify(copy, null, 2));
      if (event.type === "cut") remove();
    }
    const ended = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, onClipboard, ended);
    return () => ended.abort();
  }, []);

  function remove(): void {
    stage.current?.focus();
    removeSelection(doc);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if ((event.target as Element).closest("input, .inspector")) return;
    const isCommand = event.ctrlKey || event.metaKey;
    if (event.key === "Delete" || event.key === "Backspace") remove();
    else if (isCommand && event.key === "a") doc.select(...level.nodes.map(({ id }) => `node:${id}`));
    else return;
    event.preventDefault();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these keys are shortcuts for the buttons.
    <div class="studio" onKeyDown={onKeyDown}>
      <Palette
        nodeTypes={doc.workbench.flows.nodeTypes.value}
        onAdd={({ nodes }) =>
          add({
            nodes: nodes.map((node, index) => ({ ...node, position: { x: index * 2 * CELL.width, y: 0 } })),
          })
        }
      />
      <section ref={stage} class="stage" aria-label="Canvas" tabIndex={-1}>
        <Canvas
          key={doc.prefix.value}
          graph={level}
          cards={doc.cards.value}
          marks={marks}
          selection={doc.selection.value}
          onReady={(ready) => {
            viewport.current = ready;
          }}
          onSelect={(changes) => {
            const chosen = new Map([
              ...Array.from(doc.selection.value, (key) => [key, true] as const),
              ...changes,
            ]);
            doc.select(...chosen.keys().filter((key) => chosen.get(key)));
          }}
          onOpen={(id) =>
            level.nodes.some((node) => node.id === id && node.subgraph) && doc.open([...doc.path.value, id])
          }
          onMove={(positions) =>
            doc.change((graph) =>
              withNodes(graph, ({ id }) => {
                const to = positions.get(id);
                return to && { position: { x: Math.round(to.x), y: Math.round(to.y) } };
              }),
            )
          }
          onConnect={(from, to) => doc.change((graph) => connected(graph, from, to))}
        />
        <Crumbs path={doc.path.value} onGo={(path) => doc.open(path)} />
        {level.nodes.length === 0 && (
          <p class="blank">
            Pick a node from the palette. Then drag from a dot to wire a value, or from a diamond to route.
          </p>
        )}
      </section>
      <Inspector doc={doc} />
    </div>
  );
}

function pasted(text: string): Graph {
  const graph = importGraph(text);
  if (!isWellFormed(graph) || graph.nodes.length === 0)
    throw new Error("What was pasted has no nodes, or some that lack a type or an id of their own.");
  return placed(graph);
}

function problemMarks({ outline, prefix, level }: GraphDocument): Map<string, Mark> {
  const marks = new Map<string, Mark>();
  const local = (id?: string): string | undefined =>
    id?.startsWith(prefix.value) ? id.slice(prefix.value.length) : undefined;
  const composites = level.value.nodes.filter(({ subgraph }) => subgraph);
  for (const problem of outline.value.problems) {
    const nodeId = local(problem.nodeId);
    const edgeId = local(problem.edgeId);
    const around = composites.find(({ id }) => flatIds.isInside(nodeId ?? edgeId, id));
    marks
      .set(`node:${around?.id ?? nodeId}`, { tone: "bad", text: "problem" })
      .set(`edge:${edgeId}`, { tone: "bad" });
  }
  return marks;
}
