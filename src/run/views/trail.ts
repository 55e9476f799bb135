import type { Failure } from "../../base/errors";
import type { JsonObject } from "../../base/json";
import { DEFAULT_LIMITS } from "../../contracts/limits";
import { totalTokens } from "../../contracts/model";
import type { ToolCallNote } from "../../contracts/node-context";
import type { RunEvent } from "../events/events";
import type { Tried } from "../events/graph-events";
import type { State, Status } from "../state/state";
import { logOf } from "./log";

/** One completed firing along a walk's routing edges. */
export interface TrailHop {
  node: string;
  /** The name of the routing edge that it took, or null on a last hop. */
  edgeOut: string | null;
  startedAt: number;
  finishedAt: number;
  tokensSpent: number;
  toolCalls?: ToolCallNote[];
  logs?: string[];
  /** The edges that were tried, in order, with what their conditions saw. */
  tried?: Tried[];
}

/** A routed run at a glance, at any point. */
export interface RunRecord {
  status: Status;
  /** The next node to run. Once the run is complete, the record that holds its result. */
  curNodeUrn: string | null;
  data: JsonObject;
  hops: TrailHop[];
  /** The tokens that are left. */
  budgetTokens: number;
  /** The actions that are left, or null if the run has no limit on them. */
  budgetActions: number | null;
  startedAt: number;
  finishedAt?: number;
  attempts: number;
  failure?: Failure;
}

export function hopsOf(events: readonly RunEvent[]): TrailHop[] {
  const lines = new Map(logOf(events).map((line) => [line.id, line]));
  /** What each node's failed tries have spent since it last ended. */
  const wasted = new Map<string, number>();
  return events.flatMap((event) => {
    if (event.type === "node_failed" && !event.walk)
      wasted.set(event.nodeId, (wasted.get(event.nodeId) ?? 0) + (lines.get(event.scope)?.tokens ?? 0));
    if (event.type !== "node_ended" || event.walk || !(event.hop || event.tried || event.byToken)) return [];
    const { nodeId: node, at: finishedAt, route, tried, logs, hop } = event;
    const { startedAt = finishedAt, tokens = 0 } = lines.get(event.scope) ?? {};
    const edgeOut = route === undefined ? null : (tried?.at(-1)?.name ?? null);
    const details = {
      ...(hop?.toolCalls && { toolCalls: hop.toolCalls }),
      ...(logs && { logs }),
      ...(tried && { tried }),
    };
    const tokensSpent = tokens + (wasted.get(node) ?? 0);
    wasted.delete(node);
    return [{ node, edgeOut, startedAt, finishedAt, tokensSpent, ...details }];
  });
}

/** What has been extracted so far. */
export function dataOf(events: readonly RunEvent[]): JsonObject {
  const extracted = events.flatMap((event) =>
    event.type === "node_ended" && !event.walk && event.data ? [event] : [],
  );
  extracted.sort(({ rank: a = [0, 0] }, { rank: b = [0, 0] }) => a[0] - b[0] || a[1] - b[1]);
  return Object.fromEntries(extracted.flatMap(({ data = {} }) => Object.entries(data)));
}

export function recordOf(
  events: readonly RunEvent[],
  { status, failure, settings, usage, actions }: State,
): RunRecord {
  const { limits } = settings;
  const last = events.findLast((event) => event.type === "node_ended" && event.hop && !event.walk);
  const report = last?.type === "node_ended" ? last.hop : undefined;
  return {
    status,
    curNodeUrn: status === "COMPLETED" ? (report?.wrote ?? null) : checkpointOf(events),
    data: dataOf(events),
    hops: hopsOf(events),
    budgetTokens: Math.max(0, (limits.tokens ?? DEFAULT_LIMITS.tokens) - totalTokens(usage)),
    budgetActions: limits.actions === undefined ? null : Math.max(0, limits.actions - actions),
    startedAt: events[0]?.at ?? 0,
    finishedAt: status === "RUNNING" || status === "WAITING" ? undefined : events.at(-1)?.at,
    attempts: 1 + events.filter(({ type }) => type === "run_resumed").length,
    failure,
  };
}

/** Where the latest token has gone. */
function checkpointOf(events: readonly RunEvent[]): string | null {
  for (const event of events.toReversed()) {
    if ("walk" in event && event.walk) continue;
    if ("route" in event && event.route !== undefined) return event.tried?.at(-1)?.target ?? null;
    if (event.type === "node_ended" && event.handover)
      return event.handover.next ?? event.handover.go?.[0] ?? null;
    if (event.type === "graph_started" && typeof event.graph.entry === "string") return event.graph.entry;
  }
  const started = events.findLast((event) => event.type === "node_started" && !event.walk);
  return started?.type === "node_started" ? started.nodeId : null;
}
