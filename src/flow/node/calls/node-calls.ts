import { nextTask } from "../../../base/async";
import { RunFailure } from "../../../base/errors";
import type { Firing } from "../../../graph/execute/firing";
import type { CallEnded } from "../../../run/events/scope-events";
import type { State } from "../../../run/state/state";
import type { Attempt } from "../../../run/state/walks";
import type { CodeCall, PlanMaker } from "../../calls/call-plan";
import { Calls } from "../../calls/calls";
import type { Task } from "../../driver/task";
import { EarlierTries, type Replayed, RetryTracker } from "./retry";

interface OpenCall {
  call: CodeCall;
  plan: PlanMaker;
  settle(result: CallEnded): void;
  reject(reason: Error): void;
}

/**
 * The calls of a node's code, against its attempt's record. The code is handed one result at a time, each after it
 * has done all that it can, in the journal's order. So a replay makes the same calls in the same order.
 */
export class NodeCalls extends Calls {
  /** Works out which calls a retry must make again. */
  readonly retries: RetryTracker;
  /** How the code has departed from its record. */
  departure?: string;
  readonly #open = new Map<number, OpenCall>();
  /** Calls that the code has made, and that have not been compared with the record yet. */
  readonly #unbegun: OpenCall[] = [];
  /** The ids of the recorded calls that the code has not made again yet, by path. */
  readonly #recorded = new Map<string, number>();
  /** Results in the journal that the code has not been handed. */
  readonly #due = new Set<CallEnded>();
  readonly #earlier: EarlierTries;
  /** Results of failed tries that are not in this one's record yet, the earliest last. */
  readonly #replayed: (Replayed & { call: CodeCall })[] = [];
  /** Calls that are made anew once those have been handed over, so that a retry first retraces the failed try. */
  readonly #fresh: OpenCall[] = [];
  /** The slices of sandboxed code that are under way. The code is busy then, and is handed no other result. */
  readonly #slices = new Set<number>();
  #seen = 0;
  #nextId = 0;

