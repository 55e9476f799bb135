import { abortable } from "../run/async";
import { messageOf, RunFailure } from "../run/errors";
import type { CallEnded, CallStarted, Draft } from "../run/events";
import { asText } from "../run/json";
import type { Scope } from "../run/scope";
import type { Call } from "../sandbox/runtime";
import type { Task } from "./task";

export type CallOutcome = Pick<CallEnded, "value" | "error" | "usage" | "changes">;

/** What must be done to answer a call. */
export type CallPlan =
  | { kind: "question" }
  | {
      kind: "work";
      repeatable: boolean;
      needsApproval?: boolean;
      perform(signal: AbortSignal): Promise<CallOutcome>;
    };

/** Intents that this page knows to have gone no further, because the run stopped while they were being written. */
const notBegun = new WeakSet<CallStarted>();

/**
 * Makes the calls of one piece of code and records them. Every call from any code comes through here, so
 * this is the one place that keeps a side effect from happening twice.
 */
export class Calls {
  /** The calls that wait for a person. */
  readonly #asking = new Map<Call, CallPlan>();
  #working = 0;
  #wake?: () => void;

  constructor(
    private readonly task: Task,
    private readonly scope: Scope,
    private readonly agentId: string | undefined,
    private readonly plan: (call: Call) => Promise<CallPlan>,
  ) {
    task.onEvent = () => this.#takeAnswers();
  }

  /** Whether a result will come without a person's help. */
  get working(): boolean {
    return this.#working > 0;
  }

  /** Sees to a call that has no result yet, from wherever its record left off. */
  begin(call: Call): void {
    this.#track(call, async () => this.#advance(call, await this.plan(call)));
  }

  /** Resolves when a call ends or begins to wait for a person. The task's slot is free meanwhile. */
  changed(): Promise<void> {
    const woken = new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    return this.task.slots.without(abortable(woken, this.task.signal));
  }

  wake(): void {
    this.#wake?.();
  }

  /** The intent of a call, unless the journal has it. */
  started({ id, name, args }: Call, sideEffect?: true): Draft[] {
    return this.scope.calls.get(id)?.started
      ? []
      : [{ type: "call_started", ...this.#place(id), name, args, sideEffect }];
  }

  ended(call: Call, outcome: CallOutcome): Draft[] {
    return [...this.started(call), { type: "call_ended", ...this.#place(call.id), ...outcome }];
  }

  #place(call: number): { agentId?: string; scope: string; call: number } {
    return { agentId: this.agentId, scope: this.scope.id, call };
  }

  #track(call: Call, work: () => Promise<CallOutcome | undefined>): void {
    const { task } = this;
    this.#working++;
    work()
      .catch((error): CallOutcome => {
        if (error instanceof RunFailure) throw error;
        return { error: { message: messageOf(error) } };
      })
      .then((outcome) => {
        if (outcome) task.append(this.ended(call, outcome));
        this.#working--;
        this.wake();
      })
      .catch(task.fail);
  }

  /** Gives nothing while the call waits for a person. */
  async #advance(call: Call, plan: CallPlan): Promise<CallOutcome | undefined> {
    const { task } = this;
    const { asked, answer, started } = this.scope.calls.get(call.id) ?? {};
    if (answer === undefined && !started && (asked || plan.kind === "question" || plan.needsApproval)) {
      this.#asking.set(call, plan);
      const kind = plan.kind === "question" ? "question" : "approval";
      if (!asked)
        task.append([
          { type: "call_asked", ...this.#place(call.id), kind, name: call.name, args: call.args },
        ]);
      return undefined;
    }
    if (plan.kind === "question") return { value: answer };
    if (asked && answer !== true) {
      const reason = answer ? `: ${asText(answer)}` : ".";
      return { error: { code: "DECLINED", message: `The user declined this call of ${call.name}${reason}` } };
    }
    if (started && !plan.repeatable && !notBegun.has(started)) {
      const message = `The run stopped while ${call.name} was under way, so it may or may not have taken effect. It was not started again.`;
      return { error: { code: "OUTCOME_UNKNOWN", message } };
    }
    return task.slots.during(async () => {
      task.append(this.started(call, !plan.repeatable || undefined));
      const intent = this.scope.calls.get(call.id)?.started;
      if (intent && !plan.repeatable) {
        notBegun.add(intent);
        await task.commit();
        task.signal.throwIfAborted();
        notBegun.delete(intent);
      }
      return abortable(plan.perform(task.signal), task.signal);
    });
  }

  #takeAnswers(): void {
    for (const [call, plan] of this.#asking) {
      if (this.scope.calls.get(call.id)?.answer === undefined) continue;
      this.#asking.delete(call);
      this.#track(call, () => this.#advance(call, plan));
    }
  }
}
