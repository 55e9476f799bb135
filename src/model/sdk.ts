import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4StreamPart,
  SharedV4ProviderOptions,
} from "@ai-sdk/provider";
import { abortable } from "../run/async";
import type { Json, JsonObject } from "../run/json";
import type { Message, ModelReply, ModelRequest, ToolCall } from "../run/model";
import type { SdkModel } from "./config";
import { ModelError } from "./failure";

type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

interface StreamOptions {
  mayCache?: boolean;
  silenceMs?: number;
  /** Told how many characters of text, reasoning or tool calls have come. */
  onReceived?(characters: number): void;
}

/** Makes one streamed call to a model of the AI SDK. A stream that stays silent for too long counts as cut. */
export async function callSdk(
  model: SdkModel,
  request: ModelRequest,
  options: StreamOptions = {},
): Promise<ModelReply> {
  const { mayCache = true, silenceMs = Infinity, onReceived } = options;
  const silence = new AbortController();
  const signal = AbortSignal.any([request.signal, silence.signal]);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const onActivity = (characters: number): void => {
    const cut = (): void => silence.abort(new ModelError("cut", `Nothing came for ${silenceMs / 1000} s.`));
    onReceived?.(characters);
    clearTimeout(timer);
    if (silenceMs < 2 ** 31 && !signal.aborted) timer = setTimeout(cut, silenceMs);
  };
  onActivity(0);
  const reply = readStream(model, { ...request, signal }, mayCache, onActivity);
  return abortable(reply, signal).finally(() => clearTimeout(timer));
}

async function readStream(
  model: SdkModel,
  request: ModelRequest,
  mayCache: boolean,
  onActivity: (characters: number) => void,
): Promise<ModelReply> {
  const { stream } = await model.doStream(callOptions(model, request, mayCache) as never);
  const reader = (stream as ReadableStream<LanguageModelV4StreamPart>).getReader();
  let text = "";
  let finish: Finish | undefined;
  const toolCalls: ToolCall[] = [];
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      request.signal.throwIfAborted();
      onActivity("delta" in part ? part.delta.length : 0);
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      if (part.type === "text-delta") {
        text += part.delta;
        request.onToken(part.delta);
      }
      if (part.type === "tool-call") {
        const providerData = part.providerMetadata as JsonObject | undefined;
        toolCalls.push({
          id: part.toolCallId,
          name: part.toolName,
          args: parseArgs(part.input),
          providerData,
        });
      }
    }
  } catch (error) {
    reader.cancel().catch(Boolean);
    throw ModelError.from(error, "in mid-stream");
  }
  return { text, toolCalls, ...readFinish(finish) };
}

function readFinish(finish?: Finish): Omit<ModelReply, "text"> {
  // Version 2 of the specification has a bare reason and bare counts where later ones have objects.
  const reason = finish?.finishReason as Finish["finishReason"] | string | undefined;
  const { unified, raw } = typeof reason === "string" ? { unified: reason, raw: undefined } : (reason ?? {});
  // A stream that is cut does not always throw: it may just end, with no reason from the server.
  const complete = unified && (raw || !/^(error|other|unknown|interrupted)$/.test(unified));
  if (!finish || !complete) throw new ModelError("cut", "The stream ended before the reply did.");
  const count = (tokens: number | { total?: number } | undefined) =>
    typeof tokens === "object" ? tokens.total : tokens;
  const [inputTokens, outputTokens] = [count(finish.usage?.inputTokens), count(finish.usage?.outputTokens)];
  const usage = inputTokens === undefined ? undefined : { inputTokens, outputTokens: outputTokens ?? 0 };
  // The SDK gives "other" for several reasons that OpenRouter, Bedrock and Google document.
  if (unified === "error" || /^(error|malformed_)/i.test(raw ?? ""))
    throw new ModelError("server", `The reply ended with the reason "${raw}".`, undefined, usage);
  return {
    usage,
    blocked: unified === "content-filter" || raw === "refusal",
    cachedTokens: finish.usage?.inputTokens?.cacheRead || undefined,
    truncated: unified === "length" || raw === "model_context_window_exceeded",
  };
}

/** Arguments that are not JSON stay text, fail the tool's schema, and so go back to the model. */
function parseArgs(input: string): Json {
  try {
    return JSON.parse(input || "{}");
  } catch {
    return input;
  }
}

function callOptions(model: SdkModel, request: ModelRequest, mayCache: boolean): LanguageModelV4CallOptions {
  const { messages, tools } = request;
  // A lone question is not asked again, and writing to a cache costs extra.
  const recurs = mayCache && messages.length > 1;
  const cache = recurs ? cacheMark(model) : undefined;
  // Nova refuses a mark beside a tool's call or result.
  const last = /nova/.test(model.modelId)
    ? messages.findLast(({ role }) => role === "user")
    : messages.at(-1);
  const isCachePoint = (message: Message): boolean => message.role === "system" || message === last;
  return {
    prompt: messages.map((message) =>
      toSdkMessage(model, message, isCachePoint(message) ? cache : undefined),
    ),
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
    maxOutputTokens: request.maxTokens,
    stopSequences: request.stop,
    responseFormat: request.responseSchema && { type: "json", schema: request.responseSchema },
    abortSignal: request.signal,
    providerOptions: {
      openai: { store: false },
      openrouter:
        recurs && model.modelId.startsWith("anthropic/") ? { cache_control: { type: "ephemeral" } } : {},
    },
  };
}

/** Most providers cache a repeated prefix by themselves. These must be told where it ends. */
function cacheMark({ provider, modelId }: SdkModel): SharedV4ProviderOptions | undefined {
  if (provider.startsWith("anthropic")) return { anthropic: { cacheControl: { type: "ephemeral" } } };
  if (provider.includes("bedrock") && /claude|nova/.test(modelId))
    return { bedrock: { cachePoint: { type: "default" } } };
  return undefined;
}

function toSdkMessage(
  model: SdkModel,
  message: Message,
  providerOptions?: SharedV4ProviderOptions,
): LanguageModelV4Message {
  const { role, content, toolCalls = [], toolCall } = message;
  const text = content ? [{ type: "text" as const, text: content.toWellFormed() }] : [];
  switch (role) {
    case "system":
      return { role, content: content.toWellFormed(), providerOptions };
    case "user":
      return {
        role,
        content: [...text, ...(message.attachments ?? []).map((url) => toFilePart(model, url))],
        providerOptions,
      };
    case "assistant": {
      const calls = toolCalls.map(({ id = "", name, args, providerData }) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: name,
        input: args,
        providerOptions: providerData as SharedV4ProviderOptions | undefined,
      }));
      // Some models put blank text before their calls, and some providers refuse to take that back.
      const isBlank = calls.length > 0 && !content.trim();
      return { role, content: isBlank ? calls : [...text, ...calls], providerOptions };
    }
    case "tool": {
      const output = { type: "text" as const, value: content.toWellFormed() };
      const result = { toolCallId: toolCall?.id ?? "", toolName: toolCall?.name ?? "", output };
      return { role, content: [{ type: "tool-result", ...result }], providerOptions };
    }
  }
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
