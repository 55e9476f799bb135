// Finds the replies in a journal that should not be bought again: those of a whole run, of a cell that is rolled
// back, and of what a branch replaces.

import { type Draft, indexOfEvent, type RunEvent } from "../events/events";
import type { NodeStarted } from "../events/graph-events";
import { isAgentEvent } from "../events/guards";
import type { SpareReply } from "../events/run-events";
import type { Journal } from "../journal";
import type { Agent, Cell } from "../state/agent";
import { callersFrom } from "../state/scope";
import { isReplied, replyIn } from "../state/spare-replies";

/** The event that offers replies to later requests, if there are any. */
export function offerReplies(replies: SpareReply[]): Draft[] {
  return replies.length > 0 ? [{ type: "replies_offered", replies }] : [];
}

/** The replies among some of a journal's events, in the order that they were asked for. */
export function repliesAmong(journal: Journal, events: readonly RunEvent[]): SpareReply[] {
  const rejected = new Set(
    events.flatMap((event) =>
      event.type === "node_failed" ? event.redo?.map((call) => `${event.scope}/${call}`) : [],
    ),
  );
  // A reply that was offered again after a rollback, and then taken, is still one reply.
  const offeredAgain = new Map<string, number>();
  const keyOf = ({ hash, reply }: SpareReply): string => hash + reply.text;
  const found = events.flatMap((event) => {
    for (const key of event.type === "replies_offered" ? event.replies.map(keyOf) : [])
      if (offeredAgain.has(key)) offeredAgain.set(key, (offeredAgain.get(key) ?? 0) + 1);
    if (!isReplied(event) || !event.hash) return [];
    const [scope, call] = event.type === "call_ended" ? [event.scope, event.call] : [event.id, 0];
    if (rejected.has(`${scope}/${call}`)) return [];
    const agentId = event.agentId ?? (journal.events[indexOfEvent(scope)] as NodeStarted).nodeId;
    const spare = { hash: event.hash, agentId, reply: replyIn(event), lacks: event.lacks };
    const offers = offeredAgain.get(keyOf(spare)) ?? 0;
    const isCopy = event.reused && offers > 0;
    offeredAgain.set(keyOf(spare), isCopy ? offers - 1 : offers);
    return isCopy ? [] : [{ start: indexOfEvent(scope), call, spare }];
  });
  return found.sort((a, b) => a.start - b.start || a.call - b.call).map(({ spare }) => spare);
}

/** The replies that a cell has had, with those of the agents and graphs that it started. */
export function repliesOf(journal: Journal, cell: Cell): SpareReply[] {
  const { events, state } = journal;
  const isWithin = (event: RunEvent): boolean => {
    if (event.type === "replies_offered" || (event.type === "call_ended" && event.scope === cell.id))
      return true;
    const start = "scope" in event ? events[indexOfEvent(event.scope ?? "")] : event;
    const work =
      start?.type === "node_started" ? state.walk(start.walk) : state.agents.get(event.agentId ?? "");
    return callersFrom(work?.caller).some(({ scope }) => scope === cell);
  };
  return repliesAmong(journal, events.slice(indexOfEvent(cell.id)).filter(isWithin));
}

/**
 * The replies that a new branch's origin had after the fork, up to the end of what `changed` is part of. For a user's
 * message or task that is their turn. For anything else it is the outermost cell around the agent.
 */
export function repliesReplaced(fork: Journal, changed: Partial<RunEvent>): SpareReply[] {
  if (!fork.base) return [];
  const { journal, length } = fork.base;
  let top: Agent | undefined = journal.state.agents.get(changed.agentId ?? "");
  while (top?.parent) top = top.parent;
  const isTurn =
    changed.type === "user_message" || (changed.type === "user_query" && changed.agentId === top?.id);
  const isEnd = (event: RunEvent, index: number): boolean => {
    const isOwn = isAgentEvent(event) && event.agentId === top?.id;
    if (!isTurn) return event.type === "user_message" || (isOwn && "ending" in event);
    return index > 0 && (event.type === "user_message" || (isOwn && event.type === "user_query"));
  };
  const later = journal.events.slice(length);
  const end = later.findIndex(isEnd);
  // What the fork has kept or inherited is not replaced.
  const callOf = (event: RunEvent): string =>
    "call" in event && "scope" in event ? `${event.scope}/${event.call}` : event.id + event.type;
  const kept = new Set(
    fork.events
      .slice(length)
      .filter((event) => "hash" in event)
      .map(callOf),
  );
  return repliesAmong(
    journal,
    later.slice(0, end < 0 ? undefined : end).filter((event) => !kept.has(callOf(event))),
  );
}
