import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { AgentPanel } from "./agent-panel";
import { AgentTree } from "./agent-tree";
import { Tabs } from "./controls";
import { Files } from "./files";
import { Firings } from "./firings";
import type { Session } from "./session";

/** The ways to look at a run that has a graph in it. Those with nothing to show are left out. */
export function GraphBody({ session }: { session: Session }): JSX.Element {
  const view = session.view.value;
  const hasAgents = view.agentIds.length > 0;
  const offered = {
    Agents: hasAgents && !view.graph,
    Nodes: true,
    "Its agents": hasAgents && view.graph,
    Files: view.graph && view.files.size > 0,
  };
  const names = Object.entries(offered).flatMap(([name, isOffered]) => (isOffered ? [name] : []));
  const [picked, setPicked] = useState<string>();
  const tab = names.find((name) => name === picked) ?? names[0];
  return (
    <>
      {names.length > 1 && (
        <div class="views">
          <Tabs names={names} current={tab} onPick={setPicked} />
        </div>
      )}
      {tab === "Nodes" && <Firings session={session} />}
      {tab?.match(/agents/i) && <AgentsBody session={session} />}
      {tab === "Files" && <Files view={view} />}
    </>
  );
}

export function AgentsBody({ session }: { session: Session }): JSX.Element {
  return (
    <div class="run-body">
      <AgentTree session={session} />
      <AgentPanel session={session} />
    </div>
  );
}
