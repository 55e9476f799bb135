import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { GraphNode } from "../../index";
import { Code } from "../content/code";
import { Result } from "../content/value";
import { Scroll, Tabs } from "../kit/controls";
import { asText } from "../kit/format";
import type { OpenRun } from "../state/open-run";
import { AgentPanel } from "./agents/agent-panel";
import { AgentTree } from "./agents/agent-tree";
import { Files } from "./files";
import { Chat } from "./graphs/chat";
import { Firings } from "./graphs/firings";
import { Trail } from "./graphs/trail";

/** The ways to look at a run that has a graph in it. Those with nothing to show are left out. */
export function GraphBody({ openRun }: { openRun: OpenRun }): JSX.Element {
  const view = openRun.view.value;
  const hasAgents = view.agentIds.length > 0;
  const types = new Set(
    (Array.isArray(view.graph?.nodes) ? view.graph.nodes : []).map(
      (node) => (node as GraphNode | null)?.type,
    ),
  );
  const offered = {
    Agents: hasAgents && !view.graph,
    Chat: view.graph?.requiresUserMessage === true || view.events.some(({ type }) => type === "turn_ended"),
    Result: openRun.frontend.leadsWithResult && view.graph && view.result() != null,
    Trail: types.has("prompt"),
    Nodes: true,
    State: view.graph !== undefined && (types.has("chat") || Array.isArray(view.graph.containers)),
    "Its agents": hasAgents && view.graph,
    Files: view.graph && view.files.size + view.inputFiles.length > 0,
  };
  const names = Object.entries(offered).flatMap(([name, isOffered]) => (isOffered ? [name] : []));
  const tab = names.find((name) => name === openRun.selection.tab.value) ?? names[0];
  const pick = (name: string): void => {
    openRun.selection.tab.value = name;
  };
  return (
    <>
      {names.length > 1 && (
        <div class="views" part="views">
          <Tabs names={names} current={tab} onPick={pick} />
        </div>
      )}
      {tab === "Chat" && <Chat openRun={openRun} />}
      {tab === "Result" && (
        <Scroll>
          <div class="transcript" part="transcript">
            <Result view={view} />
          </div>
        </Scroll>
      )}
      {tab === "Trail" && <Trail openRun={openRun} />}
      {tab === "State" && <State openRun={openRun} />}
      {tab === "Nodes" && <Firings openRun={openRun} />}
      {(tab === "Agents" || tab === "Its agents") && <AgentsBody openRun={openRun} />}
      {tab === "Files" && <Files openRun={openRun} />}
    </>
  );
}

export function AgentsBody({ openRun }: { openRun: OpenRun }): JSX.Element {
  return (
    <div class="run-body">
      <AgentTree openRun={openRun} />
      <AgentPanel openRun={openRun} />
    </div>
  );
}

function State({ openRun: { frontend, view } }: { openRun: OpenRun }): JSX.Element {
  const text = useMemo(() => {
    try {
      const { transcripts: _, ...state } = frontend.flowFor(view.value).inspect(view.value);
      return asText(state);
    } catch (error) {
      return (error as Error).message;
    }
  }, [view.value]);
  return (
    <Scroll>
      <div class="transcript">
        <Code text={text} />
      </div>
    </Scroll>
  );
}
