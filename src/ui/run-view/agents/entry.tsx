import { Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type {
  AgentEvent,
  DoneOutput,
  ErrorOutput,
  Json,
  LlmOutput,
  SupervisingOutput,
  UserQuery,
} from "../../../index";
import { cellReportText } from "../../../index";
import { Code, LongText } from "../../content/code";
import { EntryCard } from "../../content/entry-card";
import { Markdown } from "../../content/markdown";
import { Reasoning } from "../../content/reasoning";
import { Value } from "../../content/value";
import { Button } from "../../kit/controls";
import { formatCount, plural } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";
import { FileChip } from "../../workspace/file-chip";
import { RunFileChips, referencesIn, ShownRun } from "../../workspace/run-files";
import { formatDollars } from "../parts/cost";
import type { Editable } from "../parts/edit-dialog";
import { Exchanges } from "../parts/exchanges";

const MAX_CHIPS = 24;

interface Props<Event = AgentEvent> {
  event: Event;
  next?: AgentEvent;
  openRun: OpenRun;
  onEdit?(event: Editable): void;
}

/** One event of a trajectory, as a person reads it. */
export function Entry(props: Props): JSX.Element | null {
  const { event } = props;
  switch (event.type) {
    case "user_query":
      return <Query {...props} event={event} />;
    case "llm_output":
      return <Reply {...props} event={event} />;
    case "exec_action":
      return event.injected ? (
        <EntryCard kind="reply" label="Injected cell">
          <Code text={event.code} />
        </EntryCard>
      ) : null;
    case "exec_output":
      return (
        <EntryCard kind={event.injected ? "query" : "output"} label={event.injected ? "Note" : "Output"}>
          <LongText text={cellReportText(event)} />
        </EntryCard>
      );
    case "supervising_output":
      return <Children {...props} event={event} />;
    case "error_output":
      return <Fault {...props} event={event} />;
    case "done_output":
      return <Answer {...props} event={event} />;
    case "llm_action":
    case "resume_action":
      return null;
  }
}

function Edit({
  label,
  event,
  onEdit,
}: Pick<Props<Editable>, "event" | "onEdit"> & { label: string }): JSX.Element | null {
  return onEdit ? (
    <Button part="debug" kind="quiet" label={label} icon={Pencil} onClick={() => onEdit(event)} />
  ) : null;
}

function Query({ event, onEdit }: Props<UserQuery>): JSX.Element {
  const label = event.seq === 0 ? "Task" : "Follow-up";
  return (
    <EntryCard kind="query" label={label} actions={<Edit label="Edit task" event={event} onEdit={onEdit} />}>
      <LongText text={event.content} />
      <Inputs {...event} />
    </EntryCard>
  );
}

function Inputs({ inputs = {}, inputFiles }: UserQuery): JSX.Element {
  // A sub-agent is given files that came with another event.
  const read = useContext(ShownRun)?.inputFiles ?? [];
  const entries = Object.entries(inputs);
  return (
    <div class="chips">
      {entries.slice(0, MAX_CHIPS).map(([name, value]) => {
        const references = referencesIn(value, inputFiles ?? read);
        return references ? (
          <RunFileChips key={name} name={name} references={references} />
        ) : (
          <FileChip key={name} name={name} input={{ about: sizeOf(value) }} />
        );
      })}
      {entries.length > MAX_CHIPS && <span class="meta">and {entries.length - MAX_CHIPS} more</span>}
    </div>
  );
}

function sizeOf(value: Json): string {
  if (typeof value === "string")
    return value.length === 1 ? "1 character" : `${formatCount(value.length)} characters`;
  return Array.isArray(value) ? plural(value.length, "item") : typeof value;
}

function Reply({ event, next, openRun, onEdit }: Props<LlmOutput>): JSX.Element {
  const label = event.injected
    ? "Edited reply"
    : `${event.model} · ${event.reused ? "reused" : `${formatCount(event.inputTokens)} in, ${formatCount(event.outputTokens)} out`}${event.dollars ? ` · ${formatDollars(event.dollars)}` : ""}`;
  const actions = (
    <>
      <Edit label="Edit reply" event={event} onEdit={onEdit} />
      {next?.type === "exec_action" && next.code && <Edit label="Edit cell" event={next} onEdit={onEdit} />}
    </>
  );
  const dropped = event.reply.slice(event.codeEnd ?? event.reply.length).trim();
  return (
    <EntryCard kind="reply" label={label} actions={actions}>
      <Reasoning text={event.reasoning} />
      <Markdown text={event.reply.slice(0, event.codeEnd)} />
      {dropped && (
        <details>
          <summary>Text after the cell, which was dropped</summary>
          <LongText text={dropped} />
        </details>
      )}
      {onEdit && !event.injected && <Exchanges openRun={openRun} id={event.id} />}
    </EntryCard>
  );
}

function Children({ event: { waitingOn, agentId }, openRun }: Props<SupervisingOutput>): JSX.Element {
  return (
    <EntryCard kind="children" label={`Launched ${plural(waitingOn.length, "sub-agent")}`}>
      <div class="chips">
        {waitingOn.slice(0, MAX_CHIPS).map((id) => (
          <button
            type="button"
            class="chip"
            key={id}
            onClick={() => {
              openRun.selection.agentId.value = id;
            }}
          >
            {id.slice(agentId.length + 1)}
          </button>
        ))}
        {waitingOn.length > MAX_CHIPS && <span class="meta">and {waitingOn.length - MAX_CHIPS} more</span>}
      </div>
    </EntryCard>
  );
}

function Fault({ event }: Props<ErrorOutput>): JSX.Element {
  if (event.error === "interrupted") return <p class="divider">The run stopped here</p>;
  if (event.error === "abandoned") return <p class="divider">Cut off by an injection</p>;
  return (
    <EntryCard kind="output error" label={event.fatal ? "Failed" : "Error"}>
      <LongText text={cellReportText(event)} />
    </EntryCard>
  );
}

function Answer({ event, onEdit }: Props<DoneOutput>): JSX.Element {
  const { result, output } = event;
  return (
    <>
      {output && (
        <EntryCard kind="output" label="Output">
          <LongText text={output} />
        </EntryCard>
      )}
      <EntryCard
        kind="answer"
        label={
          event.injected
            ? "Edited answer"
            : event.bestEffort
              ? "Best effort: the model’s last words, since it gave no formal answer"
              : "Answer"
        }
        actions={event.agentId !== "root" && <Edit label="Edit answer" event={event} onEdit={onEdit} />}
      >
        {typeof result === "string" ? <Markdown text={result} /> : <Value value={result} />}
      </EntryCard>
    </>
  );
}
