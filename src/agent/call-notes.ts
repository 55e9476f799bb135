// What a model is told about its cell's calls, beyond what the code printed.

import { clip } from "../base/text";
import type { FailedItem } from "../run/events/event-fields";
import type { Agent, Cell } from "../run/state/agent";
import type { CallRecord, Effect } from "../run/state/scope";
import { failedItemsIn, failedItemsOfAgent, LAUNCH, QUERY, queriesOf } from "../run/views/items";
import { type Call, TIMER } from "../sandbox/runtime";

const MAX_LISTED = 20;
const MAX_INDEXES = 200;

interface CallNotes {
  notes: string[];
  /** Something failed or was left undone, so an answer from this very cell may rest on less than it seems to. */
  isIncomplete: boolean;
}

/** A call, and how it ended. */
type NamedEnding = [call: string, ending: "done" | "failed" | "never started" | "cancelled" | "unknown"];

const HEADINGS: Record<NamedEnding[1], string> = {
  done: "These calls were done, and their effects stand",
  failed: "These calls failed",
  "never started": "These calls were never started",
  cancelled: "The cell ended without awaiting these, so they were cancelled",
  unknown: "These calls were cut off, and may or may not have taken effect",
};

export function effectsOf({ calls }: Cell): Effect[] {
  return [...calls.values()].flatMap(({ effects = [] }) => effects);
}

/**
 * `unread` are the calls whose results the code did not take. After a cell that threw or was undone, the model is told
 * of every side effect, so that its next cell does not send the same mail again.
 */
export function callNotesOf(
  cell: Cell,
  unread: Call[],
  ending: "succeeded" | "threw" | "rolled back",
): CallNotes {
  const hasFailed = ending !== "succeeded";
  const failed = failedItemsIn(cell);
  const queries = queriesOf(cell);
  const isUnread = new Set(unread.map(({ id }) => id));
  const isTool = ({ name }: Call): boolean => name !== TIMER && name !== QUERY && name !== LAUNCH;
  const unreadTools = unread.filter(isTool).flatMap((call) => endingsOf(cell.calls.get(call.id), call));
  const unreadAsks = unread.filter(({ name }) => name === QUERY || name === LAUNCH);
  // The code cannot know what a graph, an agent or a Flow had done before it failed.
  const hidesEffects = ({ started, ended }: CallRecord): boolean =>
    started?.name === LAUNCH
      ? failed.length > 0
      : ended?.error !== undefined && (!started?.sideEffect || ended.error.code === "OUTCOME_UNKNOWN");
  const others = [...cell.calls].filter(
    ([id, record]) => !isUnread.has(id) && (hasFailed || hidesEffects(record)),
  );
  const endings = [
    ...others.flatMap(([, record]) => (record.effects || record.ended?.changes ? endingsOf(record) : [])),
    ...unreadTools,
    ...unreadAsks.flatMap(({ id }) => endingsOfEffects(cell.calls.get(id)?.effects)),
    ...unread
      .filter((call) => !isTool(call) && !cell.calls.get(call.id)?.ended)
      .map(({ name }): NamedEnding => [name, "cancelled"]),
  ];
  const kept = cell.results.filter(
    ({ hash, call }) => hash && (isUnread.has(call) || ending === "rolled back"),
  );
  const notes = [
    ...describeQueries(
      failed.filter(({ kind }) => kind === "query"),
      queries.length,
    ),
    ...failed
      .filter(({ kind }) => kind === "item")
      .slice(0, MAX_LISTED)
      .map(({ index, message }) => `Graph call ${index} failed. ${message}`),
    ...describeInner(cell),
    ...describeChildren(
      failed.filter(({ kind }) => kind === "agent"),
      cell,
    ),
    ...Array.from(
      Map.groupBy(endings, ([, ending]) => ending),
      ([ending, alike]) => `${HEADINGS[ending]}: ${tally(alike)}.`,
    ),
    ...(kept.length > 0
      ? [`${kept.length} replies to queries are kept. Asking the very same again costs nothing.`]
      : []),
    ...refusalsIn(cell),
  ];
  // Some unread queries may just have lost a `Promise.race`. If none began, or none was read, an `await` is missing.
  const hasForgotten =
    unreadAsks.length > 0 &&
    (unreadAsks.every(({ id }) => !cell.calls.get(id)?.started) ||
      queries.every(({ started }) => isUnread.has(started?.call ?? -1)));
  // An unknown outcome with no side effect of its own is that of a call which was refused as a repeat.
  const hasTriedAgain = cell.unknown.some(({ effects }) => !effects);
  return {
    notes,
    isIncomplete:
      failed.length + cell.failedInside.length > 0 ||
      hasForgotten ||
      hasTriedAgain ||
      unreadTools.some(([, ending]) => ending !== "done" && ending !== "cancelled"),
  };
}

