// Work that is done on many items side by side: a cell's queries, its sub-agents, and the items of a `map`.

import { type Json, sameJson } from "../../base/json";
import type { FailedItem } from "../events/event-fields";
import type { Agent, Cell } from "../state/agent";
import type { CallEnding, CallRecord } from "../state/scope";
import type { State } from "../state/state";
import { Attempt, ITEM_FAILED, WalkRecord } from "../state/walks";

/** The names of the calls that work on items. */
export const QUERY = "llm_query";
export const LAUNCH = "launch_subagents";

type Kind = FailedItem["kind"];

/** Queries, sub-agents or items of a `map` that are under way side by side. */
export interface Batch {
  kind: Kind;
  ownerId: string;
  total: number;
  /** How many have ended, the failed ones included. */
  ended: number;
  failed: number;
}

export function queriesOf(cell: Cell): CallRecord[] {
  return [...cell.calls]
    .filter(([, { started }]) => started?.name === QUERY)
    .sort(([a], [b]) => a - b)
    .map(([, record]) => record);
}

/** The cell's queries, sub-agents and graphs that failed. */
export function failedItemsIn(cell: Cell): FailedItem[] {
  return itemsIn(cell).flatMap(({ failure }) => failure ?? []);
}

/** An item that has ended, with the prompt and the inputs by which a later try at it is recognised. */
interface Item {
  prompt: unknown;
  inputs?: Json;
  failure?: FailedItem;
}

function itemsIn(cell: Cell): Item[] {
  const failure = (kind: Kind, index: number, error?: { message: string }): FailedItem | undefined =>
    error && { kind, ownerId: cell.agent.id, index, message: error.message };
  const queries = queriesOf(cell).flatMap(({ started, ended }, index): Item[] => {
    // A lone query with wrong arguments is a mistake in the code, and does not count as a failed item.
    if (!ended || (ended.error && !ended.error.fault && cell.queries === 0)) return [];
    const { prompt, system } = Object(started?.args);
    return [{ prompt, inputs: system, failure: failure("query", index, ended.error) }];
  });
  const children = cell.children.flatMap(({ origin, outcome, report }, index): Item[] => {
    if (!outcome || (outcome.type === "error_output" && outcome.error === "abandoned")) return [];
    return [
      {
        prompt: origin.content,
        inputs: origin.inputs ?? {},
        failure: failure("agent", index, report?.error),
      },
    ];
  });
  const graphs = [...cell.calls.values()]
    .filter(({ work }) => work)
    .flatMap(({ started, ended }, index): Item[] => {
      const error = ended?.error?.code === ITEM_FAILED ? ended.error : undefined;
      return ended
        ? [{ prompt: started?.name, inputs: started?.args, failure: failure("item", index, error) }]
        : [];
    });
  return [...queries, ...children, ...graphs];
}

/** An agent's failed items, but for those that a later cell has asked for again. */
export function failedItemsOfAgent({ cells }: Agent): FailedItem[] {
  let failed: Item[] = [];
  for (const cell of cells.filter(({ ending }) => ending !== "discarded")) {
    const items = itemsIn(cell);
    if (failed.length > 0) {
      const byPrompt = Map.groupBy(items, ({ prompt }) => prompt);
      failed = failed.filter(
        (old) => !byPrompt.get(old.prompt)?.some(({ inputs }) => sameJson(inputs, old.inputs)),
      );
    }
    failed = failed.concat(items.filter(({ failure }) => failure));
  }
  return failed.flatMap(({ failure }) => failure ?? []);
}

export function failedItemsOf({ agents, walks, reportedFailures }: State): FailedItem[] {
  // An agent that has failed counts as one item itself.
  const ofAgents = agents
    .values()
    .flatMap((agent) => (agent.parent && agent.report?.error ? [] : failedItemsOfAgent(agent)));
  const ofMaps = walks.values().flatMap(({ report, caller, origin }): FailedItem[] => {
    if (report?.error?.code !== ITEM_FAILED || !(caller?.scope instanceof Attempt)) return [];
    const ownerId = caller.scope.started.nodeId;
    return [{ kind: "item", ownerId, index: Number(origin.inputs.index), message: report.error.message }];
  });
  return [...ofAgents, ...ofMaps, ...reportedFailures];
}

export function batchesOf({ agents, walks }: State): Batch[] {
  const batch = (
    kind: Kind,
    ownerId: string,
    ends: (CallEnding | undefined)[],
    total = ends.length,
  ): Batch => ({
    kind,
    ownerId,
    total,
    ended: ends.filter(Boolean).length,
    failed: ends.filter((end) => end?.error).length,
  });
  const ofCells = agents.values().flatMap(({ id, cell }) => {
    if (!cell) return [];
    const ends = queriesOf(cell).map(({ ended }) => ended);
    const reports = cell.waitingOn.map((child) => agents.get(child)?.report);
    return [batch("query", id, ends, Math.max(cell.queries, ends.length)), batch("agent", id, reports)];
  });
  const ofMaps = walks.values().flatMap(({ attempts }) =>
    attempts.values().map(({ nested, started }) => {
      const items = nested.filter((work) => work instanceof WalkRecord && work.origin.isItem);
      return batch(
        "item",
        started.nodeId,
        items.map(({ report }) => report),
      );
    }),
  );
  return [...ofCells, ...ofMaps].filter(({ total, ended }) => total > 1 && ended < total);
}
