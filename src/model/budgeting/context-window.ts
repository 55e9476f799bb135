import type { LearntContext } from "../../contracts/limits";
import { estimatePromptTokens, HISTORY_SHARE, type Prompt } from "../../contracts/model";
import { limitIn, promptSizeIn } from "./overflow";

/**
 * How much a model takes in: what was configured or is listed, and what its replies and refusals have shown. There
 * is no tokenizer here, so prompts are measured in estimated tokens, at four characters each, and replies show how
 * far off that is.
 */
export class ContextWindow {
  /** The size that the price list gives. */
  listed?: number;
  learnt: LearntContext = {};
  /** The input tokens that replies have reported, and the estimated tokens of the same prompts. */
  #billed = 0;
  #estimated = 0;

  constructor(readonly configured?: number) {}

  /** Its size in tokens, if that is known. */
  get tokens(): number | undefined {
    const tokens = Math.min(this.configured ?? this.listed ?? Infinity, this.learnt.tokens ?? Infinity);
    return tokens < Infinity ? tokens : undefined;
  }

  /** The estimated tokens that a history may have before it is compacted. */
  get room(): number {
    const share = (HISTORY_SHARE * (this.tokens ?? Infinity)) / Math.max(1, this.billedPerEstimated);
    return Math.floor(Math.min(share, this.learnt.room ?? Infinity));
  }

  /** About 1 for English prose, and far more for logs and tables. */
  get billedPerEstimated(): number {
    return this.#estimated > 0 ? this.#billed / this.#estimated : 1;
  }

  /** The input tokens that a prompt will probably be billed for. */
  estimate({ messages, tools }: Prompt): number {
    return Math.ceil(estimatePromptTokens(messages, tools) * this.billedPerEstimated);
  }

  noteBilled({ messages, tools }: Prompt, inputTokens: number): void {
    // One attachment may take the tokens of a hundred pages, which would skew the ratio for text.
    if (messages.some(({ attachments }) => attachments)) return;
    this.#billed += inputTokens;
    this.#estimated += estimatePromptTokens(messages, tools);
  }

  /** A refusal for length often states the size of the context, and the true size of the prompt. */
  noteRefusal(prompt: Prompt, refusal: string): void {
    const size = promptSizeIn(refusal);
    if (size) this.noteBilled(prompt, size);
    this.learn({ tokens: limitIn(refusal) });
  }

  /**
   * A history was refused for its length, so the room is less even if no limit was stated. Gives the size to
   * compact it to.
   */
  noteOverflow({ messages, tools }: Prompt): number {
    const room = Math.floor(HISTORY_SHARE * estimatePromptTokens(messages, tools));
    // A file may be refused for its bytes or its pages, which says nothing about a history of text.
    if (!messages.some(({ attachments }) => attachments)) this.learn({ room });
    return Math.min(room, this.room);
  }

  /** Keeps the lower of each bound. */
  learn(more: LearntContext): void {
    for (const bound of ["tokens", "room"] as const)
      if ((more[bound] ?? Infinity) < (this.learnt[bound] ?? Infinity))
        this.learnt = { ...this.learnt, [bound]: more[bound] };
  }
}
