import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent, AgentSummary, Summary } from "../../../index";
import { CallList } from "../../content/call-list";
import { FailedItems } from "../../content/failed-items";
import { Summarised } from "../../content/reasoning";
import { Scroll } from "../../kit/controls";
import { Earlier, PAGE } from "../../kit/earlier";
import { useFollowing } from "../../kit/following";
import type { Session } from "../../state/session";
import { type Editable, EditDialog } from "../parts/edit-dialog";
import { Streaming } from "../parts/streaming";
import { Entry } from "./entry";

interface Props {
  session: Session;
  agent: AgentSummary;
}

export function Transcript({ session, agent }: Props): JSX.Element {
  const view = session.view.value;
  const events = view.trajectory(agent.id);
  const [first, setFirst] = useState<number>();
  const [editing, setEditing] = useState<Editable>();
  const { scroller, content, following, onScroll } = useFollowing();
  // Earlier entries leave the page only while the reader is at its end.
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
              session={session}
              onEdit={onEdit}
            />,
            <Summarised key={`${event.id} summary`} summary={summaries.get(event.id)} />,
            <CallList key={`${event.id} calls`} events={callsOf.get(event.id) ?? []} />,
          ])}
        {agent.phase === "done" && !view.graph && !agent.parentId && <FailedItems view={view} />}
        <Activity session={session} agent={agent} />
      </div>
      {editing && <EditDialog session={session} event={editing} onClose={() => setEditing(undefined)} />}
    </Scroll>
  );
}

/** Events never change, so an entry is drawn once. That also leaves a selection in it alone. */
function StableEntry(props: {
  event: AgentEvent;
  next?: AgentEvent;
  session: Session;
  onEdit?(event: Editable): void;
}): JSX.Element {
  return useMemo(() => <Entry {...props} />, [props.event, props.next]);
}

function Activity({ session, agent }: Props): JSX.Element | null {
  if (!session.isLive.value) return null;
  if (agent.phase === "executing") return <p class="activity">Running the cell…</p>;
  return agent.phase === "thinking" ? (
    <Streaming streams={session.streams.value.filter(({ agentId }) => agentId === agent.id)} />
  ) : null;
}
