import { abortable } from "../../base/async";
import { RunFailure } from "../../base/errors";
import type { Firing } from "../../graph/execute/firing";
import type { CallEnded } from "../../run/events/scope-events";
import type { Journal } from "../../run/journal";
import type { Attempt } from "../../run/state/walks";
import type { CodeCall, PlanMaker } from "../calls/call-plan";
import type { Task } from "../driver/task";
import type { Host } from "../host";
import { NodeCalls } from "./calls/node-calls";
import type { RunningNode } from "./context";
import { Context } from "./context";
import { openFor, unreadIn } from "./node-files";
import type { NodeEnd } from "./pending-effects";
import { PendingEffects } from "./pending-effects";

/** A node's code in one attempt, from its start to its end, through however many tasks. */
export class NodeRun implements RunningNode {
  readonly journal: Journal;
  readonly pending: PendingEffects;

  #calls?: NodeCalls;
  #charges = 0;
  #isStarted = false;
  #isCutShort = false;
  #end?: NodeEnd;

  constructor(
    readonly host: Host,
    private task: Task,
    firing: Firing,
    readonly attempt: Attempt,
  ) {
    this.journal = task.journal;
    this.pending = new PendingEffects(firing);
  }

  /** Set up when it is first needed, which for a node that only computes is never. */
  get calls(): NodeCalls {
    if (!this.#calls) {
      this.#calls = new NodeCalls(
        this.journal.state,
        this.pending.firing,
        this.attempt,
        () => this.#end && ("error" in this.#end ? "badly" : "well"),
      );
      this.#calls.attach(this.task);
    }
    return this.#calls;
  }

  /** Runs the code to its end, or gives nothing once it can only wait. */
  async advance(task: Task): Promise<NodeEnd | undefined> {
    this.task = task;
    this.#calls?.attach(task);
    if (!this.#isStarted && this.#needsFiles) await abortable(this.#openFiles(), task.signal);
    if (!this.#isStarted) this.#start();
    if (this.#end && this.attempt.calls.size === 0) return this.#end;

    const { calls } = this;
    if (!(await calls.serve(task))) {
      if (!calls.hasLeftOpen) calls.park();
      return undefined;
    }
    const isShort = this.#end && "effects" in this.#end && calls.isShort;
    const departure = calls.departure ?? (isShort && "it made fewer calls");
    if (departure) this.#end = { error: diverged(departure) };
    return this.#end;
  }

  call(made: Omit<CodeCall, "id"> & { path: string }, plan: PlanMaker): Promise<CallEnded> {
    if (this.pending.isOver && (!this.#end || this.#isCutShort))
      return Promise.reject(this.pending.signal.reason);
    return this.calls.make(made, plan);
  }

  /** A replay or a retry makes the same charges in the same order, and does not pay again for those in the journal. */
  charge(purpose: string): void {
    const { scopes, settings, actions } = this.journal.state;
    const paid = this.pending.firing.attempts.reduce((sum, id) => sum + (scopes.get(id)?.actions ?? 0), 0);
    if (++this.#charges <= paid) return;
    if (actions >= (settings.limits.actions ?? Infinity))
      throw new RunFailure(
        "ACTIVATION_DENIED",
        `No action is left in the budget for ${purpose}. Retry with higher limits.actions.`,
      );
    this.calls.charge();
  }

  /** Code that has not ended gets a rejection from each of its calls, so that it can clean up. */
  close(): void {
    this.pending.abort();
    if (!this.#end || this.#isCutShort) this.#calls?.rejectAll(this.pending.signal.reason);
  }

  get #needsFiles(): boolean {
    return this.journal.state.files.inputs.size > 0 && !this.pending.firing.node.type.takesFiles;
  }

  async #openFiles(): Promise<void> {
    const { firing } = this.pending;
    const { files } = this.journal.state;
    try {
      this.pending.values = await openFor(firing, files);
      for (const reason of unreadIn(firing.inputs, files)) this.pending.note("incomplete", reason);
    } catch (error) {
      this.#isStarted = true;
      this.#fail(error);
    }
  }

  #start(): void {
    const { node } = this.pending.firing;
    const { inputs } = this.pending.values;
    this.#isStarted = true;
    try {
      const outputs = node.type.run(inputs, new Context(this)) as Promise<unknown> | undefined;
      if (typeof outputs?.then !== "function") this.#finish(this.pending.endWith(outputs));
      else
        outputs.then(
          (given) => this.#finish(this.pending.endWith(given)),
          (error) => this.#fail(error),
        );
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Whether the code can be kept as it is while the run is at a halt, and go on after a retry. */
  get canOutlastHalt(): boolean {
    return !this.#end && !this.#calls?.isInsideCall;
  }

  /** Ends it as failed, whatever the code goes on to do. */
  fail(error: unknown): void {
    this.#isCutShort ||= !this.#end;
    this.#finish({ error });
  }

  #fail(error: unknown): void {
    this.#finish(this.pending.isStopped ? this.pending.endWith({}) : { error });
  }

  #finish(end: NodeEnd): void {
    this.#end ??= end;
    this.#calls?.wake();
  }
}

function diverged(departure: string): RunFailure {
  const advice =
    "Put what may differ from run to run in context.record(). A retry starts the node afresh, with the results that still fit.";
  return new RunFailure("REPLAY_DIVERGED", `It did not replay as it was recorded: ${departure}. ${advice}`);
}
