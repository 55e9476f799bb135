import type { Usage } from "../../contracts/model";
import { indexOfEvent, type RunEvent } from "../events/events";
import type { Cost } from "../state/cost";
import { chargeIn, costWith, NO_COST } from "../state/cost";
import { callersFrom } from "../state/scope";
import type { State } from "../state/state";
import { Attempt } from "../state/walks";

/** What one agent or node has spent on one model. */
export interface Spending extends Usage, Cost {
  model: string;
  agentId?: string;
  /** The node that asked, or that started the agent. */
  nodeId?: string;
}

/** A row for each model that each agent or node has used. */
export function spendingOf(events: readonly RunEvent[], state: State): Spending[] {
  const rows = new Map<string, Spending>();
  for (const event of events) {
    const charge = chargeIn(event);
    if (!charge) continue;
    const start = "scope" in event && event.scope ? events[indexOfEvent(event.scope)] : undefined;
    const agentId = event.agentId ?? start?.agentId;
    const nodeId = start?.type === "node_started" ? start.nodeId : nodeAround(state, agentId);
    const { model = "unknown", usage, dollars } = charge;
    const key = JSON.stringify([model, agentId, nodeId]);
    const row = rows.get(key) ?? { model, agentId, nodeId, inputTokens: 0, outputTokens: 0, ...NO_COST };
    row.inputTokens += usage.inputTokens;
    row.outputTokens += usage.outputTokens;
    rows.set(key, Object.assign(row, costWith(row, dollars)));
  }
  return [...rows.values()];
}

function nodeAround({ agents }: State, agentId = ""): string | undefined {
  for (const { scope } of callersFrom(agents.get(agentId)?.caller))
    if (scope instanceof Attempt) return scope.started.nodeId;
  return undefined;
}
