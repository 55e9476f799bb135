import { abortable, nextTask } from "../../base/async";
import type { Clock } from "../../base/clock";
import { setAlarm } from "../../base/clock";
import { RunFailure } from "../../base/errors";
import type { AgentOptions } from "../../contracts/limits";
import type { Draft, RunEvent } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import type { Effect } from "../../run/state/scope";
import type { JournalWriter } from "../../store/database/journal-writer";
import { ModelGateway } from "../models/gateway";
import { readStartingFiles } from "../reading";
import type { Pace, Scheduler, Unit } from "./scheduler";
import { Slots } from "./slots";
import { type DriverHandle, HALTED, Task, UNWANTED } from "./task";
import { WriteBehind } from "./write-behind";

interface DriverOptions extends Pace {
  maxConcurrency: number;
  writer?: JournalWriter;
  signal?: AbortSignal;
}

/**
 * Drives a journal for a while: starts what is ready, and commits what comes of it. After a failure it winds down:
 * nothing new starts, and the run halts once its side effects and paid calls have ended. A stop halts it at once.
 */
export class Driver implements DriverHandle {
  readonly gateway: ModelGateway;
  readonly #slots: Slots;
  /** For each agent that has a bound of its own, the slots that it shares with its sub-agents. */
  readonly #ownSlots = new Map<AgentOptions, Slots>();
  /** What has been started. A unit has no task until it has a slot. */
  readonly #running = new Map<Unit, Task | undefined>();
  readonly #writeBehind?: WriteBehind;
  readonly #clockOffset: number;
  /** Picks the units that may move again at once, and need not wait for the others of their round. */
  #runsAhead?: (unit: Unit) => boolean;
  #endRound?: () => void;
  /** The side effects and paid calls, each by its intent if it has one. */
  readonly #underWay = new Map<object, Promise<unknown>>();
  readonly #windDown = new AbortController();
  readonly #halt = new AbortController();
  /** What the run will halt with once it has wound down, and a promise of that. */
  #failure?: RunFailure;
  #woundDown?: Promise<void>;
  readonly #onError = (error: unknown): void => this.fail(error);
  #bug?: { error: unknown };

  constructor(
    readonly journal: Journal,
    private readonly scheduler: Scheduler,
    private readonly options: DriverOptions,
  ) {
    this.#slots = new Slots(options.maxConcurrency);
    this.gateway = new ModelGateway(scheduler.host, this);
    this.#writeBehind = options.writer && new WriteBehind(options.writer, this.#onError);
    this.#clockOffset = journal.state.elapsed - scheduler.host.clock.monotonic();
  }

  get clock(): Clock {
    return this.scheduler.host.clock;
  }

  get windDown(): AbortSignal {
    return this.#windDown.signal;
  }

  get halt(): AbortSignal {
    return this.#halt.signal;
  }

