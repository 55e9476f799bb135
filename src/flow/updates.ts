import type { RunEvent } from "../run/events/events";
import type { Run } from "../run/run";

/** Which model call an update is about. */
export interface FromModel {
  runId: string;
  /** The agent or node that asks. */
  agentId: string;
  /** Tells its calls apart, where it makes several at once. */
  callId: string;
  /** The call is a cell's one-shot query, not a turn of the agent's own. */
  isQuery?: boolean;
}

/** A model call that waits for passing trouble to end. */
export interface Wait extends FromModel {
  /** `rate_limit`, `server`, `cut`, `unreachable` or `offline`. */
  fault: string;
  reason: string;
  /** When it is next tried, in milliseconds since 1970. */
  until: number;
  /** Tries it at once, with every other call that waits for the same endpoint. */
  tryNow(): void;
}

/** What `flow.subscribe` tells. */
export type Update =
  /** `run` ends with the group of events that this one was appended in. */
  | { type: "event"; run: Run; event: RunEvent }
  | (FromModel & { type: "token"; text: string })
  /** A piece of what a model thinks before it answers. */
  | (FromModel & { type: "reasoning"; text: string })
  /** A model call waits, and will be made after that. Any tokens streamed for it so far are void. */
  | (Wait & { type: "retry"; waitMs: number })
  /** Its wait is over. */
  | (FromModel & { type: "resume" })
  /** A File among the inputs is being read. `share` goes from 0 to 1. */
  | { type: "reading"; runId: string; path: string; share: number };

/** A Flow's listeners, and the model calls that are waiting. */
export class Updates {
  readonly waits = new Set<Wait>();
  readonly #listeners = new Set<(update: Update) => void>();

  get wanted(): boolean {
    return this.#listeners.size > 0;
  }

  subscribe(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Gives what to call when the wait is over. */
  beginWait(wait: Wait, waitMs: number): () => void {
    const { runId, agentId, callId, isQuery } = wait;
    this.waits.add(wait);
    this.emit({ type: "retry", ...wait, waitMs });
    return () => {
      this.waits.delete(wait);
      this.emit({ type: "resume", runId, agentId, callId, isQuery });
    };
  }

  /** Listeners are called outside the engine's own work, so they may steer a run, and cannot break one. */
  emit(update: Update): void {
    for (const listener of this.#listeners) queueMicrotask(() => listener(update));
  }
}
