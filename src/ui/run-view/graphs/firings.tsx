import { Download, Workflow } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { exportLog, isWellFormed } from "../../../index";
import { Result } from "../../content/value";
import { Button, Scroll } from "../../kit/controls";
import { download } from "../../kit/download";
import { plural } from "../../kit/format";
import { lazy } from "../../kit/lazy";
import { Rows } from "../../kit/rows";
import type { Session } from "../../state/session";
import { BreakpointButton } from "../parts/breakpoint";
import { Span } from "../parts/span";
import { Dot, FIRING_TONES } from "../parts/status";
import { Carried, Firing, Unfired } from "./firing";

const RunCanvas = lazy(async () => (await import("../../canvas/run-canvas")).RunCanvas);

/** With more nodes and edges than this, a graph takes a moment to draw, and shows little at a glance. */
const DRAWN_UNASKED = 450;

/** A graph's run: the canvas, the firings in time, and an inspector, all on one selection. */
export function Firings({ session }: { session: Session }): JSX.Element {
  const view = session.view.value;
  const graph = useMemo(() => (isWellFormed(view.graph) ? view.graph : undefined), [view.graph]);
  const [isDrawn, setDrawn] = useState(
    !graph || graph.nodes.length + (graph.edges?.length ?? 0) <= DRAWN_UNASKED,
  );
  const canvas = useMemo(() => graph && <RunCanvas session={session} graph={graph} />, [graph]);
  const { line, node, edge } = session.focus.value;
  const result = view.graph && view.result();
  const showsResult = result !== undefined && !node && !edge && !line;
  const isLive = session.isLive.value;
  const pick = (picked?: string) => (): void => {
    session.picked.value = picked;
  };
  return (
    <>
      {isDrawn ? (
        canvas
      ) : (
        <div class="views">
          <Button
            kind="quiet"
            label={`Draw its ${plural(graph?.nodes.length ?? 0, "node")}`}
            icon={Workflow}
            onClick={() => setDrawn(true)}
          />
        </div>
      )}
      <div class="run-body firings">
        <div class="tree">
          {result !== undefined && (
            <button type="button" class="row pinned" aria-current={showsResult} onClick={pick()}>
              <Dot tone="good" /> Result
            </button>
          )}
          <Rows
            label="Firings"
            items={session.log.value}
            height={32}
            keyOf={({ id }) => id}
            current={isLive && !session.picked.value ? undefined : line}
          >
            {({ id, nodeId, step, status, span, reused }) => {
              const tone = status === "running" && !isLive ? "idle" : FIRING_TONES[status];
              return (
                <button type="button" class="row" aria-current={id === line?.id} onClick={pick(`line:${id}`)}>
                  <Dot tone={tone} />
                  <span class="title">{nodeId.replaceAll("__", " › ")}</span>
                  <span class="meta">
                    {[status !== "fired" && status, reused && "reused", step !== undefined && `#${step}`]
                      .filter(Boolean)
                      .join(" ")}
                  </span>
                  <Span session={session} span={span} tone={tone} />
                </button>
              );
            }}
          </Rows>
        </div>
        <section class="panel" aria-label="Inspector">
          <header>
            <h2>
              {edge
                ? "edge"
                : line
                  ? [line.walk, line.nodeId].filter(Boolean).join(" / ")
                  : (node ?? "result")}
            </h2>
            {node && <BreakpointButton session={session} id={node} />}
            <Button
              kind="quiet"
              label="Log"
              icon={Download}
              onClick={() => download(exportLog(view), "log.jsonl")}
            />
          </header>
          <Scroll>
            <div class="transcript">
              {line && <Firing key={line.id} session={session} line={line} />}
              {!line && node && graph && <Unfired session={session} id={node} />}
              {edge && graph && <Carried session={session} graph={graph} id={edge} />}
              {showsResult && <Result view={view} />}
            </div>
          </Scroll>
        </section>
      </div>
    </>
  );
}
