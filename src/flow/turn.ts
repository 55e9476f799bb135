import { tighter, WHOLE } from "../agent/history";
import { ModelClient } from "../model/client";
import { ModelError } from "../model/failure";
import type { Agent } from "../run/agent";
import { isItemFault, RunFailure } from "../run/errors";
import { DEFAULT_MODEL, estimateTokens } from "../run/model";
import { readReply } from "../run/reply";
import type { Answer } from "./gate";
import type { Host } from "./host";
import { modelOf } from "./models";
import { promptFor } from "./prompting";
import type { Task } from "./task";

/** The share of a known context that a prompt may fill, by an estimate that runs low on code and data. */
const CONTEXT_SHARE = 0.6;

/** An agent's model turn. A history that the model has no room for is compacted until it fits. */
export async function takeTurn(host: Host, task: Task, agent: Agent): Promise<void> {
  const { id: agentId } = agent;
  const { engine, signal } = task;
  const name = agent.origin.model ?? DEFAULT_MODEL;
  const client = modelOf(host, name);
  const contextTokens = client instanceof ModelClient ? client.config?.contextTokens : undefined;
  let { compaction } = agent;
  const record = ({ reply: { text, truncated, model, cachedTokens }, usage, ...marks }: Answer): void => {
    const output = {
      reply: text,
      ...readReply(text, truncated),
      model,
      ...marks,
      ...usage,
      cachedTokens,
      compaction,
    };
    task.append([{ type: "llm_output", agentId, ...output }]);
  };
  for (;;) {
    const messages = promptFor(host, task.journal.state.settings, agent, compaction);
    const next = tighter(compaction ?? WHOLE, agent.replies);
    if (!next || !contextTokens || estimateTokens(messages) <= CONTEXT_SHARE * contextTokens) {
      try {
        return await engine.gate.ask({
          model: name,
          request: { agentId, messages, tools: [] },
          callId: `${agentId}/${agent.replies}`,
          owner: agent.caller && { scope: agent.caller.scope.id, call: agent.caller.call },
          signal,
          windDown: AbortSignal.any([signal, engine.windDown]),
          record,
        });
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.fault !== "context" || !next) return fail(task, agent, error);
      }
    }
    compaction = next;
  }
}

/** A prompt that the model will not take ends its agent alone, if there is other code to tell. */
function fail(task: Task, { id: agentId, caller }: Agent, { fault, message }: ModelError): void {
  if (!caller || !isItemFault(fault)) throw new RunFailure("LLM_FAILED", message, { fault });
  const report = { output: "", content: message, resumedFrom: [] };
  task.append([{ type: "error_output", agentId, error: "prompt_refused", fatal: true, ...report }]);
}
