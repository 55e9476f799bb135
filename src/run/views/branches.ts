// What two runs that branched from one another have in common. It is read from the events alone, so it holds for runs
// that were loaded from a store as for those that were made in this page.
import { sameJson } from "../../base/json";
import type { RunEvent } from "../events/events";
import type { NodeStarted } from "../events/graph-events";
import type { CallStarted } from "../events/scope-events";

/** The event that began a side effect: a tool call, a node's firing, or a call to a Flow that serves as a model. */
export type SideEffect = CallStarted | NodeStarted | Extract<RunEvent, { type: "flow_called" }>;

/** How many of their first events two runs have in common. */
export function sharedLength(own: readonly RunEvent[], other: readonly RunEvent[]): number {
  const fork = own.findIndex((event, index) => !sameJson(event, other[index]));
  return fork < 0 ? own.length : fork;
}

/**
 * The side effects after a fork that only the original has. A branch may take some over from after its fork: replacing
 * one child's result keeps what its siblings did, for example. Those are stamped anew, but keep their scope and number.
 */
export function sideEffectsMissing(original: readonly RunEvent[], branch: readonly RunEvent[]): SideEffect[] {
  const fork = sharedLength(original, branch);
  const takenOver = new Set(branch.slice(fork).filter(isSideEffect).map(keyOf));
  return original
    .slice(fork)
    .filter(isSideEffect)
    .filter((event) => !takenOver.has(keyOf(event)));
}

function isSideEffect(event: RunEvent): event is SideEffect {
  if (event.type === "call_started" || event.type === "node_started") return event.sideEffect === true;
  return event.type === "flow_called";
}

function keyOf(event: SideEffect): string {
  if (event.type === "call_started") return JSON.stringify([event.scope, event.call, event.name, event.args]);
  return event.type === "node_started" ? JSON.stringify([event.id, event.nodeId]) : event.callId;
}
