import { history, tighter, WHOLE } from "../agent/history";
import { turnLimit } from "../agent/plan";
import type { AgentInfo } from "../agent/prompt-builder";
import { ModelError } from "../model/failure";
import type { Agent } from "../run/agent";
import type { Compaction } from "../run/agent-events";
import { RunFailure } from "../run/errors";
import { isLlmOutput } from "../run/guards";
import { estimateTokens, type Message } from "../run/model";
import { readReply } from "../run/reply";
import type { Settings } from "../run/settings";
import type { Host } from "./host";
import { DEFAULT_MODEL } from "./models";
import type { Task } from "./task";

/** The share of a known context that a prompt may fill, by an estimate that runs low on code and data. */
const CONTEXT_SHARE = 0.6;

/** An agent's model turn. A history that the model has no room for is compacted until it fits. */
export async function takeTurn(host: Host, task: Task, agent: Agent): Promise<void> {
  const name = agent.origin.model ?? DEFAULT_MODEL;
  const { contextTokens = Infinity } = host.models.client(name);
  const replies = agent.events.filter(isLlmOutput);
  let compaction = replies.findLast(({ injected }) => !injected)?.compaction;
  for (;;) {
    const messages = promptFor(host, task.journal.state.settings, agent, compaction);
    const next = tighter(compaction ?? WHOLE, replies.length);
    if (!next || estimateTokens(messages) <= CONTEXT_SHARE * contextTokens) {
      try {
        const { text, truncated, usage, cachedTokens, model, reused } = await host.models.ask(task, name, {
          agentId: agent.id,
          messages,
        });
        const output = {
          reply: text,
          ...readReply(text, truncated),
          model,
          reused,
          ...usage,
          cachedTokens,
          compaction,
        };
        return task.append([{ type: "llm_output", agentId: agent.id, ...output }]);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.fault !== "context" || !next) throw new RunFailure("LLM_FAILED", error.message);
      }
    }
    compaction = next;
  }
}

/** The prompt of the turn after the first `length` events of a trajectory. */
export function promptFor(
  host: Host,
  settings: Settings,
  agent: Agent,
  compaction: Compaction = WHOLE,
  length?: number,
): Message[] {
  const { content, inputs = {}, outputSchema } = agent.origin;
  const info: AgentInfo = {
    id: agent.id,
    depth: agent.depth,
    maxDepth: settings.maxDepth,
    maxTurns: turnLimit(settings, agent),
    maxOutputLength: settings.maxOutputLength,
    query: content,
    inputs,
    outputSchema,
    tools: host.tools.descriptions,
    models: host.models.names,
    canAskUser: host.askUser,
  };
  const { prompts } = host;
  const system: Message = { role: "system", content: prompts.buildSystemPrompt(info) };
  return prompts.buildMessages(info, [
    system,
    ...history(prompts.firstPrompt(info), agent.events.slice(0, length), compaction),
  ]);
}
