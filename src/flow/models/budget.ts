import { abortable } from "../../base/async";
import { RunFailure } from "../../base/errors";
import { DEFAULT_LIMITS, dollarLimit } from "../../contracts/limits";
import { totalTokens } from "../../contracts/model";
import type { Journal } from "../../run/journal";

const budgets = new WeakMap<Journal, Budget>();

/** What a call is expected to take. */
export interface Estimate {
  model: string;
  tokens: number;
  /** For all of it, and for its prompt alone. Absent if the model's price is not known. */
  dollars?: { whole: number; prompt: number };
}

/** A run's tokens and dollars: the limit, less what its journal has counted, less what calls in flight are expected to cost. */
export class Budget {
  /** For the run of a Flow that is used as a model, the budget of the run that asked. It must have room too. */
  outer?: Budget;
  readonly #held = { calls: 0, tokens: 0, dollars: 0 };
  #change = Promise.withResolvers<void>();

  static of(journal: Journal): Budget {
    const budget = budgets.get(journal) ?? new Budget(journal);
    budgets.set(journal, budget);
    return budget;
  }

  private constructor(private readonly journal: Journal) {}

  /**
   * Runs a call with its estimate held, and tells it how many tokens were free. It waits while the calls in flight
   * leave no room. With none in flight it starts if anything is left, so a run may pass its limit by that call.
   * The call must have its cost in the journal by the time it settles.
   */
  async during<T>(estimate: Estimate, signal: AbortSignal, call: (free: number) => Promise<T>): Promise<T> {
    const all = this.#withOuter;
    const isFull = (budget: Budget): boolean => budget.#isFullFor(estimate);
    for (let full = all.find(isFull); full; full = all.find(isFull))
      await abortable(full.#change.promise, signal);
    for (const budget of all.toReversed()) budget.#admit(estimate);
    const free = Math.min(...all.map((budget) => budget.#freeTokens));
    for (const budget of all) budget.#hold(estimate, 1);
    try {
      return await call(free);
    } finally {
      for (const budget of all) {
        budget.#hold(estimate, -1);
        budget.#change.resolve();
        budget.#change = Promise.withResolvers();
      }
    }
  }

  get #tokenLimit(): number {
    return this.journal.state.settings.limits.tokens ?? DEFAULT_LIMITS.tokens;
  }

  get #freeTokens(): number {
    return this.#tokenLimit - totalTokens(this.journal.state.usage) - this.#held.tokens;
  }

  get #freeDollars(): number {
    const { settings, cost } = this.journal.state;
    return dollarLimit(settings.limits) - cost.knownDollars - this.#held.dollars;
  }

  get #withOuter(): Budget[] {
    return this.outer ? [this, ...this.outer.#withOuter] : [this];
  }

  #hold({ tokens, dollars }: Estimate, sign: 1 | -1): void {
    this.#held.calls += sign;
    this.#held.tokens += sign * tokens;
    this.#held.dollars += sign * (dollars?.whole ?? 0);
  }

  #isFullFor({ tokens, dollars }: Estimate): boolean {
    return this.#held.calls > 0 && (this.#freeTokens < tokens || this.#freeDollars < (dollars?.whole ?? 0));
  }

  /** Throws if the budget is spent, or cannot be kept because the price is unknown. */
  #admit({ model, dollars }: Estimate): void {
    const deny = (message: string): never => {
      throw new RunFailure("ACTIVATION_DENIED", message);
    };
    if (this.#freeTokens <= 0)
      deny(`The run has spent its budget of ${this.#tokenLimit} tokens. Retry with a higher limit.`);
    const limit = dollarLimit(this.journal.state.settings.limits);
    if (limit === Infinity) return;
    if (!dollars)
      deny(
        `The price of ${model} is unknown, so the run cannot keep to its limit of $${limit}. Enter the model's price, or lift the limit.`,
      );
    else if (dollars.whole > 0 && this.#freeDollars <= dollars.prompt)
      deny(`The run's next call would pass its limit of $${limit}. Retry with a higher limit.`);
  }
}
