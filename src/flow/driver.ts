import { type Failure, RunFailure } from "../run/errors";
import type { Draft, RunEvent } from "../run/events";
import type { Journal } from "../run/journal";
import type { Ledger } from "../store/ledger";
import { Slots } from "./slots";
import type { Task, Work } from "./task";

export interface DriverOptions {
  maxConcurrency: number;
  ledger?: Ledger;
  signal?: AbortSignal;
}

const ENDED = new DOMException("The result is no longer wanted.", "AbortError");

interface Running {
  controller: AbortController;
  task: Task;
}

/** Drives a journal for a while: starts what is ready, commits what comes of it, and stops it all when it must. */
export class Driver {
  readonly #running = new Map<string, Running>();
  readonly #slots: Slots;
  readonly #clockOffset: number;
  #halted = false;
  #bug?: { error: unknown };
  #endRound?: () => void;

  constructor(
    private readonly journal: Journal,
    private readonly work: Work,
    private readonly options: DriverOptions,
  ) {
    this.#slots = new Slots(options.maxConcurrency);
    this.#clockOffset = journal.state.elapsed - performance.now();
  }

  /** Makes up to `rounds` rounds, in each of which all that is ready moves once. */
  async drive(rounds: number): Promise<void> {
    const unwatch = this.#watch();
    try {
      for (let round = 0; round < rounds && this.#mayStart; round++) await this.#round();
    } finally {
      unwatch();
    }
    await this.#commit().catch((error) => this.#fail(error));
    if (this.#bug) throw this.#bug.error;
  }

  get #mayStart(): boolean {
    return !this.#halted && !this.journal.paused && this.journal.state.summary.status === "RUNNING";
  }

  get #elapsed(): number {
    return Math.round(performance.now() + this.#clockOffset);
  }

  /** Watches the journal, the caller's signal and the clock. */
  #watch(): () => void {
    const { state } = this.journal;
    const { signal } = this.options;
    const { timeoutMs } = state.settings.limits;
    const cancel = (): void => this.#stop({ code: "CANCELLED", message: "The run was stopped." });
    const timeOut = (): void =>
      this.#stop({ code: "TIMEOUT", message: `The run took over its limit of ${timeoutMs} ms.` });
    const left = (timeoutMs ?? Infinity) - (state.elapsed - state.clockStart);
    const timer = left < 2 ** 31 ? setTimeout(timeOut, left) : undefined;
    const unsubscribe = this.journal.subscribe((events) => this.#onAppend(events));
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    else if (left <= 0) timeOut();
    return () => {
      clearTimeout(timer);
      unsubscribe();
      signal?.removeEventListener("abort", cancel);
    };
  }

  #round(): Promise<void> {
    return new Promise((resolve) => {
      this.#endRound = resolve;
      for (const key of [...this.work.ready()]) this.#start(key);
      if (this.#running.size === 0)
        this.#fail(new Error("The run is marked as running, but nothing in it can move."));
    });
  }

  #start(key: string): void {
    if (this.#running.has(key) || !this.#mayStart) return;
    const controller = new AbortController();
    const { signal } = controller;
    const fail = (error: unknown): void => void (signal.aborted || this.#fail(error));
    const task: Task = {
      journal: this.journal,
      slots: this.#slots,
      signal,
      append: (drafts) => {
        signal.throwIfAborted();
        this.#append(drafts);
      },
      commit: () => this.#commit(),
      fail,
    };
    this.#running.set(key, { controller, task });
    let moved = false;
    this.#slots
      .during(async () => {
        if (signal.aborted || !this.#mayStart) return;
        const before = this.journal.events.length;
        await this.work.perform(key, task);
        moved = this.journal.events.length > before;
      })
      .catch(fail)
      .then(() => {
        const overtaken = signal.aborted;
        controller.abort(ENDED);
        this.#running.delete(key);
        if (moved || overtaken) for (const next of this.work.successors(key)) this.#start(next);
        if (this.#running.size === 0) this.#endRound?.();
      });
  }

  #append(drafts: Draft[]): void {
    this.journal.append(drafts, this.#elapsed);
  }

  #onAppend(events: readonly RunEvent[]): void {
    const { ledger } = this.options;
    if (ledger && !this.#halted) {
      (events.some(isPaidFor) ? ledger.commit() : ledger.follow()).catch((error) => this.#fail(error));
    }
    for (const event of events) {
      const { key, overtaken } = this.work.affectedBy(event) ?? {};
      if (key === undefined) continue;
      const running = this.#running.get(key);
      if (overtaken) running?.controller.abort(ENDED);
      else running?.task.onEvent?.();
      if (this.#running.size > 0) for (const next of this.work.successors(key)) this.#start(next);
    }
  }

  async #commit(): Promise<void> {
    await this.options.ledger?.commit();
  }

  #fail(error: unknown): void {
    if (error instanceof RunFailure) {
      this.#halt({ code: error.code, message: error.message });
      return;
    }
    // A fault in a hook, or in Tabloom. The run is left as a crash would leave it, and the caller gets the error.
    this.#bug ??= { error };
    this.#abortAll();
  }

  /** Halts a run that has not ended by itself. */
  #stop(failure: Failure): void {
    const { status } = this.journal.state.summary;
    if (status === "RUNNING" || status === "WAITING") this.#halt(failure);
  }

  #halt(failure: Failure): void {
    const earlier = this.journal.state.summary.failure;
    if (earlier && (failure.code !== "STORAGE_FAILED" || earlier.code === failure.code)) return;
    this.#abortAll();
    this.#append([...this.work.interruptions(failure.message), { type: "run_halted", failure }]);
  }

  #abortAll(): void {
    this.#halted = true;
    const reason = new DOMException("The run stopped.", "AbortError");
    for (const { controller } of this.#running.values()) controller.abort(reason);
    this.#endRound?.();
  }
}

/** What came from a model, a tool or a person cannot be had again for nothing, so it is written at once. */
function isPaidFor({ type }: RunEvent): boolean {
  return type === "llm_output" || type === "call_ended" || type === "call_answered";
}
