import type { LearntContext } from "../../contracts/limits";
import { estimatePromptTokens, HISTORY_SHARE, type Prompt } from "../../contracts/model";
import { limitIn, promptSizeIn } from "./overflow";

/** How much a model takes in: what was configured or is listed, and what its replies and refusals have shown. */
export class ContextWindow {
  /** The size that the price list gives. */
  listed?: number;
  learnt: LearntContext = {};
  /** The input tokens that replies have reported, and the rough count of the same prompts. */
  #billed = 0;
  #counted = 0;

  constructor(readonly configured?: number) {}

  /** Its size in tokens, if anything has told. */
  get tokens(): number | undefined {
    const tokens = Math.min(this.configured ?? this.listed ?? Infinity, this.learnt.tokens ?? Infinity);
    return tokens < Infinity ? tokens : undefined;
  }

  /** The rough size from which a history is compacted. */
  get room(): number {
    const share = (HISTORY_SHARE * (this.tokens ?? Infinity)) / Math.max(1, this.rate);
    return Math.floor(Math.min(share, this.learnt.room ?? Infinity));
  }

  /** Tokens billed for each of the rough count. Logs and tables take far more than prose. */
  get rate(): number {
    return this.#counted > 0 ? this.#billed / this.#counted : 1;
  }

  estimate({ messages, tools }: Prompt): number {
    return Math.ceil(estimatePromptTokens(messages, tools) * this.rate);
  }

  noteBilled({ messages, tools }: Prompt, inputTokens: number): void {
    // One file may take the tokens of a hundred pages, which says nothing about the rate of text.
    if (messages.some(({ attachments }) => attachments)) return;
    this.#billed += inputTokens;
    this.#counted += estimatePromptTokens(messages, tools);
  }

  noteRefusal(prompt: Prompt, refusal: string): void {
    const size = promptSizeIn(refusal);
    if (size) this.noteBilled(prompt, size);
    this.learn({ tokens: limitIn(refusal) });
  }

  /** A history was refused, which bounds the room also where no limit was stated. Gives the size to try next. */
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
