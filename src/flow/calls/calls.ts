import { abortable } from "../../base/async";
import { messageOf, Refusal, RunFailure } from "../../base/errors";
import { newId } from "../../base/hash";
import { asText } from "../../base/json";
import { isOutage } from "../../contracts/model-faults";
import { ModelError } from "../../model/model-error";
import type { CallAddress } from "../../run/events/event-fields";
import type { Draft } from "../../run/events/events";
import type { CallEnded, CallStarted } from "../../run/events/scope-events";
import { spent } from "../../run/state/cost";
import type { Effect, Scope } from "../../run/state/scope";
import { offer } from "../../run/views/paid-replies";
import { HALTED, type Task, UNWANTED } from "../driver/task";
import type { Answer, GatewayCall } from "../models/gateway";
import { CallTree } from "./call-tree";

export const UNKNOWN = "OUTCOME_UNKNOWN";

export interface Call
  extends Pick<CallStarted, "name" | "args" | "path" | "key" | "place" | "receipt" | "resumes"> {
  id: number;
  /** It is made from inside another call, whose slot it shares. */
  isInner?: boolean;
  /** All that the code has been told so far is what a failed try was told. */
  followsRecord?: boolean;
}

export interface CallOutcome extends Omit<Draft<CallEnded>, "type" | "scope" | "call"> {
  /** Whether what it was worked out from has changed since, so that it must be worked out again. */
  isStale?(): boolean;
}

/** What must be done to answer a call. */
export type CallPlan = { needsApproval?: boolean } & (
  | { kind: "question"; choices?: string[] }
  | { kind: "nested"; start(owner: CallAddress): Draft[] }
  | {
      kind: "work";
      repeatable: boolean | "with receipt";
      perform(signal: AbortSignal, receipt?: string): Promise<CallOutcome>;
    }
  | ModelPlan
);

export interface ModelPlan {
  kind: "model";
  question: Omit<GatewayCall, "scope" | "signal" | "windDown" | "record">;
  /** The result for an answer, or a further question whose answer takes its place. */
  onAnswer(answer: Answer): CallOutcome | ModelPlan;
  /** The result for a failure. It throws what should fail the run instead. */
  onError(error: ModelError): CallOutcome;
}

/** Intents that this page knows to have gone no further, because the run stopped while they were being written. */
export const notBegun = new WeakSet<Effect["intent"]>();

/**
 * Makes the calls of one piece of code and records them. Every call from a cell or a node comes through here,
 * and a side effect starts only once its intent is on disk.
 */
export class Calls {
  /** The calls that wait for a person, or for nested work. */
  readonly #waiting = new Map<number, [Call, CallPlan]>();
  /** The calls that the run's failure has left open, for a retry to make. */
  readonly #leftOpen: [Call, () => CallPlan | Promise<CallPlan>][] = [];
  readonly #tree = new CallTree();
  /** The side effects and model calls that have started and not ended. */
  readonly #underWay = new Set<Promise<unknown>>();
  /** How many results there were when the first of those began. */
  #busySince = 0;
  /** Once the code has ended, the first keeps further calls from starting, and the second cuts its model calls off. */
  readonly #closed = new AbortController();
  readonly #unwanted = new AbortController();
  #task!: Task;
  #working = 0;
  #newsRead: number;
  #wake?: () => void;

  /** `isEffect` is for a node that is not repeatable, which goes on making calls while the run winds down. */
  constructor(
    private readonly scope: Scope,
    private readonly agentId?: string,
    private readonly isEffect = false,
  ) {
    this.#newsRead = scope.unblocked.length;
  }

  /** Whether a result will come without help from outside the task. */
  get working(): boolean {
    return this.#working > 0;
  }

