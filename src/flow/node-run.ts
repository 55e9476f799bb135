import type { Firing } from "../graph/firing";
import { nextTask } from "../run/async";
import { RunFailure } from "../run/errors";
import type { CallEnded } from "../run/events";
import type { NodeEffects } from "../run/graph-events";
import { type Json, sameJson } from "../run/json";
import type { CallRecord } from "../run/scope";
import type { Attempt } from "../run/walks";
import type { Call } from "../sandbox/runtime";
import { type CallOutcome, type CallPlan, Calls, unknownOutcome } from "./calls";
import { Context } from "./context";
import type { Host } from "./host";
import type { Task } from "./task";

interface OpenCall {
  call: Call;
  plan(): CallPlan | Promise<CallPlan>;
  settle(result: CallEnded): void;
}

export type NodeEnd = { effects: NodeEffects } | { error: unknown };

/**
 * A node's code, running against its attempt's record. It is handed one result at a time, each after it has
 * done all that it can, in the journal's order. So a replay makes the same calls in the same order.
 */
export class NodeRun {
  readonly #open = new Map<number, OpenCall>();
  readonly #unbegun: OpenCall[] = [];
  readonly #calls: Calls;
  readonly #context: Context;
  /** Results in the journal that the code has not been handed. */
  readonly #due = new Set<CallEnded>();
  /** The calls of this firing's failed tries that need not, or must not, be made again. */
  readonly #earlier: Set<CallRecord>;
  #seen = 0;
  #made = 0;
  #end?: NodeEnd;

  constructor(
    host: Host,
    { journal }: Task,
    firing: Firing,
    readonly attempt: Attempt,
  ) {
    const records = firing.attempts
      .slice(0, -1)
      .flatMap((id) => [...(journal.state.scopes.get(id)?.calls.values() ?? [])]);
    this.#earlier = new Set(
      records.filter(({ started, ended }) => (ended ? !ended.error && !ended.reused : started?.sideEffect)),
    );
    this.#calls = new Calls(attempt);
    this.#context = new Context(host, journal, firing, (name, args, plan) => this.#call(name, args, plan));
    const finish = (end: NodeEnd): void => {
      this.#end ??= end;
      this.#calls.wake();
    };
    const succeed = (outputs: unknown): void => finish(this.#context.endWith(outputs));
    const fail = (error: unknown): void =>
      finish(this.#context.isStopped ? this.#context.endWith({}) : { error });
    try {
      const outputs = firing.node.type.run(firing.inputs, this.#context);
      if (typeof (outputs as Promise<unknown> | undefined)?.then === "function")
        (outputs as Promise<unknown>).then(succeed, fail);
      else succeed(outputs);
    } catch (error) {
      fail(error);
    }
  }

  /** Runs the code to its end, or gives nothing once it can only wait for people or nested work. */
  async advance(task: Task): Promise<NodeEnd | undefined> {
    const calls = this.#calls;
    calls.attach(task);
    while (!this.#end) {
      if (this.#unbegun.length > 0) await this.#beginCalls(task);
      else if (this.#nextResult()) {
        await nextTask();
        if (this.#unbegun.length === 0) this.#handOver();
      } else if (calls.working) await task.slots.without(calls.changed());
      else if (!calls.waiting) await calls.changed();
      else if (await this.#isAtRest()) return void calls.park();
    }
    const isShort = "effects" in this.#end && this.#made < this.attempt.calls.size;
    return isShort ? { error: diverged("it made fewer calls") } : this.#end;
  }

  close(): void {
    this.#context.abort();
  }

  #call(name: string, args: Json, plan: (call: Call) => CallPlan | Promise<CallPlan>): Promise<CallEnded> {
    const call = { id: this.#made++, name, args };
    return new Promise((settle) => {
      const open = { call, plan: () => plan(call), settle };
      this.#open.set(call.id, open);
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
      const known = (!record || record.ended?.reused) && this.#takeEarlier(call);
      if (record?.ended) continue;
      if (known) task.append(this.#calls.ended(call, known));
      else this.#calls.begin(call, plan);
      await task.slots.pacer.breathe();
    }
  }

  #takeEarlier(call: Call): CallOutcome | undefined {
    const record = this.#earlier
      .values()
      .find(({ started }) => started?.name === call.name && sameJson(started.args, call.args));
    if (!record) return undefined;
    this.#earlier.delete(record);
    return { ...(record.ended ? { value: record.ended.value } : unknownOutcome(call)), reused: true };
  }

  #nextResult(): CallEnded | undefined {
    const { results } = this.attempt;
    while (this.#seen < results.length) this.#due.add(results[this.#seen++] as CallEnded);
    return this.#due.values().find(({ call }) => this.#open.has(call));
  }

  #handOver(): void {
    const result = this.#nextResult();
    if (!result) return;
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
