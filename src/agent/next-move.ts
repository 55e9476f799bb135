import { DEFAULT_LIMITS, dollarLimit, turnLimit } from "../contracts/limits";
import { DEFAULT_MODEL, totalTokens } from "../contracts/model";
import type { Draft } from "../run/events/events";
import type { Agent, Cell } from "../run/state/agent";
import type { State } from "../run/state/state";
import { callNotesOf } from "./call-notes";

/** The share of a budget at which the root is told to wrap up. */
const LOW_BUDGET = 0.8;
const FEW_TURNS = 3;

/** An agent's next transition. `action` is absent where the journal has it already, left open. */
interface Move {
  kind: "think" | "execute";
  action?: Draft;
}

/** What an agent does next, from its phase alone. Gives nothing while it waits, and once it has finished. */
export function nextMove(state: State, agent: Agent): Move | undefined {
  const agentId = agent.id;
  switch (agent.phase) {
    case "observed": {
      const model = agent.origin.model ?? DEFAULT_MODEL;
      const cutOff = overtakenCells(agent).flatMap((cell) => callNotesOf(cell, [], "rolled back").notes);
      const notice = [...cutOff, limitNotice(state, agent)].filter(Boolean).join("\n\n") || undefined;
      return { kind: "think", action: { type: "llm_action", agentId, model, notice } };
    }
    case "thinking":
      return { kind: "think" };
    case "replied": {
      const code = agent.events.findLast((event) => event.type === "llm_output")?.code ?? "";
      return { kind: "execute", action: { type: "exec_action", agentId, code, ownSeed: true } };
    }
    case "resumable": {
      const { action, waitingOn = [] } = agent.cell ?? {};
      const code = action?.code ?? "";
      return { kind: "execute", action: { type: "resume_action", agentId, code, resumedFrom: waitingOn } };
    }
    case "executing":
      return { kind: "execute" };
    default:
      return undefined;
  }
}

/** Observations for the actions that are open when a run stops. */
export function interruptions(state: State, content: string): Draft[] {
  return [...state.agents.values()]
    .filter((agent) => agent.acting)
    .map(({ id: agentId }) => {
      const report = { output: "", content, resumedFrom: [] };
      return { type: "error_output", agentId, error: "interrupted", fatal: true, ...report };
    });
}

/** The cells that an injection has ended since the agent's last reply. Its model has not heard how their calls went. */
export function overtakenCells({ cells, events }: Agent): Cell[] {
  const lastAsked = events.findLast(({ type }) => type === "llm_action")?.seq ?? -1;
  const since = cells.slice(cells.findLastIndex(({ end }) => (end?.seq ?? Infinity) < lastAsked) + 1);
  return since.filter(({ end }) => end?.injected);
}

/** What the model is told when its turns or the budget are running out. */
function limitNotice({ settings, usage, cost }: State, agent: Agent): string | undefined {
  const turnsLeft = turnLimit(settings, agent) - agent.turns;
  if (turnsLeft <= 1) return "This is your last turn. Call done() now with the best answer you have.";
  if (turnsLeft === FEW_TURNS && agent.turns > 0)
    return `You have ${FEW_TURNS} turns left, this one included.`;
  if (agent.parent) return undefined;
  const tokens = settings.limits.tokens ?? DEFAULT_LIMITS.tokens;
  const dollars = dollarLimit(settings.limits);
  const used =
    totalTokens(usage) >= LOW_BUDGET * tokens
      ? `${totalTokens(usage)} of its budget of ${tokens} tokens`
      : cost.knownDollars >= LOW_BUDGET * dollars &&
        `$${cost.knownDollars.toPrecision(3)} of its budget of $${dollars}`;
  return used ? `The run has used ${used}. Start nothing large, and finish soon.` : undefined;
}
