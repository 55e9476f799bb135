import type { Clock } from "../../base/clock";
import type { Draft } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import type { Effect } from "../../run/state/scope";
import type { Gateway } from "../models/gateway-call";
import type { Slots } from "./slots";

/** Why work is aborted: the run has halted, or goes on without it. */
export const HALTED = new DOMException("The run stopped.", "AbortError");
export const UNWANTED = new DOMException("The result is no longer wanted.", "AbortError");

/** What a task may ask of its driver. */
export interface DriverHandle {
  readonly journal: Journal;
  readonly gateway: Gateway;
  readonly clock: Clock;
  /** Aborts with the failure once the run is to end. From then on nothing new starts. */
  readonly windDown: AbortSignal;
  /** Aborts when the run halts, which cuts off whatever is still under way. */
  readonly halt: AbortSignal;
  append(drafts: Draft[]): void;
  /** Resolves once every event so far is on disk. */
  commit(): Promise<void>;
  fail(error: unknown): void;
  /** Keeps the run from ending or failing before a side effect or a paid call has ended and is recorded. */
  seeThrough<T>(work: Promise<T>, intent?: Effect["intent"]): Promise<T>;
  /** Resolves once none of these is under way. */
  endOf(effects: readonly Effect[]): Promise<unknown>;
}

/** One transition under way: an agent's turn, a cell up to its next wait, or a node's firing. It holds a slot. */
export class Task {
  /** Called when an answer, or the end of nested work, comes for the task's code. */
  onUnblocked?: () => void;
  #controller?: AbortController;
  #reason?: Error;

  constructor(
    readonly driver: DriverHandle,
    readonly slots: Slots,
  ) {}

  get journal(): Journal {
    return this.driver.journal;
  }

  /** Aborts when the run halts, when an injection overtakes the transition, and when it ends. */
  get signal(): AbortSignal {
    // Most firings never ask for it, and making one costs as much as the rest of their turn.
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  get isAborted(): boolean {
    return this.#reason !== undefined;
  }

  abort(reason: Error): void {
    this.#reason ??= reason;
    this.#controller?.abort(reason);
  }

  /** Throws once the task has been aborted, so that nothing late reaches the journal. */
  append(drafts: Draft[]): void {
    if (this.#reason) throw this.#reason;
    this.driver.append(drafts);
  }

  /** Ends the run over an error. An aborted task throws only because it was aborted, so that is ignored. */
  fail(error: unknown): void {
    if (!this.#reason) this.driver.fail(error);
  }
}
