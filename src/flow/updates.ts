import type { RunEvent } from "../run/events";
import type { Run } from "../run/run";

interface FromModel {
  runId: string;
  /** The agent or node that asks. */
  agentId: string;
  /** The call is a cell's one-shot query, not a turn of the agent's own. */
  isQuery?: boolean;
}

export type Update =
  /** `run` ends with the group of events that this one was appended in. */
  | { type: "event"; run: Run; event: RunEvent }
  | (FromModel & { type: "token"; text: string })
  /** A model call failed and will be made again. The tokens streamed for it so far are void. */
  | (FromModel & { type: "retry"; reason: string; waitMs: number });

export class Updates {
  readonly #listeners = new Set<(update: Update) => void>();

  get wanted(): boolean {
    return this.#listeners.size > 0;
  }

  subscribe(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Listeners are called outside the engine's own work, so they may steer a run, and cannot break one. */
  emit(update: Update): void {
    for (const listener of this.#listeners) queueMicrotask(() => listener(update));
  }
}
