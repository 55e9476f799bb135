import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Tabs } from "../../kit/controls";
import type { Session } from "../../state/session";
import { BreakpointButton } from "../parts/breakpoint";
import { selectedAgent } from "./agent-tree";
import { Composer } from "./composer";
import { Files } from "./files";
import { isQueryOf, Queries } from "./queries";
import { Transcript } from "./transcript";
import { Variables } from "./variables";

const TABS = ["Transcript", "Queries", "Variables", "Files"] as const;

export function AgentPanel({ session }: { session: Session }): JSX.Element {
  const [picked, setTab] = useState<(typeof TABS)[number]>("Transcript");
  const view = session.view.value;
  const agent = selectedAgent(session);
  const names = TABS.filter((name) => name !== "Queries" || view.events.some(isQueryOf(agent.id)));
  const tab = names.includes(picked) ? picked : "Transcript";
  const isReadOnly = view.settings.recordedBy !== undefined;
  return (
    <section class="panel" aria-label={agent.id}>
      <header part="debug">
        <h2>{agent.id}</h2>
        {!isReadOnly && <BreakpointButton session={session} id={agent.id} />}
        {!isReadOnly && <Tabs names={names} current={tab} onPick={setTab} />}
      </header>
      {tab === "Transcript" && <Transcript key={agent.id} session={session} agent={agent} />}
      {tab === "Queries" && <Queries key={agent.id} view={view} agentId={agent.id} />}
      {tab === "Variables" && <Variables key={agent.id} session={session} agentId={agent.id} />}
      {tab === "Files" && <Files view={view} />}
      {!isReadOnly && <Composer key={`${agent.id} composer`} session={session} agent={agent} />}
    </section>
  );
}