  get waiting(): boolean {
    return this.#waiting.size > 0;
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
    task.onNews = () => this.#takeNews();
    for (const [call, plan] of this.#leftOpen.splice(0)) this.begin(call, plan);
    this.#takeNews();
  }

  /**
   * The code has ended, so no further call starts. Side effects under way are seen through. So are model calls if the
   * code or a call beside them has failed. Otherwise they have lost a race, and are aborted.
   */
  close(hasFailed: boolean): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort(UNWANTED);
    if (this.working && !hasFailed && !this.scope.results.slice(this.#busySince).some(({ error }) => error))
      this.#unwanted.abort(UNWANTED);
  }

  /** Ends the task's part with these events. Any news from now on is for the next task. */
  detach(drafts: Draft[]): void {
    this.#task.onNews = undefined;
    this.#task.append(drafts);
  }

  park(): void {
    this.detach([{ type: "scope_parked", agentId: this.agentId, scope: this.scope.id }]);
  }

  charge(): void {
    this.#task.append([{ type: "action_charged", scope: this.scope.id }]);
  }

  /** Sees to a call that has no result yet, from wherever its record left off. What `plan` throws rejects it. */
  begin(call: Call, plan: () => CallPlan | Promise<CallPlan>): void {
    this.#track(call, plan);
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

  /** The intent of a call, unless the journal has it. */
  started(
    { id, name, args, path, key, place }: Call,
    marks?: Pick<CallStarted, "sideEffect" | "nested" | "receipt" | "resumes">,
  ): Draft[] {
    return this.scope.calls.get(id)?.started
      ? []
      : [{ type: "call_started", ...this.#address(id), name, args, path, key, place, ...marks }];
  }

  ended(call: Call, { isStale: _, ...outcome }: CallOutcome): Draft[] {
    return [...this.started(call), { type: "call_ended", ...this.#address(call.id), ...outcome }];
  }

  #address(call: number): CallAddress & { agentId?: string } {
    return { agentId: this.agentId, scope: this.scope.id, call };
  }

  async #track(call: Call, plan: () => CallPlan | Promise<CallPlan>): Promise<void> {
    const task = this.#task;
    const attempt = async (): Promise<CallOutcome | undefined> => this.#advance(call, await plan());
    this.#working++;
    try {
      let outcome = await attempt().catch(asOutcome);
      while (outcome?.isStale?.()) outcome = await attempt().catch(asOutcome);
      if (outcome) task.append(this.ended(call, outcome));
    } catch (error) {
      if (error !== UNWANTED) {
        this.#leftOpen.push([call, plan]);
        task.fail(error);
      }
    }
    this.#working--;
    this.wake();
  }

  /** Gives nothing while the call waits, and where it has recorded its own result. */
  async #advance(call: Call, plan: CallPlan): Promise<CallOutcome | undefined> {
    const waits = plan.kind === "question" || plan.kind === "nested" || plan.needsApproval;
    if (waits && this.#closed.signal.aborted) return undefined;
    if (waits && !this.scope.isOpen) throw new Error("Whatever started this no longer waits for it.");
    if (waits && call.isInner) {
      throw new Error(
        "A tool or a recorded call cannot wait for a person, an agent or a graph. Do that outside it.",
      );
    }
    const { asked, answer, isApproved, started, report, effects = [] } = this.scope.calls.get(call.id) ?? {};
    const wait = (drafts: Draft[]): undefined => {
      this.#waiting.set(call.id, [call, plan]);
      this.#task.append(drafts);
    };
    if (call.resumes && !started) return wait(this.started(call, { nested: true, resumes: call.resumes }));
    // What a record from elsewhere says of a call, or leaves out, lets nothing start that needs approval.
    const isDeclined = asked && answer !== undefined && answer !== true;
    const wouldStart = !started || (plan.kind === "work" && plan.repeatable);
    const lacksApproval = plan.needsApproval && wouldStart && !isApproved && !isDeclined;
    if (lacksApproval || (answer === undefined && !started && (asked || plan.kind === "question"))) {
      const question =
        plan.kind === "question" ? { kind: plan.kind, choices: plan.choices } : { kind: "approval" as const };
      return wait(
        asked && answer === undefined
          ? []
          : [
              {
                type: "call_asked",
                ...this.#address(call.id),
                ...question,
                name: call.name,
                args: call.args,
                path: call.path,
              },
            ],
      );
    }
    if (plan.kind === "question") return { value: answer };
    if (asked && answer !== true) {
      const reason = answer ? `: ${asText(answer)}` : ".";
      return { error: { code: "DECLINED", message: `The user declined this call of ${call.name}${reason}` } };
    }
    if (plan.kind === "nested") {
      const owner = { scope: this.scope.id, call: call.id };
      if (report?.error) await this.#task.driver.endOf(effects);
      return report ?? wait(started ? [] : [...this.started(call, { nested: true }), ...plan.start(owner)]);
    }
    if (started && plan.kind === "work" && !plan.repeatable && !notBegun.has(started))
      return unknownOutcome(call);
    // Code that tries again after any error would otherwise do it twice.
    if (!started && plan.kind === "work" && !plan.repeatable && !isApproved && this.scope.isInDoubt(call))
      return unknownOutcome(call);
    return call.isInner
      ? this.#perform(call, plan)
      : this.#task.slots.during(() => this.#perform(call, plan));
  }

  #perform(call: Call, plan: CallPlan & { kind: "work" | "model" }): Promise<CallOutcome | undefined> {
    const task = this.#task;
    const path = pathOf(call);
    // A side effect that has started gets to make the calls that it is made of.
    const stops = this.#tree.isInsideEffect(path)
      ? []
      : [this.#closed.signal, ...(this.isEffect ? [] : [task.driver.windDown])];
    const stop = stops.find(({ aborted }) => aborted);
    if (stop) return this.#tree.during(path, false, () => Promise.reject(stop.reason));
    if (plan.kind === "model")
      return this.#awaitedAtEnd(this.#tree.during(path, false, () => this.#ask(call, plan, stops)));
    if (plan.repeatable !== true) return this.#awaitedAtEnd(this.#performEffect(call, plan, path));
    task.append(this.started(call));
    return this.#tree.during(path, false, () => abortable(plan.perform(task.signal), task.signal));
  }

  async #ask(call: Call, plan: ModelPlan, stops: AbortSignal[]): Promise<undefined> {
    const task = this.#task;
    const signal = stops.length > 0 ? AbortSignal.any([task.signal, this.#unwanted.signal]) : task.signal;
    task.append(this.started(call));
    const question = {
      ...plan.question,
      scope: this.scope.id,
      signal,
      windDown: AbortSignal.any([signal, ...stops]),
    };
    let further: ModelPlan | undefined;
    const record = (answer: Answer): void => {
      const outcome = plan.onAnswer(answer);
      if ("kind" in outcome) further = outcome;
      task.append("kind" in outcome ? setAside(question, answer) : this.ended(call, outcome));
    };
    await task.driver.gateway.ask({ ...question, record }).catch((error) => {
      if (!(error instanceof ModelError)) throw error;
      task.append(this.ended(call, plan.onError(error)));
    });
    return further && this.#ask(call, further, stops);
  }

  /** A side effect belongs to the driver and not to the task: it ends and is recorded, whoever still wants it. */
  #performEffect(
    call: Call,
    { repeatable, perform }: CallPlan & { kind: "work" },
    path: string,
  ): Promise<undefined> {
    const task = this.#task;
    const { driver } = task;
    const receipt = repeatable === "with receipt" ? (call.receipt ?? newId()) : undefined;
    task.append(this.started(call, { sideEffect: true, receipt }));
    const intent = this.scope.calls.get(call.id)?.started as CallStarted;
    const work = async (): Promise<CallOutcome> => {
      notBegun.add(intent);
      await driver.commit();
      driver.halt.throwIfAborted();
      if (task.isAborted) return { error: { code: "NEVER_STARTED", message: "It was never started." } };
      notBegun.delete(intent);
      return abortable(perform(driver.halt, intent.receipt), driver.halt).catch((error) =>
        // An outage has cut it off half-way, which is not the same as having failed.
        isOutage(Object(error).fault) ? unknownOutcome(call) : asOutcome(error),
      );
    };
    const recorded = this.#tree
      .during(path, true, work)
      .then((outcome) => void driver.append(this.ended(call, outcome)));
    return driver.seeThrough(recorded, intent);
  }

  #awaitedAtEnd<T>(work: Promise<T>): Promise<T> {
    if (this.#underWay.size === 0) this.#busySince = this.scope.results.length;
    this.#underWay.add(work);
    return work.finally(() => this.#underWay.delete(work));
  }

  #takeNews(): void {
    while (this.#newsRead < this.scope.unblocked.length) {
      const id = this.scope.unblocked[this.#newsRead++] as number;
      const [call, plan] = this.#waiting.get(id) ?? [];
      if (!call || !plan) continue;
      this.#waiting.delete(id);
      this.#track(call, () => plan);
    }
  }
}

/** Counts a reply that ends no call, and keeps it so that a reload before the next one does not pay for it again. */
function setAside(
  question: Pick<GatewayCall, "scope" | "owner" | "request" | "callId">,
  answer: Answer,
): Draft[] {
  const { reply, usage, dollars, hash = "", reused } = answer;
  if (reused) return [];
  const spare = { hash, agentId: question.request.agentId, reply, callId: question.callId };
  return [spent(question, { usage, dollars, model: reply.model }), ...offer([spare])];
}

/** Where a call is among its code's: "2.0" is the first call made inside the third. */
export function pathOf({ id, path }: Call): string {
  return path ?? String(id);
}

export function unknownOutcome({ name }: Pick<Call, "name">): CallOutcome {
  const message = `The run stopped while ${name} was under way, so it may or may not have taken effect. It was not started again.`;
  return { error: { code: UNKNOWN, message } };
}

/** What a call throws is its result, unless it says that the run is ending, or no longer wants one. */
function asOutcome(error: unknown): CallOutcome {
  if (error instanceof RunFailure || error === UNWANTED || error === HALTED) throw error;
  const { code, fault } = Object(error);
  // These codes still hold for the call around the one that they came from.
  const keepsCode = error instanceof Refusal || code === UNKNOWN || code === "LLM_FAILED";
  return { error: { message: messageOf(error), ...(keepsCode && { code, fault }) } };
}