  /** Makes rounds, in each of which every agent and firing that is ready moves at least once. A `step` is one round. */
  async drive(): Promise<void> {
    const { writer, rounds } = this.options;
    if (!this.journal.state.failure) await this.scheduler.catchUp().catch(this.#onError);
    const unwatch = this.#watch();
    if (this.journal.blobs.size > 0 && this.#mayStart) await this.#secureFiles().catch(this.#onError);
    this.#recordFollowUps();
    let round = 0;
    try {
      // An answer, an injection or a stop may come at any time, also while the last events are being written.
      do {
        for (; round < rounds && this.#mayStart; round++) await this.#round();
        if (this.#underWay.size > 0) await this.#quiet();
        await this.#woundDown;
        await writer?.commit();
      } while (writer?.isBehind || this.#isWindingDown || (round < rounds && this.#mayStart));
    } catch (error) {
      this.fail(error);
      await this.#woundDown;
    }
    unwatch();
    if (this.#bug) throw this.#bug.error;
  }

  append(drafts: Draft[]): void {
    if (drafts.length > 0)
      this.journal.append(drafts, Math.round(this.clock.monotonic() + this.#clockOffset));
  }

  async commit(): Promise<void> {
    await this.options.writer?.commit();
  }

  fail(error: unknown): void {
    // A fault in a hook, or in Tabloom, leaves the run as a crash would, and the caller gets the error.
    if (!(error instanceof RunFailure)) this.#bug ??= { error };
    const failure = error instanceof RunFailure ? error : undefined;
    // The first failure stands, unless the run cannot even be stored.
    if (!this.windDown.aborted || failure?.code === "STORAGE_FAILED") this.#failure = failure;
    if (this.halt.aborted) {
      if (failure?.code === "STORAGE_FAILED") this.#record(failure);
      return;
    }
    this.#windDown.abort(failure ?? HALTED);
    this.#woundDown ??= this.#quiet().then(() => {
      if (!this.halt.aborted) this.#haltWith(this.#failure, "wound down");
    });
  }

  seeThrough<T>(work: Promise<T>, intent?: Effect["intent"]): Promise<T> {
    const forget = (): boolean => this.#underWay.delete(intent ?? work);
    this.#underWay.set(intent ?? work, work.then(forget, forget));
    return work;
  }

  endOf(effects: readonly Effect[]): Promise<unknown> {
    return Promise.all(effects.map(({ intent }) => this.#underWay.get(intent)));
  }

  get #mayStart(): boolean {
    return !this.windDown.aborted && !this.journal.paused && this.journal.state.status === "RUNNING";
  }

  get #isWindingDown(): boolean {
    return this.windDown.aborted && !this.halt.aborted;
  }

  /** Files are read and stored before anything is paid for, since either may fail, and a user's File may change on disk. */
  async #secureFiles(): Promise<void> {
    const { writer } = this.options;
    const stored = (): Promise<void> =>
      abortable(this.commit(), this.halt).catch((error) => {
        if (error !== HALTED) throw error;
      });
    await Promise.all([readStartingFiles(this.scheduler.host, this, writer !== undefined), stored()]);
    await stored();
  }

  /** Watches the journal, the caller's signal and the clock. */
  #watch(): () => void {
    const { state } = this.journal;
    const { signal } = this.options;
    const { timeoutMs } = state.settings.limits;
    const cancel = (): void => this.#stop(new RunFailure("CANCELLED", "The run was stopped."));
    const timeOut = (): void =>
      this.#stop(new RunFailure("TIMEOUT", `The run took over its limit of ${timeoutMs} ms.`));
    const left = (timeoutMs ?? Infinity) - (state.elapsed - state.clockStart);
    const cancelAlarm = setAlarm(this.clock, left, timeOut);
    const unsubscribe = this.journal.subscribe((events) => this.#onAppend(events));
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    else if (left <= 0) timeOut();
    return () => {
      cancelAlarm();
      unsubscribe();
      this.#writeBehind?.stop();
      signal?.removeEventListener("abort", cancel);
    };
  }

  async #round(): Promise<void> {
    const ready = this.scheduler.ready();
    this.#runsAhead = this.scheduler.runsAhead(ready, this.options);
    await new Promise<void>((resolve) => {
      this.#endRound = resolve;
      for (const unit of ready) this.#start(unit);
      if (this.#running.size === 0) resolve();
    });
    this.#runsAhead = undefined;
    if (!this.windDown.aborted && this.journal.state.status === "RUNNING" && this.scheduler.isIdle)
      this.append([{ type: "run_waiting" }]);
  }

  async #start(unit: Unit): Promise<void> {
    if (this.#running.has(unit) || !this.#mayStart || !this.scheduler.canMove(unit)) return;
    this.#running.set(unit, undefined);
    await this.#slotsOf(unit).during(() => this.#perform(unit));
    this.#running.delete(unit);
    if (this.#runsAhead?.(unit)) this.#start(unit);
    if (this.#running.size === 0) this.#endRound?.();
  }

  #slotsOf(unit: Unit): Slots {
    if (!("options" in unit) || !unit.options.maxConcurrency) return this.#slots;
    const slots = this.#ownSlots.get(unit.options) ?? new Slots(unit.options.maxConcurrency, this.#slots);
    this.#ownSlots.set(unit.options, slots);
    return slots;
  }

  async #perform(unit: Unit): Promise<void> {
    if (!this.#mayStart || !this.scheduler.canMove(unit)) return;
    const task = new Task(this, this.#slotsOf(unit));
    this.#running.set(unit, task);
    try {
      this.journal.paused = this.scheduler.breaksAt(unit, this.options);
      if (!this.journal.paused) await this.scheduler.perform(unit, task);
    } catch (error) {
      task.fail(error);
    }
    task.abort(UNWANTED);
  }

  /** After each group of events: has it written, and starts or aborts the work that it has made ready or needless. */
  #onAppend(events: readonly RunEvent[]): void {
    if (this.halt.aborted) return;
    this.#writeBehind?.follow(events);
    this.#recordFollowUps();
    if (events.some(mayOvertake)) {
      for (const [unit, task] of this.#running)
        if (this.scheduler.isOvertaken(unit, events)) task?.abort(UNWANTED);
    }
    for (const unit of this.scheduler.takeDirty()) {
      this.#running.get(unit)?.onUnblocked?.();
      if (this.#runsAhead?.(unit)) this.#start(unit);
    }
  }

  /** Brings the planner up to date, and records what has followed with no work done. */
  #recordFollowUps(): void {
    if (this.halt.aborted || this.journal.state.failure) return;
    try {
      this.append(this.scheduler.followUps());
    } catch (error) {
      this.fail(error);
    }
  }

  /** Resolves once nothing is under way, and all that follows at once from that has happened. */
  async #quiet(): Promise<void> {
    do {
      await Promise.all(this.#underWay.values());
      await nextTask();
    } while (this.#underWay.size > 0);
  }

  #stop(failure: RunFailure): void {
    if (this.halt.aborted) return;
    const { status } = this.journal.state;
    if (status === "RUNNING" || status === "WAITING" || this.#underWay.size > 0)
      this.#haltWith(failure, "cut off");
  }

  #haltWith(failure: RunFailure | undefined, how: "wound down" | "cut off"): void {
    this.#windDown.abort(HALTED);
    this.#halt.abort(HALTED);
    for (const task of this.#running.values()) task?.abort(HALTED);
    if (how === "cut off") this.scheduler.close();
    else this.scheduler.suspend();
    this.#endRound?.();
    if (failure) this.#record(failure, how);
  }

  /** A run may have come to its end by itself meanwhile. Then a failure is recorded only if it is one of storage. */
  #record({ code, message, about, fault, missingModel }: RunFailure, how?: "wound down" | "cut off"): void {
    const { failure: earlier, status, turn } = this.journal.state;
    const hasEnded = earlier || status === "COMPLETED" || (turn === "awaited" && how === "wound down");
    if (hasEnded && (code !== "STORAGE_FAILED" || earlier?.code === code)) return;
    this.append([
      ...this.scheduler.interruptions(message),
      { type: "run_halted", failure: { code, message, missingModel }, about, fault },
    ]);
  }
}

/** An injection, or the end of a graph by an error, may leave work under way with nobody to want its result. */
function mayOvertake(event: RunEvent): boolean {
  return event.injected === true || (event.type === "graph_ended" && event.error !== undefined);
}
