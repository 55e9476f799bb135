// What every reply goes through, whatever kind of model gave it.
import { isObject, parseJson } from "../../base/json";
import { estimateTokens, type ModelRequest, type ToolCall, type Usage } from "../../contracts/model";
import type { SdkReply } from "../providers/sdk";
import { splitThinking } from "./think-tags";

export interface NormalReply extends SdkReply {
  usage: Usage;
  /** The model has counted the input tokens itself. */
  isCounted: boolean;
}

const isCount = (tokens?: number): tokens is number => Number.isFinite(tokens) && Number(tokens) >= 0;

/** Gives a reply its usage, parts its reasoning from its answer, and reads the arguments of its tool calls. */
export function normalise(given: string | SdkReply, { messages }: ModelRequest): NormalReply {
  const reply = typeof given === "string" ? { text: given } : given;
  const { text: whole = reply?.toolCalls || reply?.blocked ? "" : undefined, usage } = reply ?? {};
  if (typeof whole !== "string")
    throw new Error("A model function must give a string, or an object with text.");
  const isInPrompt = (part: string): boolean => messages.some(({ content }) => content.includes(part));
  const { text, reasoning, isUnfinished } = splitThinking(whole, isInPrompt, Boolean(reply.reasoning));
  const thoughts = [reply.reasoning, reasoning].filter(Boolean).join("\n\n");
  return {
    ...reply,
    text,
    reasoning: thoughts || undefined,
    toolCalls: reply.toolCalls?.length ? reply.toolCalls.map(withArgsRead) : undefined,
    truncated: reply.truncated || (isUnfinished && !reply.toolCalls?.length) || undefined,
    isCounted: isCount(usage?.inputTokens),
    usage: {
      inputTokens: isCount(usage?.inputTokens) ? usage.inputTokens : estimateTokens(messages),
      outputTokens: isCount(usage?.outputTokens)
        ? usage.outputTokens
        : estimateTokens([{ content: whole + (reply.reasoning ?? "") }]),
    },
  };
}

/** Providers refuse a history in which a call's arguments are anything but an object. */
function withArgsRead(call: ToolCall): ToolCall {
  if (typeof call.args !== "string") return call;
  const args = parseJson(call.args.trim() || "{}");
  return isObject(args) || args === null
    ? { ...call, args: args ?? {} }
    : { ...call, args: {}, unreadArgs: call.args };
}
