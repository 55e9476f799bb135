// Copies of sandboxes at the ends of slow cells, so that a rewind or a branch need not run those cells again.

import type { AgentEvent } from "../../run/events/agent-events";
import type { Checkpoint, Runtime, Sandbox } from "../../sandbox/runtime";
import type { CellRecord } from "./program";

export interface SavedCheckpoint {
  checkpoint: Checkpoint;
  runtime: Runtime;
  memoryMb: number;
}

/** By the event that ended their cell. A branch has the very same events as its original, up to where they part. */
const saved = new WeakMap<AgentEvent, SavedCheckpoint>();

/** A cell that an injection has overtaken did not end as its sandbox did. */
export function saveCheckpoint({ end, ending }: CellRecord, entry: SavedCheckpoint): void {
  if (end && !end.injected && ending !== "abandoned" && ending !== "discarded") saved.set(end, entry);
}

/** A sandbox in which an agent's cells have run up to the latest of these that has a checkpoint. */
export function resume(
  cells: readonly CellRecord[],
  runtime: Runtime,
  memoryMb: number,
): { cell: CellRecord; sandbox: Sandbox } | undefined {
  for (const cell of cells.toReversed()) {
    const entry = cell.end && saved.get(cell.end);
    const sandbox = entry?.runtime === runtime && entry.memoryMb === memoryMb && entry.checkpoint.open();
    if (sandbox) return { cell, sandbox };
  }
  return undefined;
}
