import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Run, RunEvent } from "../../index";
import { Code, LongText } from "../content/code";
import { Dot, describeStatus } from "../content/status";
import { Result, Value, Values } from "../content/value";
import { Scroll, Select } from "../kit/controls";
import { formatAge, formatCount, plural } from "../kit/format";
import type { ListedRun } from "../state/frontend";
import type { OpenRun } from "../state/open-run";
import { ShownRun } from "../workspace/run-files";
import { formatCost } from "./parts/cost";

const PAGE = 40;

/** The other runs that have a beginning in common with this one. */
export function relativesOf({ id, frontend }: OpenRun): ListedRun[] {
  const runs = frontend.runs.value;
  const origins = new Map(runs.map((run) => [run.id, run.origin?.id]));
  // `room` ends the search where restored runs name one another as origins.
  const rootOf = (of: string, room = runs.length): string =>
    origins.get(of) && room > 0 ? rootOf(origins.get(of) as string, room - 1) : of;
  return runs.filter((run) => run.id !== id && rootOf(run.id) === rootOf(id));
}

/** Two branches side by side, from where they part. */
export function Compare({ openRun }: { openRun: OpenRun }): JSX.Element {
  const { frontend } = openRun;
  const { otherId } = openRun.selection;
  const [other, setOther] = useState<Run>();
  const run = openRun.run.value;
  useEffect(
    () => void frontend.attempt(async () => setOther(await frontend.load(otherId.value ?? ""))),
    [otherId.value],
  );
  if (!other) return <Scroll />;
  const shared = run.sharedLength(other);
  const labels = relativesOf(openRun).map(({ id, origin, createdAt }, index) => [
    id,
    `${index + 1}. ${origin ? `Branch at step ${origin.step}` : "The original"}, ${formatAge(createdAt)}`,
  ]);
  return (
    <Scroll>
      <p class="divider">They part after {plural(shared, "event")}</p>
      <div class="compare">
        <Branch label="This run" run={run} from={shared}>
          <h2>This run</h2>
        </Branch>
        <Branch key={other.id} label="The other run" run={other} from={shared}>
          <Select
            label="Compare with"
            value={other.id}
            options={Object.fromEntries(labels)}
            onPick={(id) => {
              otherId.value = id;
            }}
          />
        </Branch>
      </div>
    </Scroll>
  );
}

function Branch({
  label,
  run,
  from,
  children,
}: {
  label: string;
  run: Run;
  from: number;
  children: JSX.Element;
}): JSX.Element {
  const [most, setMost] = useState(PAGE);
  const [status, tone] = describeStatus(run.status, false);
  const moments = run.events.slice(from).flatMap((event) => momentOf(event) ?? []);
  const result = run.result();
  return (
    <ShownRun.Provider value={run}>
      <section class="transcript" aria-label={label}>
        <header>{children}</header>
        <p class="meta status">
          <Dot tone={tone} /> {status} · {plural(run.steps, "step")} ·{" "}
          {formatCount(run.usage.inputTokens + run.usage.outputTokens)} tokens
          {run.cost.knownDollars > 0 && ` · ${formatCost(run.cost)}`}
        </p>
        {result !== undefined && <Result view={run} />}
        {moments.slice(0, most).map(([title, content], index) => (
          <div class="moment" key={index}>
            <h3 class="meta">{title}</h3>
            {content()}
          </div>
        ))}
        {moments.length > most && (
          <button type="button" onClick={() => setMost(most + PAGE)}>
            Show more ({moments.length - most})
          </button>
        )}
      </section>
    </ShownRun.Provider>
  );
}

/** What a person would want to compare of an event, if anything. */
function momentOf(event: RunEvent): [[title: string, content: () => JSX.Element]] | undefined {
  const by = `${"nodeId" in event ? event.nodeId : (event.agentId ?? "user")}${event.injected ? " (edited)" : ""}`;
  if (event.type === "exec_action") return [[`${by} ran`, () => <Code text={event.code} />]];
  if (event.type === "done_output") return [[`${by} answered`, () => <Value value={event.result} />]];
  if (event.type === "node_ended") return [[by, () => <Values values={event.outputs ?? {}} />]];
  const text =
    "content" in event
      ? event.content
      : event.type === "node_failed"
        ? event.error
        : event.type === "node_skipped" && `Skipped. ${event.reason}`;
  return text ? [[by, () => <LongText text={text} />]] : undefined;
}
