import { invalid } from "../base/errors";
import { type Json, sameJson } from "../base/json";
import { findCell } from "./code-block";
import type { AgentEvent } from "./events/agent-events";
import type { Draft, RunEvent } from "./events/events";
import { isAgentEvent } from "./events/guards";
import type { Journal } from "./journal";
import { abandon, orphansOf } from "./orphans";
import type { Agent } from "./state/agent";
import type { Scope } from "./state/scope";
import type { State } from "./state/state";
import { Attempt } from "./state/walks";
import { offerReplies, repliesReplaced } from "./views/paid-replies";

/** An event to inject, or to put in the place of another. Only these fields are given, and the journal fills in the rest. */
export type Injection =
  | { type: "user_message"; content: string }
  | { type: "user_query"; content: string }
  | { type: "llm_output"; reply: string }
  | { type: "exec_action"; code: string }
  | { type: "exec_output"; output?: string; content?: string }
  | { type: "error_output"; error?: string; output?: string; content?: string; fatal?: boolean }
  | { type: "done_output"; result: Json };

/**
 * A new run from a journal's first events. A call, or a node with side effects, that was under way there
 * has happened whatever the branch does, so the branch inherits its result, as it does the reading of its files.
 * `first` stands in for as many of the journal's next events. The branch has the limits that the journal has now.
 */
export function branch(journal: Journal, length: number, first: Draft[] = []): Journal {
  const fork = journal.fork(length);
  fork.append(first);
  const { filesToRead } = fork.state;
  if (filesToRead.size > 0)
    fork.append(journal.events.filter((event) => event.type === "file_read" && filesToRead.has(event.file)));
  const scopeOf = (event: RunEvent): Scope | undefined => {
    const scope = "scope" in event ? fork.state.scopes.get(event.scope ?? "") : undefined;
    return scope?.isOpen ? scope : undefined;
  };
  const later = journal.events.slice(length + first.length).filter(scopeOf);
  const byScope = Map.groupBy(later, scopeOf);
  const inherited = later.filter((event) => {
    const scope = scopeOf(event);
    if (scope instanceof Attempt && scope.started.sideEffect && ranThrough(byScope.get(scope) ?? [], scope))
      return true;
    const record = event.type === "call_ended" ? scope?.calls.get(event.call) : undefined;
    return record?.started !== undefined && !record.started.nested;
  });
  fork.append(inherited);
  const { settings } = journal.state;
  if (!sameJson(settings, fork.state.settings)) fork.append([{ type: "run_configured", settings }]);
  return fork;
}

/** Whether a node went on to its end with no help from people or nested work, which a branch may do otherwise. */
function ranThrough(later: RunEvent[], attempt: Attempt): boolean {
  if (later.at(-1)?.type !== "node_ended" || attempt.nested.length + attempt.unanswered.size > 0)
    return false;
  return !later.some(
    (event) => event.type === "call_asked" || (event.type === "call_started" && event.nested),
  );
}

/** The events that carry out an injection into some agents. */
export function injections(state: State, agents: Agent[], injection: Injection): Draft[] {
  const events: Draft[] = state.failure ? [{ type: "run_resumed" }] : [];
  const ended = new Set<string | undefined>();
  for (const agent of agents) {
    const draft = toDraft(agent.id, injection);
    if (ended.has(agent.id)) continue;
    if (!isNote(draft)) {
      for (const orphan of orphansOf(agent)) {
        ended.add(orphan.agentId);
        events.push(orphan);
      }
      const answersAction =
        draft.type === "llm_output" ? agent.phase === "thinking" : draft.type !== "exec_action";
      if (agent.acting && !answersAction) events.push(abandon(agent, false, "Your last step was cut off."));
    }
    events.push(draft);
  }
  return events;
}

/** A branch in which one event of a journal's first `length` is another. It takes the replies of what it replaces. */
export function replaced(journal: Journal, length: number, id: string, injection: Injection): Journal {
  const fork = withReplacement(journal, length, id, injection);
  const old = journal.events[fork.base?.length ?? 0] as RunEvent;
  const isChanged = Object.entries(injection).some(
    ([field, value]) => !sameJson(value, Reflect.get(old, field)),
  );
  if (isChanged) fork.append(offerReplies(repliesReplaced(fork, old)));
  return fork;
}

function withReplacement(journal: Journal, length: number, id: string, injection: Injection): Journal {
  const events = journal.events.slice(0, length);
  const index = events.findIndex((event) => event.id === id);
  const old = events[index];
  if (old?.type === "user_message" && injection.type === old.type) {
    return branch(journal, index, [{ ...old, content: String(injection.content), injected: true }]);
  }
  if (!old || !isAgentEvent(old)) throw invalid(`No agent of this run has an event "${id}".`);
  const draft = toDraft(old.agentId, injection);
  const agent = journal.state.agent(old.agentId);

  const isResult = agent.outcome === old;
  if (
    "resumedFrom" in draft &&
    old.type !== "supervising_output" &&
    "content" in old &&
    "resumedFrom" in old &&
    (old.ending || isResult)
  ) {
    const kept = isResult && agent.parent ? untilParentMoves(events.slice(index + 1), agent) : [];
    // Each kept event stays in its place, so its id holds, and with it every reference to it.
    const fork = branch(journal, index, [
      { ...draft, ending: old.ending, resumedFrom: old.resumedFrom } as Draft,
      ...kept,
    ]);
    if (kept.length > 0 && fork.state.failure) fork.append([{ type: "run_resumed" }]);
    return fork;
  }
  if (old.type !== draft.type || ("resumedFrom" in old && !old.injected)) {
    throw invalid(`A ${draft.type} cannot take the place of this ${old.type}. Inject it instead.`);
  }
  const edited = old.type === "user_query" ? { ...old, ...draft } : draft;
  // A child's query was appended together with its siblings' and its parent's wait.
  const rest = agent.parent && old.seq === 0 ? events.slice(index + 1) : [];
  return branch(journal, index, [
    edited,
    ...rest.slice(0, rest.findIndex(({ type }) => type === "supervising_output") + 1),
  ]);
}

/** What happened before a child's parent went on cannot have depended on the child's result. */
function untilParentMoves(later: RunEvent[], child: Agent): RunEvent[] {
  const ancestors = new Set<string>();
  for (let agent = child.parent; agent; agent = agent.parent) ancestors.add(agent.id);
  const end = later.findIndex(
    (event) => isAgentEvent(event) && ancestors.has(event.agentId) && !isNote(event),
  );
  const kept = end < 0 ? later : later.slice(0, end);
  // Children that were abandoned by that move are not abandoned in the branch.
  return kept.slice(
    0,
    kept.findLastIndex((event) => event.type !== "error_output" || event.error !== "abandoned") + 1,
  );
}

/** A note is an injected message or output. The agent reads it on its next turn, and a cell under way goes on. */
export function isNote(event: Draft<AgentEvent>): boolean {
  if (!event.injected) return false;
  return (
    event.type === "user_query" ||
    event.type === "exec_output" ||
    (event.type === "error_output" && !event.fatal)
  );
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
      return { type: event.type, ...marks, reply, ...findCell(reply), ...free };
    }
    case "exec_action":
      return { type: event.type, ...marks, code: text("code", event.code), ownSeed: true };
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
