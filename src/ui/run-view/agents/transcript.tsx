import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent, AgentSummary, Summary } from "../../../index";
import { CallList } from "../../content/call-list";
import { FailedItems } from "../../content/failed-items";
import { Summarised } from "../../content/reasoning";
import { Scroll } from "../../kit/controls";
import { Earlier, PAGE } from "../../kit/earlier";
import { useFollowing } from "../../kit/following";
import type { OpenRun } from "../../state/open-run";
import { type Editable, EditDialog } from "../parts/edit-dialog";
import { Streaming } from "../parts/streaming";
import { Entry } from "./entry";

interface Props {
  openRun: OpenRun;
  agent: AgentSummary;
}

export function Transcript({ openRun, agent }: Props): JSX.Element {
  const view = openRun.view.value;
  const events = view.trajectory(agent.id);
  const [first, setFirst] = useState<number>();
  const [editing, setEditing] = useState<Editable>();
  const { scroller, content, following, onScroll } = useFollowing();
  // Only the last page of entries is shown. That window moves on only while the reader is at the end, so that text
  // which they have scrolled up to does not vanish.
  const start = useRef(0);
  if (following.current || start.current >= events.length) start.current = Math.max(0, events.length - PAGE);
  const from = Math.min(first ?? Infinity, start.current);
  const callsOf = Map.groupBy(
    view.events.filter((event) => "call" in event && event.agentId === agent.id && "scope" in event),
    (event) => ("scope" in event ? event.scope : ""),
  );
  // A summary is shown after the action that it was made for.
  const summaries = new Map<string | undefined, Summary>();
  let latest: string | undefined;
  for (const event of view.events) {
    if (event.agentId !== agent.id) continue;
    if (event.type === "history_summarised") summaries.set(latest, event.summary);
    else if (event.type === "llm_action") latest = event.id;
  }
  const onEdit = view.settings.recordedBy ? undefined : setEditing;
  return (
    <Scroll scroller={scroller} onScroll={onScroll}>
      <div ref={content} class="transcript" part="transcript">
        <Earlier count={from} noun="event" onShow={() => setFirst(Math.max(0, from - PAGE))} />
        {events
          .slice(from)
          .flatMap((event) => [
            <StableEntry
              key={event.id}
              event={event}
              next={events[event.seq + 1]}
              openRun={openRun}
              onEdit={onEdit}
            />,
            <Summarised key={`${event.id} summary`} summary={summaries.get(event.id)} />,
            <CallList key={`${event.id} calls`} events={callsOf.get(event.id) ?? []} />,
          ])}
        {agent.phase === "done" && !view.graph && !agent.parentId && <FailedItems view={view} />}
        <Activity openRun={openRun} agent={agent} />
      </div>
      {editing && <EditDialog openRun={openRun} event={editing} onClose={() => setEditing(undefined)} />}
    </Scroll>
  );
}

/** Events never change, so an entry is drawn once. That also keeps text that the reader has selected in it. */
function StableEntry(props: {
  event: AgentEvent;
  next?: AgentEvent;
  openRun: OpenRun;
  onEdit?(event: Editable): void;
}): JSX.Element {
  return useMemo(() => <Entry {...props} />, [props.event, props.next]);
}

function Activity({ openRun, agent }: Props): JSX.Element | null {
  if (!openRun.isLive.value) return null;
  if (agent.phase === "executing") return <p class="activity">Running the cell…</p>;
  return agent.phase === "thinking" ? (
    <Streaming streams={openRun.streams.shown.value.filter(({ agentId }) => agentId === agent.id)} />
  ) : null;
}
