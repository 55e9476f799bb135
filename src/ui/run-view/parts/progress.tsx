import { RotateCw } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Batch, RunEvent, Wait } from "../../../index";
import { Button } from "../../kit/controls";
import { formatNumber, plural } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";

const MAX_BATCHES = 3;

export const ITEM_NOUNS: Record<Batch["kind"], [one: string, many: string]> = {
  query: ["query", "queries"],
  agent: ["sub-agent", "sub-agents"],
  item: ["item", "items"],
  node: ["step", "steps"],
};

/** Which files the run is reading, how far its batches have got, and which of its model calls wait. */
export function Progress({ openRun }: { openRun: OpenRun }): JSX.Element {
  const { batches } = openRun.view.value;
  const waits = openRun.isLive.value ? openRun.waits.value : [];
  const unread = openRun.isLive.value ? unreadIn(openRun.view.value.events) : [];
  const isStoring = unread.length === 0 && openRun.isStoringFiles.value;
  return (
    <>
      {unread.length > 0 && (
        <div class="meters batches" part="progress">
          <label>
            <span class="title">Reading {unread[0]}…</span>
            <progress value={openRun.shareRead.value} />
          </label>
        </div>
      )}
      {isStoring && <Storing />}
      {batches.length > 0 && (
        <div class="meters batches" part="progress">
          {batches.slice(0, MAX_BATCHES).map((batch) => (
            <BatchMeter key={batch.kind + batch.ownerId} batch={batch} />
          ))}
        </div>
      )}
      {waits.length > 0 && <Waiting waits={waits} />}
    </>
  );
}

/** Until its files are stored, a run would not outlast the page, so leaving that asks first. */
function Storing(): JSX.Element {
  useEffect(() => {
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
  return (
    <div class="meters batches" part="progress">
      <label>
        <span class="title">Storing the files…</span>
        <progress />
      </label>
    </div>
  );
}

/** The names of the files that a run was given as they are, and has yet to read. */
function unreadIn(events: readonly RunEvent[]): string[] {
  const names = new Map<string, string>();
  for (const event of events) {
    if (event.type === "file_read") names.delete(event.file);
    else if ("inputFiles" in event) for (const { id, path } of event.inputFiles ?? []) names.set(id, path);
  }
  return [...names.values()];
}

function BatchMeter({ batch: { kind, ownerId, total, ended, failed } }: { batch: Batch }): JSX.Element {
  const count = `${formatNumber(ended)} of ${formatNumber(total)}${failed > 0 ? `, ${formatNumber(failed)} failed` : ""}`;
  return (
    <label>
      <span>
        {count} <span class="meta">{`${ITEM_NOUNS[kind][1]} of ${ownerId}`}</span>
      </span>
      <progress value={ended} max={total} />
    </label>
  );
}

/** For each kind of fault, the words that follow "root is waiting". */
const CAUSES: Record<string, string> = {
  rate_limit: "out the rate limit",
  server: "out a fault at the server",
  cut: "out a reply that was cut off",
  unreachable: "for the server to come back",
  offline: "for a connection",
};

function Waiting({ waits }: { waits: Wait[] }): JSX.Element {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  const { fault, reason, until } = waits.reduce((next, wait) => (wait.until < next.until ? wait : next));
  const seconds = Math.max(1, Math.ceil((until - Date.now()) / 1000));
  const verb = waits.length === 1 ? "is" : "are";
  return (
    <div class="callout banner waiting" data-tone="asking" part="waiting">
      <div>
        <p>
          {`${whoOf(waits)} ${verb} waiting ${CAUSES[fault]}.`}{" "}
          <span role="timer">{`Next try in ${seconds} s.`}</span>
        </p>
        <p class="meta" title={reason}>
          {reason}
        </p>
      </div>
      <Button
        label="Try now"
        icon={RotateCw}
        onClick={() => {
          for (const wait of waits) wait.tryNow();
        }}
      />
    </div>
  );
}

function whoOf(waits: Wait[]): string {
  const [first, ...others] = new Set(waits.map(({ agentId }) => agentId));
  if (others.length > 0) return `${first} and ${plural(others.length, "other")}`;
  if (waits.every(({ isQuery }) => isQuery))
    return `${plural(waits.length, ...ITEM_NOUNS.query)} of ${first}`;
  return waits.length > 1 ? `${waits.length} calls of ${first}` : String(first);
}
