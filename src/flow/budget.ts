import { abortable } from "../run/async";
import { RunFailure } from "../run/errors";
import type { Journal } from "../run/journal";
import { totalTokens } from "../run/model";
import { DEFAULT_LIMITS } from "../run/settings";

const budgets = new WeakMap<Journal, Budget>();

/** A run's tokens: the limit, less what its journal has counted, less what calls in flight are expected to cost. */
export class Budget {
  /** For the run of a Flow that is used as a model, the budget of the run that asked. It must have room too. */
  outer?: Budget;
  #held = 0;
  #change = Promise.withResolvers<void>();

  static of(journal: Journal): Budget {
    const budget = budgets.get(journal) ?? new Budget(journal);
    budgets.set(journal, budget);
    return budget;
  }

  private constructor(private readonly journal: Journal) {}

  /** What is neither spent nor held. */
  get free(): number {
    const own = this.#limit - totalTokens(this.journal.state.usage) - this.#held;
    return Math.min(own, this.outer?.free ?? Infinity);
  }

  /**
   * Runs a call with its estimate held, and tells it what was free. It waits while the calls in flight leave no
   * room. With none in flight it starts if anything is left, so a run may pass its limit by that call.
   * The call must have its cost in the journal by the time it settles.
   */
  async during<T>(estimate: number, signal: AbortSignal, call: (free: number) => Promise<T>): Promise<T> {
    const all = this.#withOuter;
    for (let full = this.#fullAt(estimate); full; full = this.#fullAt(estimate))
      await abortable(full.#change.promise, signal);
    const { free } = this;
    if (free <= 0) {
      const limit = (all.findLast((budget) => budget.free <= 0) ?? this).#limit;
      throw new RunFailure(
        "ACTIVATION_DENIED",
        `The run has spent its budget of ${limit} tokens. Retry with a higher limit.`,
      );
    }
    for (const budget of all) budget.#held += estimate;
    try {
      return await call(free);
    } finally {
      for (const budget of all) {
        budget.#held -= estimate;
        budget.#change.resolve();
        budget.#change = Promise.withResolvers();
      }
    }
  }

  get #limit(): number {
    return this.journal.state.settings.limits.tokens ?? DEFAULT_LIMITS.tokens;
  }

  get #withOuter(): Budget[] {
    return this.outer ? [this, ...this.outer.#withOuter] : [this];
  }

  #fullAt(estimate: number): Budget | undefined {
    return this.#withOuter.find((budget) => budget.#held > 0 && budget.free < estimate);
  }
}
