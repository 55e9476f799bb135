// Turns a request into the call options of the AI SDK.
import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import { isObject, type Json, type JsonObject } from "../../base/json";
import type { Message, ModelRequest, ReplyPart } from "../../contracts/model";
import type { SdkModel } from "../config";
import { MESSAGE_FIELDS } from "../replies/reasoning-details";
import type { Feature } from "./quirks";

/** How a request is to be put to this model, beside what it asks. */
export interface RequestStyle {
  refused: ReadonlySet<Feature>;
  /**
   * How much of the prompt to mark for the provider's cache: only what will be sent again, since writing costs
   * extra.
   */
  cache: "nothing" | "system prompt" | "all";
  providerOptions?: JsonObject;
}

type AssistantMessage = Extract<LanguageModelV4Message, { role: "assistant" }>;

export function callOptions(
  model: SdkModel,
  request: ModelRequest,
  style: RequestStyle,
): LanguageModelV4CallOptions {
  const { messages, tools, maxTokens, responseSchema } = request;
  const cache = style.refused.has("cache marks") ? "nothing" : style.cache;
  // Amazon Nova refuses a cache mark beside a tool's call or result.
  const last = /nova/.test(model.modelId)
    ? messages.findLast(({ role }) => role === "user")
    : messages.at(-1);
  const isCachePoint = (message: Message): boolean =>
    message.role === "system" ? cache !== "nothing" : message === last && cache === "all";
  return {
    prompt: messages.map((message) => {
      const converted = toSdkMessage(model, message, style);
      if (!isCachePoint(message)) return converted;
      return { ...converted, providerOptions: { ...converted.providerOptions, ...cacheMark(model) } };
    }),
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: "function",
            name,
            description,
            inputSchema: parameters ?? { type: "object", properties: {} },
          })),
    temperature: request.temperature,
    maxOutputTokens: style.refused.has("max_tokens") ? undefined : maxTokens,
    stopSequences: request.stop,
    reasoning: model.provider === "openrouter" ? undefined : request.effort,
    responseFormat:
      responseSchema && canEnforce(responseSchema) ? { type: "json", schema: responseSchema } : undefined,
    abortSignal: request.signal,
    providerOptions: providerOptionsOf(model, request, { ...style, cache }),
  };
}

/**
 * Providers can enforce only the schema of an object whose fields are all named. Given `{ "type": "object" }`, some add
 * `additionalProperties: false`, and the model can then answer nothing but `{}`.
 */
function canEnforce(schema: JsonObject): boolean {
  const isOpen = (part: Json): boolean => {
    if (typeof part !== "object" || part === null) return false;
    const { type, properties, additionalProperties, patternProperties } = part as JsonObject;
    const isObjectSchema = [type].flat().includes("object");
    return (
      (isObjectSchema && Boolean(!properties || additionalProperties || patternProperties)) ||
      Object.values(part).some(isOpen)
    );
  };
  return schema.type === "object" && !isOpen(schema);
}

function providerOptionsOf(
  { provider, modelId }: SdkModel,
  { effort, maxTokens }: ModelRequest,
  { refused, cache, providerOptions }: RequestStyle,
): SharedV4ProviderOptions {
  const name = provider.includes("bedrock") ? "bedrock" : (provider.split(".")[0] as string);
  const isOpenRouter = name === "openrouter";
  const own = {
    ...(name === "openai" && { store: false }),
    ...(refused.has("reasoning summaries") && { reasoningSummary: null }),
    ...(isOpenRouter && effort && { reasoning: { effort } }),
    ...(isOpenRouter &&
      cache === "all" &&
      modelId.startsWith("anthropic/") && { cache_control: { type: "ephemeral" } }),
    ...(refused.has("max_tokens") && { max_completion_tokens: maxTokens }),
    ...providerOptions,
  };
  return { openai: { store: false }, [name]: own };
}

/** Most providers cache a repeated prefix by themselves. These must be told where it ends. */
function cacheMark({ provider, modelId }: SdkModel): SharedV4ProviderOptions | undefined {
  if (provider.startsWith("anthropic")) return { anthropic: { cacheControl: { type: "ephemeral" } } };
  if (provider.includes("bedrock") && /claude|nova/.test(modelId))
    return { bedrock: { cachePoint: { type: "default" } } };
  return undefined;
}

function toSdkMessage(model: SdkModel, message: Message, { refused }: RequestStyle): LanguageModelV4Message {
  const { role, attachments = [], toolCall } = message;
  const content = message.content.toWellFormed();
  switch (role) {
    case "system":
      return { role, content };
    case "user": {
      const text = content ? [{ type: "text" as const, text: content }] : [];
      return { role, content: [...text, ...attachments.map((url) => toFilePart(model, url))] };
    }
    case "assistant": {
      const parts = partsOf({ ...message, content });
      const needsEmptyReasoning =
        refused.has("turns without reasoning") && !parts.some(({ type }) => type === "reasoning");
      const fields = {
        ...message.verbatim?.providerData,
        ...(needsEmptyReasoning && { reasoning_content: "" }),
      };
      return { role, content: parts, providerOptions: { [MESSAGE_FIELDS]: fields } };
    }
    case "tool": {
      const output = { type: "text" as const, value: content };
      const result = { toolCallId: toolCall?.id ?? "", toolName: toolCall?.name ?? "", output };
      return { role, content: [{ type: "tool-result", ...result }] };
    }
  }
}

/** An assistant's reasoning, text and calls, in the order that the model gave them. */
function partsOf({ content, toolCalls = [], verbatim }: Message): AssistantMessage["content"] {
  const optionsOf = (data?: JsonObject) => data as SharedV4ProviderOptions | undefined;
  const calls = toolCalls.map(({ id = "", name, args, providerData }) => ({
    type: "tool-call" as const,
    toolCallId: id,
    toolName: name,
    input: isObject(args) ? args : {},
    providerOptions: optionsOf(providerData),
  }));
  // Some models put blank text before their calls, and some providers refuse to take that back.
  const texts = (calls.length > 0 ? content.trim() : content) ? [content] : [];
  // The last entry places the text where `verbatim` has no place for it. The splices use each text and call once.
  const order: ReplyPart[] = [...(verbatim?.parts ?? []), { type: "text" }];
  const placed = order.flatMap(({ type, text = "", providerData }): AssistantMessage["content"] => {
    const providerOptions = optionsOf(providerData);
    if (type === "tool-call") return calls.splice(0, 1);
    if (type === "text") return texts.splice(0).map((whole) => ({ type, text: whole, providerOptions }));
    // OpenRouter's details have the text of the reasoning already.
    if (type === "reasoning") return verbatim?.providerData ? [] : [{ type, text, providerOptions }];
    return [{ type: "text", text, providerOptions }];
  });
  return [...placed, ...calls];
}

function toFilePart({ specificationVersion }: SdkModel, url: string): LanguageModelV4FilePart {
  const [header, mediaType] = /^data:([^;,]+)[^,]*;base64,/.exec(url) ?? [];
  if (!header || !mediaType) throw new Error("An attachment must be a data URL in base64.");
  const data = url.slice(header.length);
  // Before version 4 the data was not tagged.
  return {
    type: "file",
    mediaType,
    data: /^v[23]$/.test(specificationVersion) ? (data as never) : { type: "data", data },
  };
}
