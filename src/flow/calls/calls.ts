import { abortable } from "../../base/async";
import { RunFailure } from "../../base/errors";
import { newId } from "../../base/hash";
import { asText } from "../../base/json";
import type { CallAddress } from "../../run/events/event-fields";
import type { Draft } from "../../run/events/events";
import type { CallStarted } from "../../run/events/scope-events";
import type { CallRecord, Scope } from "../../run/state/scope";
import { type Task, UNWANTED } from "../driver/task";
import type {
  CallOutcome,
  CallPlan,
  CodeCall,
  ModelPlan,
  NestedPlan,
  PlanMaker,
  WorkPlan,
} from "./call-plan";
import { asOutcome, pathOf, unknownOutcome } from "./call-plan";
import { CallTree } from "./call-tree";
import { askModel } from "./model-calls";
import { Nesting } from "./nesting";
import { couldRepeat, performSideEffect } from "./side-effects";

/**
 * Makes the calls of one piece of code, a cell or a node's try, and records them. Each goes on from where its record
 * left off, so a call that a reload has interrupted needs no code of its own.
 */
export class Calls {
  /** The calls that wait for a person, or for nested work. */
  readonly #waiting = new Map<number, [CodeCall, CallPlan]>();
  /** The calls whose sub-agents have yet to start. */
  readonly #launches = new Map<CodeCall, NestedPlan>();
  /** The calls that the run's failure has left open, for a retry to make. */
  readonly #leftOpen: [CodeCall, PlanMaker][] = [];
  readonly #timers = new Map<number, { call: CodeCall; ms: number; cleared: AbortController }>();
  readonly #tree = new CallTree();
  /** The side effects and model calls that have started and not ended. */
  readonly #underWay = new Set<Promise<unknown>>();
  /** How many results there were when the code made the earliest of those, which may then have waited for a slot. */
  #busySince = 0;
  readonly #madeAt = new Map<number, number>();
  /** Aborts once the code has ended, which keeps further calls from starting. */
  readonly #closed = new AbortController();
  /** Aborts if the code has ended well without some model calls, which cuts those off. */
  readonly #unwanted = new AbortController();
  #task!: Task;
  #working = 0;
  /** How many entries of the scope's `unblocked` have been seen to. */
  #unblockedSeen: number;
  #wake?: () => void;

  /** `isEffect` is for a node that is not repeatable, which goes on making calls while the run winds down. */
  constructor(
    private readonly scope: Scope,
    private readonly agentId?: string,
    private readonly isEffect = false,
  ) {
    this.#unblockedSeen = scope.unblocked.length;
  }

  /** Whether a call is being worked on. Timers, people and nested work do not count. */
  get working(): boolean {
    return this.#working > 0;
  }

  get waiting(): boolean {
    return this.#waiting.size > 0;
  }

  get hasLaunches(): boolean {
    return this.#launches.size > 0;
  }

  get hasLeftOpen(): boolean {
    return this.#leftOpen.length > 0;
  }

  get isUnderWay(): boolean {
    return this.#underWay.size > 0;
  }

