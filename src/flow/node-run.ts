import type { Firing } from "../graph/firing";
import { nextTask } from "../run/async";
import { RunFailure } from "../run/errors";
import type { CallEnded } from "../run/events";
import type { NodeEffects, Routing } from "../run/graph-events";
import type { Attempt } from "../run/walks";
import { Blame } from "./blame";
import { type Call, type CallPlan, Calls } from "./calls";
import { Context } from "./context";
import { FailedTries, type Replayed } from "./failed-tries";
import type { Host } from "./host";
import { Staging } from "./staging";
import type { Task } from "./task";

interface OpenCall {
  call: Call;
  plan(): CallPlan | Promise<CallPlan>;
  settle(result: CallEnded): void;
  reject(reason: Error): void;
}

export type NodeEnd = { effects: NodeEffects; routing?: Routing } | { error: unknown };

/**
 * A node's code, running against its attempt's record. It is handed one result at a time, each after it has
 * done all that it can, in the journal's order. So a replay makes the same calls in the same order.
 */
export class NodeRun {
  readonly #open = new Map<number, OpenCall>();
  readonly #unbegun: OpenCall[] = [];
  readonly #calls: Calls;
  readonly #staging: Staging;
  /** The ids of the recorded calls that the code has not made again yet, by path. */
  readonly #recorded = new Map<string, number>();
  /** Results in the journal that the code has not been handed. */
  readonly #due = new Set<CallEnded>();
  readonly #failedTries: FailedTries;
  /** Results of failed tries that are not in this one's record yet, the earliest last. */
  readonly #replayed: (Replayed & { call: Call })[] = [];
  readonly blame: Blame;
  #unstarted?: Context;
  #seen = 0;
  #nextId = 0;
  #end?: NodeEnd;

  constructor(
    host: Host,
    { journal }: Task,
    firing: Firing,
    readonly attempt: Attempt,
  ) {
    this.#failedTries = new FailedTries(
      firing.attempts.slice(0, -1).map((id) => journal.state.scopes.get(id) as Attempt),
    );
    this.blame = new Blame(attempt);
    this.#calls = new Calls(attempt);
    for (const [id, { asked, started }] of attempt.calls) {
      this.#recorded.set((asked ?? started)?.path ?? String(id), id);
      this.#nextId = Math.max(this.#nextId, id + 1);
    }
    this.#staging = new Staging(firing);
    this.#unstarted = new Context({
      host,
      journal,
      staging: this.#staging,
      blame: this.blame,
      call: (...args) => this.#call(...args),
      charge: () => this.#calls.charge(),
    });
  }

  /** Runs the code to its end, or gives nothing once it can only wait for people or nested work. */
  async advance(task: Task): Promise<NodeEnd | undefined> {
    const calls = this.#calls;
    calls.attach(task);
    if (this.#unstarted) this.#start(this.#unstarted);
    while (!this.#end) {
      if (this.#unbegun.length > 0) await this.#beginCalls(task);
      else if (this.#nextResult()) {
        await nextTask();
        if (this.#unbegun.length === 0) this.#handOver();
      } else if (this.#replayed.length > 0) await this.#replayNext(task);
      else if (calls.working) await task.slots.without(calls.changed());
      else if (!calls.waiting) await calls.changed();
      else if (await this.#isAtRest()) return void calls.park();
    }
    const isShort = "effects" in this.#end && this.#recorded.keys().some((path) => !path.includes("."));
    return isShort ? { error: diverged("it made fewer calls") } : this.#end;
  }

  /** Code that has not ended gets a rejection from each of its calls, so that it can clean up. */
  close(): void {
    this.#staging.abort();
    if (!this.#end) for (const { reject } of this.#open.values()) reject(this.#staging.signal.reason);
  }

  #start(context: Context): void {
    const staging = this.#staging;
    const { node, inputs } = staging.firing;
    const finish = (end: NodeEnd): void => {
      this.#end ??= end;
      this.#calls.wake();
    };
    const succeed = (outputs: unknown): void => finish(staging.endWith(outputs));
    const fail = (error: unknown): void => finish(staging.isStopped ? staging.endWith({}) : { error });
    this.#unstarted = undefined;
    try {
      const outputs = node.type.run(inputs, context) as Promise<unknown> | undefined;
      if (typeof outputs?.then === "function") outputs.then(succeed, fail);
      else succeed(outputs);
    } catch (error) {
      fail(error);
    }
  }

  #call(
    made: Omit<Call, "id"> & { path: string },
    plan: (call: Call) => CallPlan | Promise<CallPlan>,
  ): Promise<CallEnded> {
    const id = this.#recorded.get(made.path) ?? this.#nextId++;
    const call = { ...made, id, path: made.path === String(id) ? undefined : made.path };
    this.#recorded.delete(made.path);
    this.blame.made(id);
    return new Promise((settle, reject) => {
      if (this.#staging.isOver && !this.#end) throw this.#staging.signal.reason;
      const open = { call, plan: () => plan(call), settle, reject };
      this.#open.set(id, open);
      this.#unbegun.push(open);
      this.#calls.wake();
    });
  }

  async #beginCalls(task: Task): Promise<void> {
    for (const { call, plan } of this.#unbegun.splice(0)) {
      const departure = this.attempt.departureOf(call);
      if (departure) this.#end ??= { error: diverged(departure) };
      if (this.#end) return;
      const record = this.attempt.calls.get(call.id);
      if (record?.ended) continue;
      const earlier = record?.started ? {} : this.#failedTries.recall(call);
      if ("outcome" in earlier) this.#replayed.push({ ...earlier, call });
      else this.#calls.begin({ ...call, ...earlier }, plan);
      await task.slots.pacer.breathe();
    }
    this.#replayed.sort((a, b) => b.order - a.order);
  }

  /** One at a time, since the code's answer to one may be a call whose result came before the next. */
  async #replayNext(task: Task): Promise<void> {
    await nextTask();
    const next = this.#unbegun.length === 0 && this.#replayed.pop();
    if (next) task.append(this.#calls.ended(next.call, { ...next.outcome, reused: true }));
  }

  #nextResult(): CallEnded | undefined {
    const { results } = this.attempt;
    while (this.#seen < results.length) this.#due.add(results[this.#seen++] as CallEnded);
    return this.#due.values().find(({ call }) => this.#open.has(call));
  }

  #handOver(): void {
    const result = this.#nextResult();
    if (!result) return;
    this.blame.handed(result);
    this.#open.get(result.call)?.settle(result);
    this.#open.delete(result.call);
    this.#due.delete(result);
  }

  async #isAtRest(): Promise<boolean> {
    await nextTask();
    return !this.#end && this.#unbegun.length === 0 && !this.#calls.working && !this.#nextResult();
  }
}

function diverged(departure: string): RunFailure {
  const advice =
    "Put what may differ from run to run in context.record(). A retry starts the node afresh, with the results that still fit.";
  return new RunFailure("REPLAY_DIVERGED", `It did not replay as it was recorded: ${departure}. ${advice}`);
}
