import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { exportLog, type Json, type LogLine } from "../index";
import { CallList } from "./call-list";
import { Code, LongText } from "./code";
import { Button, Dot, type Tone } from "./controls";
import { download } from "./download";
import { asText, formatCount } from "./format";
import { Markdown } from "./markdown";
import { Rows } from "./rows";
import type { Session } from "./session";

const TONES: Record<LogLine["status"], Tone> = {
  running: "busy",
  fired: "good",
  skipped: "idle",
  failed: "bad",
};
const LOOP_ENDS = { stop: "its stop input", budget: "its budget", node: "a node's call to stop" };

/** A graph run's execution log, and what came of the firing that is picked in it. */
export function Firings({ session }: { session: Session }): JSX.Element {
  const view = session.view.value;
  const log = useMemo(() => view.log, [view]);
  const [picked, setPicked] = useState<string>();
  const result = view.graph && view.result();
  const line =
    log.find(({ id }) => id === picked) ??
    (result === undefined ? log.findLast(({ status }) => status !== "skipped") : undefined);
  const isLive = session.driver.value !== undefined && session.cursor.value === undefined;
  return (
    <div class="run-body firings">
      <div class="tree">
        {result !== undefined && (
          <button type="button" class="row pinned" aria-current={!line} onClick={() => setPicked(undefined)}>
            <Dot tone="good" /> Result
          </button>
        )}
        <Rows label="Firings" items={log} height={32} keyOf={({ id }) => id}>
          {({ id, nodeId, step, status }) => (
            <button type="button" class="row" aria-current={id === line?.id} onClick={() => setPicked(id)}>
              <Dot tone={status === "running" && !isLive ? "idle" : TONES[status]} />
              <span class="title">{nodeId.replaceAll("__", " › ")}</span>
              <span class="meta">
                {[status !== "fired" && status, step !== undefined && `#${step}`].filter(Boolean).join(" ")}
              </span>
            </button>
          )}
        </Rows>
      </div>
      <section class="panel">
        <header>
          <h2>{line ? [line.walk, line.nodeId].filter(Boolean).join(" / ") : "result"}</h2>
          <Button
            kind="quiet"
            label="Log"
            icon={Download}
            onClick={() => download(exportLog(view), "log.jsonl")}
          />
        </header>
        <div class="scroll">
          <div class="transcript">
            {line && <Firing session={session} line={line} />}
            {!line && result !== undefined && (
              <article class="entry answer">
                <header>
                  <span class="meta">Result</span>
                </header>
                <Value value={result} />
              </article>
            )}
          </div>
        </div>
      </section>
    </div>
  );
}

function Firing({ session, line }: { session: Session; line: LogLine }): JSX.Element {
  const { status, step, startedAt, finishedAt, tokens, reason, outputs = {}, logs, route, endedBy } = line;
  const streamed = status === "running" && session.streams.value.get(line.nodeId);
  const facts = [
    step !== undefined && `Iteration ${step}`,
    finishedAt !== undefined && `${finishedAt - startedAt} ms`,
    tokens > 0 && `${formatCount(tokens)} tokens`,
    route && `took the edge ${route}`,
    endedBy && `the loop was ended by ${LOOP_ENDS[endedBy]}`,
  ];
  return (
    <>
      <p class="meta">{facts.filter(Boolean).join(" · ")}</p>
      {reason && (
        <p class="callout" data-tone={TONES[status]}>
          {status === "skipped" ? `Skipped. ${reason}` : reason}
        </p>
      )}
      <CallList
        key={line.id}
        events={session.view.value.events.filter((event) => "scope" in event && event.scope === line.id)}
      />
      {streamed && <Markdown text={streamed.retry ? `Trying again. ${streamed.retry}` : streamed.text} />}
      {[...Object.entries(outputs), ...(logs ? [["printed", logs.join("\n")] as const] : [])].map(
        ([handle, value]) => (
          <article class="entry output" key={handle}>
            <header>
              <span class="meta">{handle}</span>
            </header>
            <Value value={value} />
          </article>
        ),
      )}
    </>
  );
}

/** An image that a value holds as data is shown. Nothing is ever fetched. */
export function Value({ value }: { value: Json }): JSX.Element {
  const items = [value].flat();
  const images = items.filter(
    (item): item is string =>
      typeof item === "string" && /^data:image\/(png|jpeg|gif|webp);base64,/.test(item),
  );
  if (images.length > 0 && images.length === items.length) {
    return (
      <div class="chips">
        {images.slice(0, 24).map((source) => (
          <img key={source} src={source} alt="What the node gave" />
        ))}
      </div>
    );
  }
  return typeof value === "string" ? <LongText text={value} /> : <Code text={asText(value)} />;
}
