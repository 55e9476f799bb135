import { useComputed, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { flatIds, type Graph, outlineGraph } from "../../index";
import { FIRING_TONES } from "../content/status";
import type { OpenRun } from "../state/open-run";
import { Canvas } from "./canvas";
import { type Card, cardsOf, isComposite } from "./cards";
import { Crumbs, levelAt } from "./crumbs";
import { placedSoon } from "./layout";
import type { Mark } from "./shapes";

/** A run's graph, lit as it was at the timeline's step. */
export function RunCanvas({ openRun, graph }: { openRun: OpenRun; graph: Graph }): JSX.Element {
  const path = useSignal<string[]>([]);
  const prefix = useComputed(() => flatIds.prefixOf(path.value));
  const level = useComputed(() => levelAt(graph, path.value) ?? graph);
  const [drawn, setDrawn] = useState<{ of: Graph; graph: Graph; cards: Card[] }>();
  useEffect(() => {
    const of = level.value;
    openRun.frontend.attempt(async () => {
      const graph = await placedSoon(of);
      if (of === level.value) setDrawn({ of, graph, cards: cardsOf(graph, outlineGraph(graph)) });
    });
  }, [level.value]);
  const ids = useComputed(() => new Set(level.value.nodes.map(({ id }) => id)));

  /** The node of this level that a flat id is, or is inside. */
  function shownAs(flatId: string): string | undefined {
    if (!flatId.startsWith(prefix.value)) return undefined;
    return flatIds.ownerOf(flatId.slice(prefix.value.length), ids.value);
  }

  const marks = useComputed(() => {
    const marks = new Map<string, Mark>();
    const counts = new Map<string, number>();
    for (const { nodeId, walk, status, route } of openRun.log.value) {
      if (walk) continue;
      const key = `node:${shownAs(nodeId)}`;
      const count = (counts.get(nodeId) ?? 0) + Number(status === "fired");
      counts.set(nodeId, count);
      if (route?.startsWith(prefix.value))
        marks.set(`edge:${route.slice(prefix.value.length)}`, { tone: "good" });
      const isOwn = key === `node:${nodeId.slice(prefix.value.length)}`;
      // A composite shows the latest node in it, except that "running" and "failed" stay, and "skipped" never hides "fired".
      const shown = marks.get(key)?.tone;
      const stays = shown === "busy" || shown === "bad" || (shown === "good" && status === "skipped");
      if (!isOwn && stays) continue;
      marks.set(key, {
        tone: FIRING_TONES[status],
        text: count > 1 ? `×${count}` : status === "fired" ? undefined : status,
      });
    }
    for (const id of openRun.breakpoints.value) {
      const key = `node:${shownAs(id)}`;
      marks.set(key, { ...marks.get(key), isBreakpoint: true });
    }
    return marks;
  });

  const picked = useComputed(() => {
    const { node, edge } = openRun.focus.value;
    return edge ? `edge:${edge.slice(prefix.value.length)}` : `node:${node && shownAs(node)}`;
  }).value;
  const selection = useMemo(() => new Set([picked]), [picked]);
  const go = (to: string[]): void => {
    path.value = to;
  };
  return (
    <section class="stage" aria-label="Canvas">
      {drawn?.of === level.value && (
        <Canvas
          key={prefix.value}
          graph={drawn.graph}
          cards={drawn.cards}
          marks={marks}
          selection={selection}
          onSelect={(changes) => {
            const [key] = changes.find(([, isSelected]) => isSelected) ?? [];
            if (key) openRun.selection.picked.value = key.replace(":", () => `:${prefix.value}`);
          }}
          onOpen={(id) =>
            level.value.nodes.some((node) => node.id === id && isComposite(node)) && go([...path.value, id])
          }
        />
      )}
      <Crumbs
        path={path.value}
        onGo={go}
        into={level.value.nodes.find((node) => picked === `node:${node.id}` && isComposite(node))?.id}
      />
    </section>
  );
}
