import type { RunEvent } from "../run/events";
import type { Run } from "../run/run";

interface FromModel {
  runId: string;
  agentId: string;
  /** Set for a call that code made, and absent for an agent's own turn. */
  call?: number;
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
