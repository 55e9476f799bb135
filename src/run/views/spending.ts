// What a run's model calls have cost.

import { totalTokens, type Usage } from "../../contracts/model";
import type { Draft, RunEvent, TokensSpent } from "../events/events";
import type { Owner } from "../state/scope";
import type { State } from "../state/state";
import { Attempt, callersFrom } from "../state/walks";

export interface Cost {
  /** Absent if the price of any call is unknown. */
  dollars?: number;
  /** What the calls with a known price have cost. */
  knownDollars: number;
}

/** What one agent or node has spent on one model. */
export interface Spending extends Usage, Cost {
  model: string;
  agentId?: string;
  /** The node that asked, or that started the agent. */
  nodeId?: string;
}

interface Charge {
  usage: Usage;
  dollars?: number;
  model?: string;
}

export const NO_COST: Cost = Object.freeze({ dollars: 0, knownDollars: 0 });

/** What an event adds to its run's bill. */
export function chargeIn(event: RunEvent): Charge | undefined {
  if (event.type === "llm_output") {
    const { inputTokens, outputTokens, dollars, model } = event;
    return inputTokens + outputTokens > 0
      ? { usage: { inputTokens, outputTokens }, dollars, model }
      : undefined;
  }
  if (!("usage" in event) || !event.usage || totalTokens(event.usage) === 0) return undefined;
  return { usage: event.usage, dollars: event.dollars, model: event.model };
}

/** A cost with one more call in it. `dollars` is absent if that call's price is unknown. */
export function costWith(cost: Cost, dollars?: number): Cost {
  const knownDollars = cost.knownDollars + (dollars ?? 0);
  const isKnown = cost.dollars !== undefined && dollars !== undefined;
  return Object.freeze({ dollars: isKnown ? knownDollars : undefined, knownDollars });
}

export function spendingOf(events: readonly RunEvent[], state: State): Spending[] {
  const rows = new Map<string, Spending>();
  for (const event of events) {
    const charge = chargeIn(event);
    if (!charge) continue;
    const start = "scope" in event ? events[Number(event.scope?.slice(1))] : undefined;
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

/** The event for a charge that no reply's event carries. Without a `scope`, the call was an agent's turn. */
export function spent(
  { scope, owner, request }: { scope?: string; owner?: Owner; request: { agentId: string } },
  charge: Charge,
): Draft<TokensSpent> {
  return {
    type: "tokens_spent",
    ...charge,
    ...(scope ? { scope, call: owner?.call } : { agentId: request.agentId }),
  };
}
