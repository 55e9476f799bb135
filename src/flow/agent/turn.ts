import { askWithinContext } from "../../agent/prompt/compaction";
import { RunFailure } from "../../base/errors";
import { DEFAULT_MODEL } from "../../contracts/model";
import { isItemFault } from "../../contracts/model-faults";
import { ModelError } from "../../model/model-error";
import { findCell } from "../../run/code-block";
import type { Agent } from "../../run/state/agent";
import type { Task } from "../driver/task";
import type { Host } from "../host";
import type { Answer } from "../models/gateway-call";
import { type Ask, planSummary, summarise } from "./agent-summary";
import { promptFor } from "./prompting";

/** An agent's model turn. A history that leaves the model too little room is summarised first. */
export async function takeTurn(host: Host, task: Task, agent: Agent): Promise<void> {
  const { id: agentId, origin, options, caller } = agent;
  const { driver, signal } = task;
  const record = ({ reply, usage, ...marks }: Answer): void => {
    const { text, reasoning, truncated, model, cachedTokens } = reply;
    const output = {
      reply: text,
      reasoning,
      ...findCell(text, truncated),
      model,
      ...marks,
      ...usage,
      cachedTokens,
    };
    task.append([{ type: "llm_output", agentId, ...output }]);
  };
  const ask: Ask = (messages, question) =>
    driver.gateway.ask({
      ...question,
      model: origin.model ?? DEFAULT_MODEL,
      request: { agentId, messages, tools: [], effort: options.effort, maxTokens: options.maxOutputTokens },
      owner: caller && { scope: caller.scope.id, call: caller.call },
      signal,
      windDown: AbortSignal.any([signal, driver.windDown]),
    });
  await driver.gateway.describeModels();
  await askWithinContext({
    ask: (compacts) =>
      ask(promptFor(host, task.journal, agent), { callId: `${agentId}/${agent.replies}`, compacts, record }),
    plan: (room) => planSummary(host, task.journal, agent, room),
    summarise: (compaction, notes) =>
      summarise(host, task, agent, compaction, notes === "with notes" ? ask : undefined),
  }).catch((error) => {
    if (!(error instanceof ModelError)) throw error;
    fail(task, agent, error);
  });
}

/** A prompt that the model will not take ends its agent alone, if there is other code to tell. */
function fail(task: Task, { id: agentId, caller }: Agent, { fault, message }: ModelError): void {
  if (!caller || !isItemFault(fault)) throw new RunFailure("LLM_FAILED", message, { fault });
  const report = { output: "", content: message, resumedFrom: [] };
  task.append([{ type: "error_output", agentId, error: "prompt_refused", fatal: true, ...report }]);
}
