import type { Entry } from "../../agent/prompt/compaction";
import { dayOf, History, messagesOf } from "../../agent/prompt/history";
import { listInputs } from "../../agent/prompt/input-list";
import type { AgentInfo } from "../../agent/prompt/prompt-builder";
import { depthLimit, helperModelOf, outputLimit, type Settings, turnLimit } from "../../contracts/limits";
import { DEFAULT_MODEL, type Message, type Summary } from "../../contracts/model";
import type { Journal } from "../../run/journal";
import type { Agent } from "../../run/state/agent";
import { builtinsOf, findBuiltin } from "../builtins/table";
import type { Host } from "../host";

const histories = new WeakMap<Agent, History>();

/** How things stood before some turn, so that its prompt can be made again. `length` counts the agent's events. */
export interface TurnState {
  settings: Settings;
  summary?: Summary;
  length?: number;
}

/** The prompt of an agent's next turn, or of an earlier one. */
export function promptFor(
  host: Host,
  journal: Journal,
  agent: Agent,
  { settings, summary, length }: TurnState = { settings: journal.state.settings, summary: agent.summary },
): Message[] {
  const { prompts } = host;
  const { content, inputs = {}, files = {}, outputSchema, attachments, model = DEFAULT_MODEL } = agent.origin;
  const facts = {
    id: agent.id,
    depth: agent.depth,
    maxDepth: depthLimit(settings, agent),
    maxTurns: turnLimit(settings, agent),
    maxOutputLength: outputLimit(settings, agent),
    cellTimeoutMs: settings.cellTimeoutMs,
    cellMemoryMb: settings.cellMemoryMb,
    limits: settings.limits,
    date: dayOf(journal.events[0]?.at ?? 0),
    query: content,
    inputs,
    inputList: listInputs(inputs, journal.state.files),
    fileCount: Object.keys(files).length,
    outputSchema,
    answersPerson: !agent.caller,
    tools: host.tools.descriptions,
    models: [...host.models.keys()],
    modelFacts: settings.models ?? {},
    model,
    helperModel: helperModelOf(settings, agent),
    canAskUser: host.askUser,
  };
  const info: AgentInfo = {
    ...facts,
    builtins: builtinsOf("agents")
      .filter(({ name }) => findBuiltin("agents", name, host.offer.defaultTools))
      .flatMap((one) => one.describe?.(facts) || []),
  };
  const instructions = [settings.instructions, agent.options.instructions].filter(Boolean).join("\n\n");
  const system =
    prompts.buildSystemPrompt(info) + (instructions && `\n\n## Standing instructions\n${instructions}`);
  const messages = messagesOf(
    prompts.firstPrompt(info),
    entriesOf(journal, agent, settings, length),
    summary,
  );
  if (attachments) Object.assign(messages[0] ?? {}, { attachments: [...attachments] });
  return prompts.buildMessages(info, [{ role: "system", content: system }, ...messages]);
}

export function entriesOf(journal: Journal, agent: Agent, settings: Settings, length?: number): Entry[] {
  const history = histories.get(agent) ?? new History(agent.events, journal.state.files);
  histories.set(agent, history);
  return history.entries(outputLimit(settings, agent), length);
}
