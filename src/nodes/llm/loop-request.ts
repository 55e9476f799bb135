// What the model loop takes and gives, and the check of its options.

import * as v from "valibot";
import * as is from "../../base/options";
import type { LlmPolicy } from "../../contracts/conversation";
import type { Message, ToolCall, Usage, Verbatim } from "../../contracts/model";
import type { ModelCall, Transcript } from "../../contracts/node-context";
import type { LlmLifecycle } from "./hooks";
import type { Outcome } from "./outcomes";
import type { NodeTool } from "./tool-round";

/** What the loop is to do. */
export interface LlmRunRequest extends Omit<ModelCall, "messages" | "tools" | "timeoutMs"> {
  /** The system prompt. */
  prompt?: string;
  /** The conversation so far, which goes before `history`. It is summarised when it outgrows the model's context. */
  transcript?: Transcript;
  history: readonly Message[];
  tools?: readonly NodeTool[];
  /** Goes around each tool call. `proceed` checks its arguments, runs it and records it. */
  execute?(call: ToolCall, proceed: () => Promise<Outcome>): Promise<Outcome>;
  lifecycle?: LlmLifecycle;
  onUsage?(usage: Usage): void;
  /** Takes the place of the graph's. */
  policy?: Partial<LlmPolicy>;
  /** The most rounds of the model, 8 by default. More is an error, unless the loop is to end with its last text. */
  maxRounds?: number;
  endAtLimit?: boolean;
  /** The response is plain text for a person to read, who can ask for the rest of one that is cut off. */
  isForUser?: boolean;
}

const HOOKS = is.optionsOf(
  {
    checkResponse: is.callback,
    shouldRetryLlmError: is.callback,
    onLlmBlocked: is.callback,
    onEmptyModelResponse: is.callback,
    onLlmError: is.callback,
  },
  "hook",
);

export const REQUEST = is.optionsOf({
  // The model's own options are checked where it is called.
  ...Object.fromEntries(
    ["model", "agentId", "temperature", "maxTokens", "stop", "effort", "responseSchema", "tokenCap"].map(
      (name) => [name, is.anything],
    ),
  ),
  prompt: is.text,
  transcript: is.object,
  history: is.listOf(is.object),
  tools: is.listOf(is.anything),
  execute: is.callback,
  // A node may stand as its own hooks, and has other fields.
  lifecycle: v.lazy((given) => (Object(given).constructor === Object ? HOOKS : is.object)),
  onUsage: is.callback,
  policy: is.optionsOf({
    timeoutMs: is.number(0),
    emptyHistorySeed: v.nullable(is.text),
    emptyResponseRetries: is.number(0),
  }),
  maxRounds: is.number(1),
  endAtLimit: is.flag,
  isForUser: is.flag,
});

/** How the loop has ended. */
export interface LlmRunResult {
  /** The model's last text. */
  response: string;
  /** To keep with the response in a history. */
  verbatim?: Verbatim;
  /** With `isForUser`: the response was cut off at the output limit. */
  truncated?: boolean;
  /** What a tool selected, or a hook recovered with, where the loop did not end in text. */
  outcome?: Outcome;
  /** What came before the response: the seed, and each round's calls and answers. */
  messages: Message[];
  /** `endAtLimit` has ended the loop. */
  isAtLimit?: true;
  /** Rejected replies count too. */
  usage: Usage;
}

/** The loop once it has ended, for whoever finds fault with its response. */
export interface FollowUp {
  /** One more round with no tools, after these messages. It has the loop's model and its hooks. */
  ask(messages: Message[]): Promise<string>;
  /** Gives the error, having noted that a retry must ask for the latest reply again. */
  blame(error: Error): Error;
}
