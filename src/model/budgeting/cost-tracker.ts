import type { Prompt, Usage } from "../../contracts/model";
import type { ModelError } from "../model-error";
import type { ContextWindow } from "./context-window";
import type { Pricing, Tokens } from "./prices";

export interface CallCost {
  usage: Usage;
  /** Absent where the price is not known. */
  dollars?: number;
}

/** Knows at any moment what one call may cost, since providers also bill a call that is cut off or aborted. */
export class CostTracker {
  /** Whether the provider may have begun to work on the request. */
  isBillable = false;
  /** The cost by the provider's own count, once it has given one. */
  reported?: CallCost;
  #receivedCharacters = 0;

  constructor(
    private readonly model: { window: ContextWindow; pricing?: Pricing },
    private readonly prompt: Prompt,
  ) {}

  /** As reported, or else estimated from the prompt and from as much of the reply as has come. */
  get cost(): CallCost | undefined {
    if (this.reported || !this.isBillable) return this.reported;
    const { window } = this.model;
    const outputTokens = Math.ceil((this.#receivedCharacters / 4) * window.billedPerEstimated);
    return this.#costOf({ inputTokens: window.estimate(this.prompt), outputTokens });
  }

  noteReceived(characters: number): void {
    this.#receivedCharacters += characters;
  }

  /** `dollars`, where the provider has stated its charge, takes the place of the price. */
  noteReply(tokens: Tokens, dollars?: number): CallCost {
    this.reported = this.#costOf(tokens, dollars);
    return this.reported;
  }

  /** A request that is turned away before any reply is not billed. */
  noteFailure({ fault, usage }: ModelError): void {
    this.isBillable = this.#receivedCharacters > 0 || fault === "cut";
    this.reported ??= usage && this.#costOf(usage);
  }

  #costOf(tokens: Tokens, dollars = this.model.pricing?.dollarsFor(tokens)): CallCost {
    return { usage: { inputTokens: tokens.inputTokens, outputTokens: tokens.outputTokens }, dollars };
  }
}
