import { ModelError } from "../model/failure";
import type { Agent } from "../run/agent";
import { isItemFault, RunFailure } from "../run/errors";
import { DEFAULT_MODEL } from "../run/model";
import { readReply } from "../run/reply";
import { type Ask, summarise } from "./agent-summary";
import type { Answer, Question } from "./gate";
import type { Host } from "./host";
import { promptFor } from "./prompting";
import type { Task } from "./task";

/** An agent's model turn. A history that leaves the model too little room is summarised first. */
export async function takeTurn(host: Host, task: Task, agent: Agent): Promise<void> {
  const { id: agentId, origin, options, caller } = agent;
  const { engine, signal } = task;
  const record = ({ reply, usage, ...marks }: Answer): void => {
    const { text, reasoning, truncated, model, cachedTokens } = reply;
    const output = {
      reply: text,
      reasoning,
      ...readReply(text, truncated),
      model,
      ...marks,
      ...usage,
      cachedTokens,
    };
    task.append([{ type: "llm_output", agentId, ...output }]);
  };
  const ask: Ask = (messages, question) =>
    engine.gate.ask({
      ...question,
      model: origin.model ?? DEFAULT_MODEL,
      request: { agentId, messages, tools: [], effort: options.effort, maxTokens: options.maxOutputTokens },
      owner: caller && { scope: caller.scope.id, call: caller.call },
      signal,
      windDown: AbortSignal.any([signal, engine.windDown]),
    });
  await engine.gate.describeModels();
  for (let compacts: Question["compacts"] = "early"; ; ) {
    try {
      const messages = promptFor(host, task.journal, agent);
      return await ask(messages, { callId: `${agentId}/${agent.replies}`, compacts, record });
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      if (error.room && (await summarise(host, task, agent, error.room, ask))) compacts = "early";
      else if (error.fault === "crowded") compacts = "if refused";
      else return fail(task, agent, error);
    }
  }
}

/** A prompt that the model will not take ends its agent alone, if there is other code to tell. */
function fail(task: Task, { id: agentId, caller }: Agent, { fault, message }: ModelError): void {
  if (!caller || !isItemFault(fault)) throw new RunFailure("LLM_FAILED", message, { fault });
  const report = { output: "", content: message, resumedFrom: [] };
  task.append([{ type: "error_output", agentId, error: "prompt_refused", fatal: true, ...report }]);
}