  /** Lets the calls go on, for as long as this task lasts. */
  attach(task: Task): void {
    this.#task = task;
    task.onUnblocked = () => this.#resumeUnblocked();
    for (const [call, plan] of this.#leftOpen.splice(0)) this.begin(call, plan);
    for (const { call, ms } of this.#timers.values()) this.#setTimer(call, ms);
    this.#resumeUnblocked();
  }

  /**
   * The code has ended, so no further call starts. Side effects under way are seen through. So are model calls if the
   * code or a call beside them has failed, since a retry will want them. Otherwise they have lost a race, and are aborted.
   */
  close(hasFailed: boolean): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort(UNWANTED);
    if (this.working && !hasFailed && !this.scope.results.slice(this.#busySince).some(({ error }) => error))
      this.#unwanted.abort(UNWANTED);
  }

  /** Ends the task's part with these events. Any answer from now on is for the next task. */
  detach(drafts: Draft[]): void {
    this.#task.onUnblocked = undefined;
    this.#task.append(drafts);
  }

  /** Ends the task's part, since the code can only wait for people or nested work. */
  park(): void {
    this.detach([{ type: "scope_parked", agentId: this.agentId, scope: this.scope.id }]);
  }

  charge(): void {
    this.#task.append([{ type: "action_charged", scope: this.scope.id }]);
  }

  /** Starts or resumes a call that has no result yet, and records the result. It never rejects. */
  async begin(call: CodeCall, plan: PlanMaker): Promise<void> {
    const task = this.#task;
    const attempt = async (): Promise<CallOutcome | undefined> => this.#advance(call, await plan(call));
    this.noteMade(call);
    this.#working++;
    try {
      let outcome = await attempt().catch(asOutcome);
      while (outcome?.isStale?.()) outcome = await attempt().catch(asOutcome);
      if (outcome) task.append(this.ended(call, outcome));
    } catch (error) {
      if (error !== UNWANTED) {
        this.#leftOpen.push([call, plan]);
        // The log shows the node whose call has failed the run.
        if (error instanceof RunFailure && !this.agentId && !task.driver.windDown.aborted)
          error.about ??= this.scope.id;
        task.fail(error);
      }
    }
    this.#working--;
    this.wake();
  }

  clearTimer(id: number): void {
    this.#timers.get(id)?.cleared.abort(UNWANTED);
    this.#timers.delete(id);
  }

  /** The events that start all the sub-agents that have been asked for. If one call is refused, it is rejected and none start yet. */
  launch(): Draft[] {
    const nesting = new Nesting(this.#task.journal.state, this.scope);
    const queries: Draft[][] = [];
    for (const [call, { start }] of this.#launches) {
      try {
        queries.push(start(nesting, call.id));
      } catch (error) {
        this.#launches.delete(call);
        this.#task.append(this.ended(call, asOutcome(error)));
        return [];
      }
    }
    return [
      ...this.#launches.keys().flatMap((call) => this.#started(call, { nested: true })),
      ...queries.flat(),
    ];
  }

  /** Resolves when a call ends or begins to wait, or on `wake`. */
  changed(): Promise<void> {
    const woken = new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    return abortable(woken, this.#task.signal);
  }

  wake(): void {
    this.#wake?.();
  }

  /** Notes when the code made a call, so that `close` can tell which failures came beside it. */
  protected noteMade({ id }: CodeCall): void {
    if (!this.#madeAt.has(id)) this.#madeAt.set(id, this.scope.results.length);
  }

  /** The events that record a call's result. */
  protected ended(call: CodeCall, { isStale: _, ...outcome }: CallOutcome): Draft[] {
    return [...this.#started(call), { type: "call_ended", ...this.#address(call.id), ...outcome }];
  }

  /** The intent of a call, unless the journal has it. */
  #started(
    { id, name, args, path, key, place }: CodeCall,
    marks?: Pick<CallStarted, "sideEffect" | "nested" | "receipt" | "resumes">,
  ): Draft[] {
    if (this.scope.calls.get(id)?.started) return [];
    return [{ type: "call_started", ...this.#address(id), name, args, path, key, place, ...marks }];
  }

  #address(call: number): CallAddress & { agentId?: string } {
    return { agentId: this.agentId, scope: this.scope.id, call };
  }

  /** Gives nothing while the call waits, and where it has recorded its own result. */
  async #advance(call: CodeCall, plan: CallPlan): Promise<CallOutcome | undefined> {
    if (plan.kind === "timer") return this.#setTimer(call, plan.ms);
    if (plan.kind === "question" || plan.kind === "nested" || plan.needsApproval) {
      if (this.#closed.signal.aborted) return undefined;
      if (!this.scope.isOpen) throw new Error("Whatever started this no longer waits for it.");
      if (call.isInner)
        throw new Error(
          "A tool or a recorded call cannot wait for a person, an agent or a graph. Do that outside it.",
        );
    }
    const record = this.scope.calls.get(call.id) ?? {};
    const { asked, answer, started } = record;
    if (call.resumes && !started)
      return this.#wait(call, plan, this.#started(call, { nested: true, resumes: call.resumes }));
    if (needsPerson(record, plan))
      return this.#wait(call, plan, asked && answer === undefined ? [] : [this.#question(call, plan)]);
    if (plan.kind === "question") return { value: answer };
    if (asked && answer !== true) {
      const reason = answer ? `: ${asText(answer)}` : ".";
      return { error: { code: "DECLINED", message: `The user declined this call of ${call.name}${reason}` } };
    }
    if (plan.kind === "nested") return this.#nest(call, plan, record);
    if (plan.kind === "work" && !plan.repeatable && couldRepeat(this.scope, call))
      return unknownOutcome(call);
    return call.isInner || call.isSlice
      ? this.#perform(call, plan)
      : this.#task.slots.during(() => this.#perform(call, plan));
  }

  #wait(call: CodeCall, plan: CallPlan, drafts: Draft[]): undefined {
    this.#waiting.set(call.id, [call, plan]);
    this.#task.append(drafts);
  }

  #question({ id, name, args, path }: CodeCall, plan: CallPlan): Draft {
    const question =
      plan.kind === "question" ? { kind: plan.kind, choices: plan.choices } : { kind: "approval" as const };
    return { type: "call_asked", ...this.#address(id), ...question, name, args, path };
  }

  async #nest(
    call: CodeCall,
    plan: NestedPlan,
    { started, report, effects = [] }: CallRecord,
  ): Promise<CallOutcome | undefined> {
    if (plan.collect) return started ? plan.collect() : void this.#launches.set(call, plan);
    // The code is not told of a failure while side effects of the failed work are still under way.
    if (report?.error) await this.#task.driver.endOf(effects);
    if (report || started) return report ?? this.#wait(call, plan, []);
    const starts = plan.start(new Nesting(this.#task.journal.state, this.scope), call.id);
    return this.#wait(call, plan, [...this.#started(call, { nested: true }), ...starts]);
  }

  /** A timer takes no slot, and is recorded only once it fires. It starts afresh in each task. */
  #setTimer(call: CodeCall, ms: number): undefined {
    const task = this.#task;
    const cleared = new AbortController();
    const signal = AbortSignal.any([task.signal, this.#closed.signal, cleared.signal]);
    const fire = (): void => {
      if (signal.aborted) return;
      this.#timers.delete(call.id);
      task.append(this.ended(call, {}));
      this.wake();
    };
    this.#timers.set(call.id, { call, ms, cleared });
    task.driver.clock.sleep(ms, signal).then(fire, () => "It was cleared, or its task has ended.");
  }

  #perform(call: CodeCall, plan: WorkPlan | ModelPlan): Promise<CallOutcome | undefined> {
    const task = this.#task;
    const path = pathOf(call);
    // A side effect that has started gets to make the calls that it is made of, whatever has ended around it.
    const stops = this.#tree.isInsideEffect(path)
      ? []
      : [this.#closed.signal, ...(this.isEffect ? [] : [task.driver.windDown])];
    const stop = stops.find(({ aborted }) => aborted);
    if (stop) return this.#tree.during(path, false, () => Promise.reject(stop.reason));
    if (plan.kind === "work" && plan.repeatable !== true)
      return this.#awaitedAtEnd(call, this.#performEffect(call, plan));
    task.append(this.#started(call));
    if (plan.kind === "work")
      return this.#tree.during(path, false, () => abortable(plan.perform(task.signal), task.signal));
    const signal = stops.length > 0 ? AbortSignal.any([task.signal, this.#unwanted.signal]) : task.signal;
    const context = { scope: this.scope.id, signal, windDown: AbortSignal.any([signal, ...stops]) };
    const ask = () => askModel(task, plan, context, (outcome) => this.ended(call, outcome));
    return this.#awaitedAtEnd(call, this.#tree.during(path, false, ask));
  }

  /** A side effect belongs to the driver and not to the task: it ends and is recorded, whoever still wants it. */
  #performEffect(call: CodeCall, plan: WorkPlan): Promise<undefined> {
    const task = this.#task;
    const receipt = plan.repeatable === "idempotent" ? (call.receipt ?? newId()) : undefined;
    task.append(this.#started(call, { sideEffect: true, receipt }));
    const intent = this.scope.calls.get(call.id)?.started as CallStarted;
    const recorded = this.#tree
      .during(pathOf(call), true, () => performSideEffect(task, intent, plan))
      .then((outcome) => void task.driver.append(this.ended(call, outcome)));
    return task.driver.seeThrough(recorded, intent);
  }

  #awaitedAtEnd<T>({ id }: CodeCall, work: Promise<T>): Promise<T> {
    const madeAt = this.#madeAt.get(id) ?? 0;
    if (this.#underWay.size === 0 || madeAt < this.#busySince) this.#busySince = madeAt;
    this.#underWay.add(work);
    return work.finally(() => this.#underWay.delete(work));
  }

  #resumeUnblocked(): void {
    while (this.#unblockedSeen < this.scope.unblocked.length) {
      const id = this.scope.unblocked[this.#unblockedSeen++] as number;
      const [call, plan] = this.#waiting.get(id) ?? [];
      if (!call || !plan) continue;
      this.#waiting.delete(id);
      this.begin(call, () => plan);
    }
  }
}

/** Whether a call must wait for an answer or an approval. A yes that came in an imported archive is not this person's. */
function needsPerson({ asked, answer, isApproved, started }: CallRecord, plan: CallPlan): boolean {
  const isDeclined = asked && answer !== undefined && answer !== true;
  const wouldStart = !started || (plan.kind === "work" && plan.repeatable);
  if (plan.needsApproval && wouldStart && !isApproved && !isDeclined) return true;
  return answer === undefined && !started && (asked !== undefined || plan.kind === "question");
}
