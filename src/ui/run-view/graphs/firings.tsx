import { Download, Workflow } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { exportLog, flatIds, isWellFormed } from "../../../index";
import { Dot, FIRING_TONES } from "../../content/status";
import { Result } from "../../content/value";
import { Button, Scroll } from "../../kit/controls";
import { download } from "../../kit/download";
import { plural } from "../../kit/format";
import { lazy } from "../../kit/lazy";
import { Rows } from "../../kit/rows";
import type { OpenRun } from "../../state/open-run";
import { BreakpointButton } from "../parts/breakpoint";
import { Span } from "../parts/span";
import { Carried, Firing, Unfired } from "./firing";

const RunCanvas = lazy(async () => (await import("../../canvas/run-canvas")).RunCanvas);

/** A graph with more nodes and edges than this is drawn only on request: it takes a moment, and shows little at a glance. */
const DRAWN_UNASKED = 450;

/** A graph's run: the canvas, the firings in time, and an inspector, all on one selection. */
export function Firings({ openRun }: { openRun: OpenRun }): JSX.Element {
  const view = openRun.view.value;
  const graph = useMemo(() => (isWellFormed(view.graph) ? view.graph : undefined), [view.graph]);
  const [isDrawn, setDrawn] = useState(
    !graph || graph.nodes.length + (graph.edges?.length ?? 0) <= DRAWN_UNASKED,
  );
  const canvas = useMemo(() => graph && <RunCanvas openRun={openRun} graph={graph} />, [graph]);
  const { line, node, edge } = openRun.focus.value;
  const result = view.graph && view.result();
  const showsResult = result !== undefined && !node && !edge && !line;
  const isLive = openRun.isLive.value;
  const pick = (picked?: string) => (): void => {
    openRun.selection.picked.value = picked;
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
            items={openRun.log.value}
            height={32}
            keyOf={({ id }) => id}
            current={isLive && !openRun.selection.picked.value ? undefined : line}
          >
            {({ id, nodeId, step, status, span, reused }) => {
              const tone = status === "running" && !isLive ? "idle" : FIRING_TONES[status];
              return (
                <button type="button" class="row" aria-current={id === line?.id} onClick={pick(`line:${id}`)}>
                  <Dot tone={tone} />
                  <span class="title">{flatIds.split(nodeId).join(" › ")}</span>
                  <span class="meta">
                    {[status !== "fired" && status, reused && "reused", step !== undefined && `#${step}`]
                      .filter(Boolean)
                      .join(" ")}
                  </span>
                  <Span openRun={openRun} span={span} tone={tone} />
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
            {node && <BreakpointButton openRun={openRun} id={node} />}
            <Button
              kind="quiet"
              label="Log"
              icon={Download}
              onClick={() => download(exportLog(view), "log.jsonl")}
            />
          </header>
          <Scroll>
            <div class="transcript">
              {line && <Firing key={line.id} openRun={openRun} line={line} />}
              {!line && node && graph && <Unfired openRun={openRun} id={node} />}
              {edge && graph && <Carried openRun={openRun} graph={graph} id={edge} />}
              {showsResult && <Result view={view} />}
            </div>
          </Scroll>
        </section>
      </div>
    </>
  );
}
