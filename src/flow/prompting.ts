import { History, WHOLE } from "../agent/history";
import type { AgentInfo } from "../agent/prompt-builder";
import type { Agent } from "../run/agent";
import type { Compaction } from "../run/agent-events";
import type { Message } from "../run/model";
import { type Settings, turnLimit } from "../run/settings";
import type { Host } from "./host";

const histories = new WeakMap<Agent, History>();

/** The prompt of the turn after the first `length` events of a trajectory. */
export function promptFor(
  host: Host,
  settings: Settings,
  agent: Agent,
  compaction: Compaction = WHOLE,
  length = agent.events.length,
): Message[] {
  const { content, inputs = {}, outputSchema, attachments } = agent.origin;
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
    models: [...host.models.keys()],
    canAskUser: host.askUser,
  };
  const { prompts } = host;
  const system: Message = { role: "system", content: prompts.buildSystemPrompt(info) };
  const task = prompts.firstPrompt(info);
  const known = histories.get(agent);
  const history = known?.leadsTo(task, compaction, length) ? known : new History(task, compaction);
  histories.set(agent, history);
  const messages = history.upTo(agent.events, length);
  if (attachments) Object.assign(messages[0] ?? {}, { attachments: [...attachments] });
  return prompts.buildMessages(info, [system].concat(messages));
}
