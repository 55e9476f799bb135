import type { Draft } from "../run/events";
import type { Journal } from "../run/journal";
import type { Slots } from "./slots";

/** What a driver lends to its tasks. */
export interface Engine {
  readonly journal: Journal;
  readonly slots: Slots;
  append(drafts: Draft[]): void;
  commit(): Promise<void>;
  fail(error: unknown): void;
}

/** One transition under way. It holds a slot. */
export class Task {
  /** Called when an answer, or the end of nested work, comes for the task's code. */
  onNews?: () => void;
  #controller?: AbortController;
  #reason?: Error;

  constructor(private readonly engine: Engine) {}

  get journal(): Journal {
    return this.engine.journal;
  }

  get slots(): Slots {
    return this.engine.slots;
  }

  /** Aborts when the run stops, when an injection overtakes the transition, and when it ends. */
  get signal(): AbortSignal {
    // Most firings never ask for it, and making one costs as much as the rest of their turn.
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.#reason ??= reason;
    this.#controller?.abort(reason);
  }

  /** Throws once the task has been aborted, so that nothing late reaches the journal. */
  append(drafts: Draft[]): void {
    if (this.#reason) throw this.#reason;
    this.engine.append(drafts);
  }

  /** Resolves once every event so far is on disk, unless the task has been aborted by then. */
  async commit(): Promise<void> {
    await this.engine.commit();
    if (this.#reason) throw this.#reason;
  }

  /** Ends the run over an error. What an aborted task throws is only the echo of its abort. */
  fail(error: unknown): void {
    if (!this.#reason) this.engine.fail(error);
  }
}
