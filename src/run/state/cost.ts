// What model calls add to a run's bill.

import type { Usage } from "../../contracts/model";
import { totalTokens } from "../../contracts/model";
import type { CallAddress } from "../events/event-fields";
import type { Draft, RunEvent } from "../events/events";
import type { TokensSpent } from "../events/run-events";

/** What some model calls have cost. */
export interface Cost {
  /** Absent if the price of any call is unknown. */
  dollars?: number;
  /** What the calls with a known price have cost. */
  knownDollars: number;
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

/** The event for a charge that no reply's event carries. Without a `scope`, the call was an agent's turn. */
export function spent(
  { scope, owner, request }: { scope?: string; owner?: CallAddress; request: { agentId: string } },
  charge: Charge,
): Draft<TokensSpent> {
  return {
    type: "tokens_spent",
    ...charge,
    ...(scope ? { scope, call: owner?.call } : { agentId: request.agentId }),
  };
}
