import type { Prompt } from "../../contracts/model";
import type { Provider } from "../config";
import type { ModelError } from "../model-error";
import type { ContextWindow } from "./context-window";

/**
 * With no output limit, OpenRouter checks the credit against the model's highest, and Bedrock's Claude stops at
 * 4,096.
 */
const DEFAULT_CAPS: Partial<Record<Provider, number>> = { openrouter: 32_000, bedrock: 32_000 };
/** A reply that must be shorter than this is not worth asking for. */
const SHORTEST_REPLY = 500;
const ABOUT_LIMIT = /max_?(completion_|output_?)?tokens|maximum tokens/i;

/** What the limit of one request is worked out from, and what its refusals have added. */
export interface LimitFactors {
  request: Prompt;
  /** The limit that the user has set on the request or the model, or Infinity. */
  ceiling: number;
  /** A limit of Tabloom's own, as from a budget. Unlike the ceiling, it is dropped if the model refuses it. */
  cap?: number;
  /** What OpenRouter says that the credit is enough for. */
  affordable?: number;
  /** It has been refused for its length once, and sent again with a limit that fits the context. */
  wasFitted?: boolean;
}

/** Works out the output limit that is sent to one model. */
export class OutputLimit {
  /** The model's highest output limit, where a refusal has stated it. */
  #highestCap = Infinity;
  /** The lowest cap that it has refused without stating that. */
  #refusedCap = Infinity;

  constructor(
    private readonly window: ContextWindow,
    private readonly provider?: Provider,
  ) {}

  /**
   * The limit to send, or Infinity for none. Most servers refuse one that does not fit in the context beside the
   * prompt.
   */
  of(factors: LimitFactors): number {
    const limit = Math.min(factors.ceiling, this.#capOf(factors), factors.affordable ?? Infinity);
    const { tokens } = this.window.learnt;
    if (!tokens || limit === Infinity) return limit;
    // The estimate may be low, so the prompt is given a margin.
    const left = Math.floor(tokens - 1.25 * this.window.estimate(factors.request) - 200);
    return left >= SHORTEST_REPLY ? Math.min(limit, left) : limit;
  }

  /** Learns from the refusal of a request whose limit was `sent`. Gives true if `of` now has another limit to try. */
  learn(error: ModelError, factors: LimitFactors, sent: number): boolean {
    // Calls side by side share the credit, so some of it is left over.
    const affordable = Math.floor(0.9 * Number(/can only afford (\d+)/.exec(error.message)?.[1]));
    if (affordable >= SHORTEST_REPLY && affordable < sent) factors.affordable = affordable;
    else if (error.fault === "context") {
      const mayFit = !factors.wasFitted && this.window.estimate(factors.request) < (this.window.tokens ?? 0);
      factors.wasFitted = true;
      if (!mayFit) return false;
    } else if (sent < factors.ceiling && error.isAbout(ABOUT_LIMIT)) {
      const highest = Number(/model limit of (\d+)/.exec(error.message)?.[1]);
      if (highest < sent) this.#highestCap = highest;
      else this.#refusedCap = Math.min(this.#refusedCap, sent);
    } else return false;
    return this.of(factors) !== sent;
  }

  #capOf({ request, ceiling, cap }: LimitFactors): number {
    const usual = ceiling === Infinity && this.provider ? DEFAULT_CAPS[this.provider] : undefined;
    const wanted = Math.min(cap ?? usual ?? Infinity, this.#highestCap);
    if (wanted >= this.#refusedCap || wanted === Infinity) return Infinity;
    // In a nearly full context a cap may be refused, and is not needed. But without one, Bedrock would stop at 4,096.
    const isTight = wanted + 2 * this.window.estimate(request) > (this.window.tokens ?? Infinity);
    return isTight && this.provider !== "bedrock" ? Infinity : wanted;
  }
}
