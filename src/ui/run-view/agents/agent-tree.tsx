import type { JSX } from "preact";
import type { AgentSummary, Phase } from "../../../index";
import { Dot, type Tone } from "../../content/status";
import { Rows } from "../../kit/rows";
import type { OpenRun } from "../../state/open-run";
import { Span } from "../parts/span";

const PHASES: Record<Phase, [label: string, tone: Tone]> = {
  observed: ["ready", "idle"],
  replied: ["ready", "idle"],
  resumable: ["ready", "idle"],
  thinking: ["thinking", "busy"],
  executing: ["running", "busy"],
  waiting: ["waiting", "asking"],
  supervising: ["waiting", "idle"],
  done: ["done", "good"],
  failed: ["failed", "bad"],
};

export function AgentTree({ openRun }: { openRun: OpenRun }): JSX.Element {
  const { agents } = openRun.view.value;
  const selected = selectedAgent(openRun).id;
  const isLive = openRun.isLive.value;
  return (
    <div class="tree" part="agents">
      <Rows label="Agents" items={inTreeOrder(agents)} height={32} keyOf={({ id }) => id}>
        {({ id, parentId, depth, phase, span }) => {
          const [label, usual] = PHASES[phase];
          const tone = usual === "busy" && !isLive ? "idle" : usual;
          return (
            <button
              type="button"
              class="row"
              aria-current={id === selected}
              style={{ paddingLeft: `${10 + 14 * depth}px` }}
              onClick={() => {
                openRun.selection.agentId.value = id;
              }}
            >
              <Dot tone={tone} />
              <span class="title">{parentId ? id.slice(parentId.length + 1) : id}</span>
              <span class="meta">{label}</span>
              <Span openRun={openRun} span={span} tone={tone} />
            </button>
          );
        }}
      </Rows>
    </div>
  );
}

/** The agent that was picked, or the first at a step where that one does not exist yet. */
export function selectedAgent({ view, selection: { agentId } }: OpenRun): AgentSummary {
  const { agents } = view.value;
  return agents.find(({ id }) => id === agentId.value) ?? (agents[0] as AgentSummary);
}

function inTreeOrder(agents: AgentSummary[]): AgentSummary[] {
  const childrenOf = Map.groupBy(agents, ({ parentId }) => parentId);
  const below = (id?: string): AgentSummary[] =>
    (childrenOf.get(id) ?? []).flatMap((agent) => [agent, ...below(agent.id)]);
  return below();
}
