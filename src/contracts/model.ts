import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Json, JsonObject } from "../base/json";

/** The name of a Flow's `model` among its `models`. */
export const DEFAULT_MODEL = "default";

/** The tokens of one model call, or of several. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

/** How hard a model reasons before it answers. Each provider takes the nearest level that it has. */
export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
/** One of `EFFORTS`. */
export type Effort = (typeof EFFORTS)[number];

export interface ReplyOptions {
  effort?: Effort;
  /** The output limit: the most tokens that a reply may have, its reasoning included. */
  maxOutputTokens?: number;
}

/** In dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** For input that is read from the provider's cache. By default as `input`. */
  cachedInput?: number;
}

/** What you can tell Tabloom about a model of any kind. */
export interface ModelFacts {
  /** The size of its context. A longer prompt is not sent, since some servers would cut it in silence. */
  contextTokens?: number;
  price?: Price;
  /** What it is good for. Agents are told, so that they can choose. */
  description?: string;
}

/** A model's request to call a tool. */
export interface ToolCall {
  name: string;
  args: Json;
  /** What the model wrote as arguments, where that is no JSON object. `args` is then empty, and the tool is not run. */
  unreadArgs?: string;
  /** The provider's id for the call, which the answer to it repeats. */
  id?: string;
  /** What the provider wants back with the call, such as a signature of its reasoning. */
  providerData?: JsonObject;
}

/** One part of a reply. A `text` or `tool-call` part only marks the place of the message's text, or of its next call. */
export interface ReplyPart {
  type: "reasoning" | "commentary" | "text" | "tool-call";
  text?: string;
  /** Such as a signature, or the reasoning in encrypted form. */
  providerData?: JsonObject;
}

/** A reply as its provider gave it. Providers want that back in a tool loop, and refuse another model's. */
export interface Verbatim {
  /** A hash of the model's endpoint and name. */
  model?: string;
  parts: ReplyPart[];
  providerData?: JsonObject;
}

/** One message of a prompt. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  /** On a user's message: images and files, as data URLs. */
  attachments?: string[];
  /** On an assistant's message: the tools that it called. */
  toolCalls?: ToolCall[];
  /** On an assistant's message: the `verbatim` of the reply that it was. */
  verbatim?: Verbatim;
  /** On a tool's message: the call that it answers. */
  toolCall?: Pick<ToolCall, "id" | "name">;
}

/** What stands in a prompt for the older part of a history. The history itself stays in the journal. */
export interface Summary {
  /** It stands for all before this position: a `seq` of the agent's, or an index in the transcript. */
  covers: number;
  message: Message;
  /** The part of it that a model wrote, which the next summary builds on. */
  notes?: string;
}

/**
 * Marks a prompt as a history that its caller can compact. A refusal for length then says what room there is. With
 * `early`, a prompt that is near the limit is not sent, and fails in the same way with the fault `crowded`.
 */
export type Compacts = "early" | "if refused";

/** The share of a context that a history may fill. The rest is for the reply, and for the error of an estimate. */
export const HISTORY_SHARE = 0.7;

/** Few providers take an image in a tool's answer, so it follows in a user's message with these words. */
export const TOOL_IMAGES = "(The images that the tool gave.)";

/** A JSON Schema, or a Standard Schema (Zod, ArkType, …) that can give one. */
export type Schema<Value = unknown> = StandardSchemaV1<unknown, Value> | object;

/** A tool as a model is told of it. */
export interface ToolDescription {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters?: JsonObject;
  /** It is not repeatable. */
  hasEffects?: boolean;
}

/** What a model is asked. */
export interface ModelRequest {
  /** The agent or node that asks. */
  agentId: string;
  messages: Message[];
  tools: ToolDescription[];
  temperature?: number;
  maxTokens?: number;
  stop?: string[];
  effort?: Effort;
  /** A JSON Schema that the reply should fit. */
  responseSchema?: JsonObject;
  signal: AbortSignal;
  /** Takes the reply's text as it arrives. */
  onToken(text: string): void;
}

/** What a model answers. */
export interface ModelReply {
  text: string;
  /** What the model thought, or said in passing, before it answered. It is only ever shown. */
  reasoning?: string;
  toolCalls?: ToolCall[];
  verbatim?: Verbatim;
  /** Estimated from the length of the text where it is left out. */
  usage?: Usage;
  /** How many of the input tokens came from the provider's cache. */
  cachedTokens?: number;
  /** The reply stopped at the model's output limit. */
  truncated?: boolean;
  /** A content filter withheld the reply. */
  blocked?: boolean;
}

/** A model as a function. It may give its text alone. */
export type ModelFunction = (request: ModelRequest) => string | ModelReply | Promise<string | ModelReply>;

/** A request apart from how it is stopped and streamed. */
export type Prompt = Omit<ModelRequest, "signal" | "onToken">;

export function totalTokens({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

/** An estimate, at four characters a token. */
export function estimateTokens(messages: readonly Pick<Message, "content">[]): number {
  return Math.ceil(messages.reduce((sum, { content }) => sum + content.length, 0) / 4);
}

/** An image takes about this many tokens, whatever its size in bytes. */
const ATTACHMENT_TOKENS = 1000;

/** The same estimate for all that is sent: tools, tool calls, their reasoning and attachments too. */
export function estimatePromptTokens(
  messages: readonly Message[],
  tools: readonly ToolDescription[] = [],
): number {
  let characters = tools.length > 0 ? JSON.stringify(tools).length : 0;
  for (const { content, toolCalls, verbatim, attachments } of messages) {
    characters += content.length + 4 * ATTACHMENT_TOKENS * (attachments?.length ?? 0);
    for (const { name, args } of toolCalls ?? []) characters += JSON.stringify([name, args]).length;
    for (const { text = "" } of verbatim?.parts ?? []) characters += text.length;
  }
  return Math.ceil(characters / 4);
}

/** What is said of a reply that stopped at its output limit. */
export function cutOffAfter({ outputTokens }: Usage): string {
  return `The reply was cut off at the output limit${outputTokens > 0 ? `, after ${outputTokens} tokens` : ""}.`;
}
