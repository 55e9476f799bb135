// Where a reply is parsed. Every reply comes through here, whatever kind of model gave it: its reasoning is parted from
// its answer, the arguments of its tool calls are read, its tokens are counted, and secrets in it are hidden.
import { isObject, parseJson } from "../../base/json";
import type { Secrets } from "../../base/secrets/secrets";
import { estimateTokens, type ModelReply, type ModelRequest, type ToolCall } from "../../contracts/model";
import type { Tokens } from "../budgeting/prices";
import type { SdkReply, StreamListener } from "./sdk-stream";
import { splitThinking, splitThinkingLive } from "./think-tags";

export interface ParsedReply {
  /** `redacted` says that a secret was hidden in it. */
  content: Omit<ModelReply, "usage" | "blocked"> & { redacted?: true };
  tokens: Tokens;
  /** The model reported no input tokens, so those in `tokens` are an estimate. */
  isEstimated: boolean;
  /** What the provider says that it has charged. */
  dollars?: number;
  blocked?: boolean;
}

export function parseReply(
  given: string | SdkReply,
  { messages }: ModelRequest,
  secrets: Secrets,
): ParsedReply {
  const reply = typeof given === "string" ? { text: given } : given;
  const whole = textOf(reply);
  const isInPrompt = (part: string): boolean => messages.some(({ content }) => content.includes(part));
  const split = splitThinking(whole, isInPrompt, Boolean(reply.reasoning));
  const reasoning = [reply.reasoning, split.reasoning].filter(Boolean).join("\n\n") || undefined;
  const toolCalls = reply.toolCalls?.length ? reply.toolCalls.map(parseArguments) : undefined;
  const truncated = reply.truncated || (split.isUnfinished && !toolCalls) || undefined;
  const { usage, verbatim, cacheWriteTokens, dollars, blocked } = reply;
  const cachedTokens = isCount(reply.cachedTokens) ? reply.cachedTokens : undefined;
  const { value, redacted } = secrets.clean(
    { text: split.text, reasoning, toolCalls, verbatim },
    () => messages,
  );
  const inputTokens = isCount(usage?.inputTokens) ? usage.inputTokens : estimateTokens(messages);
  const outputTokens = isCount(usage?.outputTokens)
    ? usage.outputTokens
    : estimateTokens([{ content: whole + (reply.reasoning ?? "") }]);
  return {
    content: { ...value, redacted, truncated, cachedTokens },
    tokens: { inputTokens, outputTokens, cachedTokens, cacheWriteTokens },
    isEstimated: !isCount(usage?.inputTokens),
    dollars,
    blocked,
  };
}

type TextListener = Pick<StreamListener, "onText" | "onReasoning">;

/**
 * Does what it can of the same for a reply that is still arriving, which is only for display. It holds back what may be
 * the start of a tag or of a secret, so call `end` once the reply is whole.
 */
export function parseLive(
  { onText, onReasoning }: TextListener,
  secrets: Secrets,
): TextListener & { end(): void } {
  const text = secrets.filter(onText);
  const reasoning = secrets.filter(onReasoning);
  const splitter = splitThinkingLive(text.write, reasoning.write);
  return {
    onText: splitter.write,
    onReasoning: reasoning.write,
    end() {
      for (const stream of [splitter, reasoning, text]) stream.end();
    },
  };
}

/** A model function is the user's code, and may give anything. Beside tool calls, it need give no text. */
function textOf(reply?: Partial<ModelReply>): string {
  if (typeof reply?.text === "string") return reply.text;
  if (reply?.text === undefined && (reply?.toolCalls || reply?.blocked)) return "";
  throw new Error("A model function must give a string, or an object with text.");
}

/** Arguments that are no JSON object go in `unreadArgs`, since providers refuse a history that has them in `args`. */
function parseArguments(call: ToolCall): ToolCall {
  if (typeof call.args !== "string") return call;
  const args = parseJson(call.args.trim() || "{}");
  return isObject(args) || args === null
    ? { ...call, args: args ?? {} }
    : { ...call, args: {}, unreadArgs: call.args };
}

function isCount(tokens?: number): tokens is number {
  return Number.isFinite(tokens) && Number(tokens) >= 0;
}