/** How a call ended, or for one that started a graph or agents, how each of their side effects did. */
function endingsOf({ started, ended, effects = [] }: CallRecord = {}, call?: Call): NamedEnding[] {
  if (!started) return call ? [[nameOf(call), "never started"]] : [];
  const own = started.sideEffect ? [] : [endingOf(nameOf(started), ended, "cancelled")];
  return (started.nested || started.name === QUERY) && !call
    ? endingsOfEffects(effects)
    : [...own, ...endingsOfEffects(effects)];
}

function endingsOfEffects(effects: Effect[] = []): NamedEnding[] {
  return effects.map(({ intent, end }) =>
    endingOf(intent.type === "node_started" ? `the node ${intent.nodeId}` : nameOf(intent), end, "unknown"),
  );
}

function endingOf(name: string, end: Effect["end"], unended: NamedEnding[1]): NamedEnding {
  if (!end?.error) return [name, end ? "done" : unended];
  const { code, message } = end.error;
  if (code === "OUTCOME_UNKNOWN") return [name, "unknown"];
  return code === "NEVER_STARTED"
    ? [name, "never started"]
    : [`${name} (${message.slice(0, 100)})`, "failed"];
}

function nameOf({ name, args }: Pick<Call, "name" | "args">): string {
  const shown = JSON.stringify(args, (_, value) => (typeof value === "string" ? value.slice(0, 60) : value));
  return shown === "{}" ? name : `${name}(${shown.length > 160 ? `${shown.slice(0, 160)}…` : shown})`;
}

function tally(endings: NamedEnding[]): string {
  const counted = Array.from(
    Map.groupBy(endings, ([name]) => name),
    ([name, { length }]) => (length > 1 ? `${name} (${length})` : name),
  );
  return listed(counted, MAX_LISTED, ", ");
}

function listed(items: (string | number)[], most: number, separator: string): string {
  const more = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most), ...more].join(separator);
}

function describeQueries(failed: FailedItem[], total: number): string[] {
  if (failed.length === 0) return [];
  const lines = Array.from(
    Map.groupBy(failed, ({ message }) => message),
    ([message, alike]) =>
      `- ${listed(
        alike.map(({ index }) => index),
        MAX_INDEXES,
        ", ",
      )}: ${clip(message, 400)}`,
  );
  const heading = `${failed.length} of ${total} queries failed, each with an Error in its slot. By their place, from 0:`;
  return [`${heading}\n${listed(lines, MAX_LISTED, "\n")}`];
}

function describeInner({ failedInside }: Cell): string[] {
  const reasons = listed([...new Set(failedInside)], MAX_LISTED, "\n");
  return reasons
    ? [
        `${failedInside.length} items or steps failed inside the graphs or Flows that were called:\n${reasons}`,
      ]
    : [];
}

function describeChildren(failed: FailedItem[], { children }: Cell): string[] {
  const lines = failed.map(({ index, message }) => `- ${index}: ${message}`);
  const heading = `${failed.length} of ${children.length} sub-agents failed, each with an Error in its slot. By their place, from 0:`;
  const lacking = children.flatMap((child) => {
    const count = child.report?.error ? 0 : countBelow(child);
    return count > 0 ? [`${child.id} answered without ${count} of its own items, which had failed.`] : [];
  });
  return [
    ...(failed.length > 0 ? [`${heading}\n${listed(lines, MAX_LISTED, "\n")}`] : []),
    ...(lacking.length > 0 ? [listed(lacking, MAX_LISTED, "\n")] : []),
  ];
}

function countBelow(agent: Agent): number {
  const answered = agent.children.filter(({ report }) => !report?.error);
  return answered.reduce((sum, child) => sum + countBelow(child), failedItemsOfAgent(agent).length);
}

function refusalsIn({ results, calls }: Cell): string[] {
  const lines = results.flatMap(({ call, refused = [] }) =>
    refused.map(
      (reason) =>
        `${calls.get(call)?.started?.name} worked, but text stands for part of its result: ${reason}`,
    ),
  );
  return [...new Set(lines)].slice(0, MAX_LISTED);
}
