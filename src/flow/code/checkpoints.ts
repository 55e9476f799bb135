import type { AgentEvent } from "../../run/events/agent-events";
import type { Agent, Cell } from "../../run/state/agent";
import type { Checkpoint, Runtime, Sandbox } from "../../sandbox/runtime";

export interface Filed {
  checkpoint: Checkpoint;
  runtime: Runtime;
  memoryMb: number;
}

/** By the event that ended their cell. A branch has the very same events as its original, up to where they part. */
const filed = new WeakMap<AgentEvent, Filed>();

/** A cell that an injection has overtaken did not end as its sandbox did. */
export function fileCheckpoint({ end, ending }: Cell, entry: Filed): void {
  if (end && !end.injected && ending !== "abandoned" && ending !== "discarded") filed.set(end, entry);
}

/** A sandbox in which an agent's cells have run up to the latest of these that has a checkpoint. */
export function resume(
  cells: Agent["cells"],
  runtime: Runtime,
  memoryMb: number,
): { cell: Cell; sandbox: Sandbox } | undefined {
  for (const cell of cells.toReversed()) {
    const entry = cell.end && filed.get(cell.end);
    const sandbox = entry?.runtime === runtime && entry.memoryMb === memoryMb && entry.checkpoint.open();
    if (sandbox) return { cell, sandbox };
  }
  return undefined;
}
