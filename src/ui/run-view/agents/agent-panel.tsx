import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Tabs } from "../../kit/controls";
import type { OpenRun } from "../../state/open-run";
import { Files } from "../files";
import { BreakpointButton } from "../parts/breakpoint";
import { selectedAgent } from "./agent-tree";
import { Composer } from "./composer";
import { isQueryOf, Queries } from "./queries";
import { Transcript } from "./transcript";
import { Variables } from "./variables";

const TABS = ["Transcript", "Queries", "Variables", "Files"] as const;

export function AgentPanel({ openRun }: { openRun: OpenRun }): JSX.Element {
  const [picked, setTab] = useState<(typeof TABS)[number]>("Transcript");
  const view = openRun.view.value;
  const agent = selectedAgent(openRun);
  const names = TABS.filter((name) => name !== "Queries" || view.events.some(isQueryOf(agent.id)));
  const tab = names.includes(picked) ? picked : "Transcript";
  const isReadOnly = view.settings.recordedBy !== undefined;
  return (
    <section class="panel" aria-label={agent.id}>
      <header part="debug">
        <h2>{agent.id}</h2>
        {!isReadOnly && <BreakpointButton openRun={openRun} id={agent.id} />}
        {!isReadOnly && <Tabs names={names} current={tab} onPick={setTab} />}
      </header>
      {tab === "Transcript" && <Transcript key={agent.id} openRun={openRun} agent={agent} />}
      {tab === "Queries" && <Queries key={agent.id} view={view} agentId={agent.id} />}
      {tab === "Variables" && <Variables key={agent.id} openRun={openRun} agentId={agent.id} />}
      {tab === "Files" && <Files openRun={openRun} />}
      {!isReadOnly && <Composer key={`${agent.id} composer`} openRun={openRun} agent={agent} />}
    </section>
  );
}
