import type { Agent } from "./agent";
import type { AgentEvent } from "./agent-events";
import { invalid } from "./errors";
import type { Draft, RunEvent } from "./events";
import { isAgentEvent } from "./guards";
import type { Journal } from "./journal";
import type { Json } from "./json";
import { readReply } from "./reply";
import type { State } from "./state";

/** An event from outside. The journal fills in the rest. */
export type Injection =
  | { type: "user_query"; content: string }
  | { type: "llm_output"; reply: string }
  | { type: "exec_action"; code: string }
  | { type: "exec_output"; output?: string; content?: string }
  | { type: "error_output"; error?: string; output?: string; content?: string; fatal?: boolean }
  | { type: "done_output"; result: Json };

/**
 * A new run from a journal's first events. A call that was under way there has happened, whatever the
 * branch does, so the branch inherits its result.
 */
export function branch(journal: Journal, length: number): Journal {
  const fork = journal.fork(length);
  const inherited = journal.events.slice(length).filter((event) => {
    if (event.type !== "call_ended") return false;
    const record = fork.state.scopes.get(event.scope)?.calls.get(event.call);
    return record?.started !== undefined && record.started.name !== "launch_subagents";
  });
  fork.append(inherited);
  return fork;
}

/** The events that carry out an injection into some agents. */
export function injections(state: State, agents: Agent[], injection: Injection): Draft[] {
  const drafts = agents.map((agent) => toDraft(agent.id, injection));
  const ended = new Set<Agent>();
  const events = agents.flatMap((agent, index) => {
    const draft = drafts[index] as Draft<AgentEvent>;
    if (ended.has(agent) || isNote(draft)) return ended.has(agent) ? [] : [draft];
    const orphans = unfinishedBelow(agent);
    for (const orphan of orphans) ended.add(orphan);
    const answersItself =
      draft.type === "llm_output" ? agent.phase === "thinking" : draft.type !== "exec_action";
    return [
      ...orphans.map((orphan) => abandon(orphan, true, "Its parent no longer waits for it.")),
      ...(agent.acting && !answersItself ? [abandon(agent, false, "Your last step was cut off.")] : []),
      draft,
    ];
  });
  return state.summary.failure ? [{ type: "run_resumed" }, ...events] : events;
}

/** A branch in which one event of a journal's first `length` is another. */
export function replaced(journal: Journal, length: number, id: string, injection: Injection): Journal {
  const events = journal.events.slice(0, length);
  const index = events.findIndex((event) => event.id === id);
  const old = events[index];
  if (!old || !isAgentEvent(old)) throw invalid(`No agent of this run has an event "${id}".`);
  const draft = toDraft(old.agentId, injection);
  const agent = journal.state.agent(old.agentId);

  if ("ending" in old && old.ending && "resumedFrom" in draft) {
    const fork = journal.fork(index);
    const isResult = agent.parent && agent.outcome === old;
    const kept = isResult ? untilParentMoves(events.slice(index + 1), agent) : [];
    // Each kept event stays in its place, so its id holds, and with it every reference to it.
    fork.append([{ ...draft, ending: old.ending, resumedFrom: old.resumedFrom } as Draft, ...kept]);
    return fork;
  }
  if (old.type !== draft.type || "resumedFrom" in old) {
    throw invalid(`A ${draft.type} cannot take the place of this ${old.type}. Inject it instead.`);
  }
  const fork = journal.fork(index);
  const edited = old.type === "user_query" ? { ...old, ...draft } : draft;
  // A child's query was appended together with its siblings' and its parent's wait.
  const rest = edited === draft || !agent.parent || old.seq > 0 ? [] : events.slice(index + 1);
  fork.append([edited, ...rest.slice(0, rest.findIndex(({ type }) => type === "supervising_output") + 1)]);
  return fork;
}

/** What happened before a child's parent went on cannot have depended on the child's result. */
function untilParentMoves(later: RunEvent[], child: Agent): RunEvent[] {
  const ancestors = new Set<string>();
  for (let agent = child.parent; agent; agent = agent.parent) ancestors.add(agent.id);
  const end = later.findIndex((event) => {
    if (event.type === "run_halted") return true;
    if (!isAgentEvent(event)) return false;
    if (event.type === "error_output" && (event.error === "interrupted" || event.error === "abandoned"))
      return true;
    return ancestors.has(event.agentId) && !isNote(event);
  });
  return end < 0 ? later : later.slice(0, end);
}

/** A note is read on the agent's next turn, and disturbs no cell. */
function isNote(event: Draft<AgentEvent>): boolean {
  if (!event.injected) return false;
  return (
    event.type === "user_query" ||
    event.type === "exec_output" ||
    (event.type === "error_output" && !event.fatal)
  );
}

function unfinishedBelow(agent: Agent): Agent[] {
  return agent.children
    .filter((child) => !child.outcome)
    .flatMap((child) => [...unfinishedBelow(child), child]);
}

function abandon({ id: agentId }: Agent, fatal: boolean, content: string): Draft {
  const report = { output: "", content, resumedFrom: [], ending: "abandoned" as const };
  return { type: "error_output", agentId, injected: true, error: "abandoned", fatal, ...report };
}

function toDraft(agentId: string, given: Injection): Draft<AgentEvent> {
  const event = JSON.parse(JSON.stringify(given)) as Injection;
  const marks = { agentId, injected: true };
  const text = (name: string, value: unknown): string => {
    if (typeof value !== "string") throw invalid(`An injected ${event.type} needs its ${name} as a string.`);
    return value;
  };
  switch (event.type) {
    case "user_query":
      return { type: event.type, ...marks, content: text("content", event.content) };
    case "llm_output": {
      const reply = text("reply", event.reply);
      const free = { model: "injected", inputTokens: 0, outputTokens: 0 };
      return { type: event.type, ...marks, reply, ...readReply(reply), ...free };
    }
    case "exec_action":
      return { type: event.type, ...marks, code: text("code", event.code) };
    case "exec_output":
    case "error_output": {
      const content = text("content or output", event.content ?? event.output);
      const report = { ...marks, content, output: text("output", event.output ?? content), resumedFrom: [] };
      if (event.type === "exec_output") return { type: event.type, ...report };
      return {
        type: event.type,
        ...report,
        error: text("error", event.error ?? "injected"),
        fatal: event.fatal === true,
      };
    }
    case "done_output":
      return {
        type: event.type,
        ...marks,
        result: event.result ?? null,
        output: "",
        content: "",
        resumedFrom: [],
      };
    default:
      throw invalid(`An event of type "${(event as RunEvent).type}" cannot be injected.`);
  }
}