  constructor(
    state: State,
    firing: Firing,
    private readonly attempt: Attempt,
    private readonly ending: () => "well" | "badly" | undefined,
  ) {
    super(attempt, undefined, attempt.effect !== undefined);
    this.#earlier = new EarlierTries(
      firing.attempts.slice(0, -1).map((id) => state.scopes.get(id) as Attempt),
    );
    this.retries = new RetryTracker(attempt);
    for (const [id, { asked, started }] of attempt.calls) {
      this.#recorded.set((asked ?? started)?.path ?? String(id), id);
      this.#nextId = Math.max(this.#nextId, id + 1);
    }
  }

  /** Whether the record has calls of the code's own that it has not made. */
  get isShort(): boolean {
    return this.#recorded.keys().some((path) => !path.includes("."));
  }

  make(made: Omit<CodeCall, "id"> & { path: string }, plan: PlanMaker): Promise<CallEnded> {
    const id = this.#recorded.get(made.path) ?? this.#nextId++;
    const call = { ...made, id, path: made.path === String(id) ? undefined : made.path };
    this.#recorded.delete(made.path);
    this.retries.made(id);
    this.noteMade(call);
    return new Promise((settle, reject) => {
      const open = { call, plan, settle, reject };
      this.#open.set(id, open);
      if (call.isSlice) this.#slices.add(id);
      this.#unbegun.push(open);
      this.wake();
    });
  }

  /** Whether the code is inside one of its own calls, and waits there for another. */
  get isInsideCall(): boolean {
    return this.#open.values().some(({ call }) => call.isInner);
  }

  /**
   * Serves the code until it has ended or departed, and its side effects and paid calls have ended too. Gives false
   * once it can only wait: for people, for nested work, or for a retry of the run.
   */
  async serve(task: Task): Promise<boolean> {
    for (;;) {
      const ending = this.departure ? "badly" : this.ending();
      if (ending) this.close(ending === "badly");
      if (ending && !this.isUnderWay) return true;
      if (this.#unbegun.length > 0) await this.#sortCalls(task);
      else if (this.#nextResult()) {
        await nextTask();
        if (this.#unbegun.length === 0) this.#handOver();
      } // A slice keeps the node's slot. One that the run's failure has left open waits for a retry, like any call.
      else if (this.#isInSlice && this.working && !this.hasLeftOpen) await this.changed();
      else if (this.#replayed.length > 0 && !this.#isInSlice) await this.#replayNext(task);
      else if (this.#fresh.length > 0 && !this.#isInSlice) await this.#beginFresh(task);
      else if (this.working) await task.slots.without(this.changed());
      else if (!this.waiting && !this.hasLeftOpen) await this.changed();
      else if (await this.#isAtRest()) return false;
    }
  }

  resultWith(value: unknown): CallEnded | undefined {
    return this.attempt.results.findLast((result) => result.value === value);
  }

  rejectAll(reason: Error): void {
    for (const { reject } of this.#open.values()) reject(reason);
  }

  get #isInSlice(): boolean {
    return (
      this.#slices.size > 0 && this.#slices.values().some((id) => this.#isWanted(this.#open.get(id)?.call))
    );
  }

  /** Once the code has ended, only the calls inside its unfinished side effects are seen to. */
  #isWanted(call?: CodeCall): boolean {
    return call !== undefined && (call.isInner === true || !(this.departure || this.ending()));
  }

  /** Finds for each new call whether this try's record has its result, a failed try has, or it must really be made. */
  async #sortCalls(task: Task): Promise<void> {
    for (const open of this.#unbegun.splice(0)) {
      const { call } = open;
      if (!this.#isWanted(call)) continue;
      const departure = this.attempt.departureOf(call);
      if (departure) {
        this.departure ??= departure;
        // The call around it would otherwise never end.
        if (call.isInner)
          open.reject(
            new RunFailure("REPLAY_DIVERGED", `It did not replay as it was recorded: ${departure}.`),
          );
        continue;
      }
      const record = this.attempt.calls.get(call.id);
      if (record?.ended) continue;
      const earlier = record?.started ? {} : this.#earlier.recall(call);
      // A slice does not wait its turn. One that has failed is always run again.
      const kept = "outcome" in earlier && !earlier.outcome.error && earlier.outcome;
      if (call.isSlice && kept) task.append(this.ended(call, { ...kept, reused: true }));
      else if (call.isSlice) this.begin(call, open.plan);
      else if ("outcome" in earlier) this.#replayed.push({ ...earlier, call });
      else if (this.attempt.earlier) this.#fresh.push({ ...open, call: { ...call, ...earlier } });
      else this.begin(call, open.plan);
      await task.slots.pacer.breathe();
    }
    this.#replayed.sort((a, b) => b.order - a.order);
  }

  /** One at a time, since the code's answer to one may be a call whose result came before the next. */
  async #replayNext(task: Task): Promise<void> {
    await nextTask();
    const next = this.#unbegun.length === 0 && this.#replayed.pop();
    if (next && this.#isWanted(next.call))
      task.append(this.ended(next.call, { ...next.outcome, reused: true }));
  }

  async #beginFresh(task: Task): Promise<void> {
    await nextTask();
    if (this.#unbegun.length > 0) return;
    for (const { call, plan } of this.#fresh.splice(0)) {
      if (this.#isWanted(call)) this.begin(call, plan);
      await task.slots.pacer.breathe();
    }
  }

  /** The earliest result in the journal that the code is waiting for. In a replay it may not have asked for earlier ones yet. */
  #nextResult(): CallEnded | undefined {
    const { results } = this.attempt;
    while (this.#seen < results.length) this.#due.add(results[this.#seen++] as CallEnded);
    const isInSlice = this.#isInSlice;
    return this.#due
      .values()
      .find(
        ({ call }) => (!isInSlice || this.#slices.has(call)) && this.#isWanted(this.#open.get(call)?.call),
      );
  }

  #handOver(): void {
    const result = this.#nextResult();
    if (!result) return;
    if (this.#slices.delete(result.call)) this.retries.ignore(result);
    else this.retries.handed(result);
    this.#open.get(result.call)?.settle(result);
    this.#open.delete(result.call);
    this.#due.delete(result);
  }

  async #isAtRest(): Promise<boolean> {
    await nextTask();
    return !this.ending() && this.#unbegun.length === 0 && !this.working && !this.#nextResult();
  }
}
