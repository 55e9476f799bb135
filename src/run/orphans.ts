import type { Draft } from "./events/events";
import { Agent } from "./state/agent";
import type { NestedWork } from "./state/scope";
import { Scope } from "./state/scope";
import type { WalkRecord } from "./state/walks";

const UNWANTED = "Whatever started it no longer waits for it.";

/** The events that end all unfinished work below an agent, a walk or a piece of code, the deepest first. */
export function orphansOf(parent: Agent | WalkRecord | Scope): Draft[] {
  if (parent instanceof Scope) return parent.nested.flatMap(endOrphan);
  if (!(parent instanceof Agent)) return [...parent.attempts, ...parent.failed.values()].flatMap(orphansOf);
  return [...parent.children.flatMap(endOrphan), ...(parent.cell ? orphansOf(parent.cell) : [])];
}

function endOrphan(orphan: NestedWork): Draft[] {
  if (orphan instanceof Agent)
    return orphan.outcome ? [] : [...orphansOf(orphan), abandon(orphan, true, UNWANTED)];
  return orphan.report ? [] : failWalk(orphan as WalkRecord, UNWANTED);
}

export function failWalk(walk: WalkRecord, error: string, itemFailed?: true): Draft[] {
  return [...orphansOf(walk), { type: "graph_ended", walk: walk.id, error, itemFailed }];
}

export function abandon({ id: agentId }: Agent, fatal: boolean, content: string): Draft {
  const report = { output: "", content, resumedFrom: [], ending: "abandoned" as const };
  return { type: "error_output", agentId, injected: true, error: "abandoned", fatal, ...report };
}
