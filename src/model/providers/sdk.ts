// Calls a model of the AI SDK, and reads its stream into a reply.
import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { abortable } from "../../base/async";
import { isObject, type JsonObject } from "../../base/json";
import type { ModelReply, ModelRequest, ReplyPart, ToolCall } from "../../contracts/model";
import type { SdkModel } from "../config";
import { ModelError } from "../model-error";
import { MESSAGE_FIELDS } from "./reasoning-details";
import { callOptions, type RequestStyle } from "./sdk-request";

type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

export interface SdkReply extends ModelReply {
  cacheWriteTokens?: number;
  /** What the provider says that it has charged. */
  dollars?: number;
}

interface StreamOptions extends RequestStyle {
  silenceMs: number;
  /** Told how many characters of text, reasoning or tool calls have come. */
  onReceived(characters: number): void;
  onReasoning(text: string): void;
}

/** Makes one streamed call. A stream that stays silent for too long counts as cut. */
export async function callSdk(
  model: SdkModel,
  request: ModelRequest,
  options: StreamOptions,
): Promise<SdkReply> {
  const { silenceMs } = options;
  const silence = new AbortController();
  const signal = AbortSignal.any([request.signal, silence.signal]);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const onReceived = (characters: number): void => {
    const cut = (): void => silence.abort(new ModelError("cut", `Nothing came for ${silenceMs / 1000} s.`));
    options.onReceived(characters);
    clearTimeout(timer);
    if (silenceMs < 2 ** 31 && !signal.aborted) timer = setTimeout(cut, silenceMs);
  };
  onReceived(0);
  const reply = readStream(model, { ...request, signal }, { ...options, onReceived });
  return abortable(reply, signal).finally(() => clearTimeout(timer));
}

async function readStream(model: SdkModel, request: ModelRequest, options: StreamOptions): Promise<SdkReply> {
  const { stream } = await model.doStream(callOptions(model, request, options) as never);
  const reader = (stream as ReadableStream<LanguageModelV4StreamPart>).getReader();
  const reply = new ReplyBuilder(request.onToken, options.onReasoning);
  let finish: Finish | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const part = next.value;
      request.signal.throwIfAborted();
      options.onReceived("delta" in part ? part.delta.length : 0);
      if (part.type === "error") throw part.error;
      if (part.type === "finish") finish = part;
      else reply.take(part);
    }
  } catch (error) {
    reader.cancel().catch(Boolean);
    throw ModelError.from(error, "in mid-stream");
  }
  return { ...readFinish(finish), ...reply.end(finish) };
}

/** Gathers a stream's pieces into parts, in the order that the parts began. */
class ReplyBuilder {
  readonly #parts: ReplyPart[] = [];
  readonly #open = new Map<string, ReplyPart>();
  readonly #toolCalls: ToolCall[] = [];

  constructor(
    private readonly onText: (text: string) => void,
    private readonly onReasoning: (text: string) => void,
  ) {}

  take(piece: LanguageModelV4StreamPart): void {
    const providerData = ("providerMetadata" in piece ? piece.providerMetadata : undefined) as
      | JsonObject
      | undefined;
    if (piece.type === "tool-call") {
      this.#toolCalls.push({ id: piece.toolCallId, name: piece.toolName, args: piece.input, providerData });
      this.#parts.push({ type: "tool-call" });
    }
    const [type, stage] = piece.type.split("-");
    if (type !== "text" && type !== "reasoning") return;
    const key = `${type} ${Object(piece).id}`;
    const part = this.#open.get(key) ?? { type, text: "" };
    if (!this.#open.has(key)) this.#parts.push(part);
    this.#open.set(key, part);
    if (stage === "end") this.#open.delete(key);
    for (const [provider, data] of Object.entries(providerData ?? {})) {
      part.providerData = {
        ...part.providerData,
        [provider]: { ...Object(part.providerData?.[provider]), ...Object(data) },
      };
      // OpenAI's models remark on their work in messages that are not their answer.
      if (Object(data).phase === "commentary") part.type = "commentary";
    }
    if (!("delta" in piece)) return;
    part.text += piece.delta;
    (part.type === "text" ? this.onText : this.onReasoning)(piece.delta);
  }

  end(finish?: Finish): ModelReply {
    const textsOf = (isAnswer: boolean): string[] =>
      this.#parts.flatMap(({ type, text }) => (text && (type === "text") === isAnswer ? text : []));
    const parts = this.#parts.map(({ text, ...part }) => (part.type === "text" ? part : { ...part, text }));
    const fields = finish?.providerMetadata?.[MESSAGE_FIELDS];
    const providerData =
      isObject(fields) && fields.reasoning_details
        ? { reasoning_details: fields.reasoning_details }
        : undefined;
    const isPlain = [...parts, ...this.#toolCalls].every((part) => !part.providerData && !Object(part).text);
    return {
      text: textsOf(true).join(""),
      reasoning: textsOf(false).join("\n\n"),
      toolCalls: this.#toolCalls,
      verbatim: isPlain && !providerData ? undefined : { parts, providerData: providerData as JsonObject },
    };
  }
}

function readFinish(finish?: Finish): Omit<SdkReply, "text"> {
  // Version 2 of the specification has a bare reason and bare counts where later ones have objects.
  const reason = finish?.finishReason as Finish["finishReason"] | string | undefined;
  const { unified, raw = "" } = typeof reason === "string" ? { unified: reason } : (reason ?? {});
  // A stream that is cut does not always throw: it may just end, with no reason from the server.
  const complete = unified && (raw || !/^(error|other|unknown|interrupted)$/.test(unified));
  if (!finish || !complete) throw new ModelError("cut", "The stream ended before the reply did.");
  const count = (tokens: number | { total?: number } | undefined) =>
    typeof tokens === "object" ? tokens.total : tokens;
  const [inputTokens, outputTokens] = [count(finish.usage?.inputTokens), count(finish.usage?.outputTokens)];
  const { cost, is_byok, total_tokens } = finish.usage?.raw ?? {};
  // Some servers report zeros for usage that they do not count. Others leave reasoning out of all but the total.
  const beyondInput = (Number(total_tokens) || 0) - (inputTokens ?? 0);
  const usage = inputTokens
    ? { inputTokens, outputTokens: Math.max(outputTokens ?? 0, beyondInput) }
    : undefined;
  const endedBy = (fault: "server" | "blocked"): ModelError =>
    new ModelError(fault, `The reply ended with the reason "${raw}".`, undefined, usage);
  // The SDK gives "other" for several reasons that OpenRouter, Bedrock, DeepSeek and Google document.
  if (unified === "error" || /^(error|malformed_|insufficient_system|abort)/i.test(raw))
    throw endedBy("server");
  // Google has stopped the model, and does not say why.
  if (/(^|_)(OTHER|UNSPECIFIED|LANGUAGE|THOUGHT_SIGNATURE)$|^(UNEXPECTED|TOO_MANY)_TOOL/.test(raw))
    throw endedBy("blocked");
  // OpenRouter reports the charge. With the user's own key at the provider, that is only OpenRouter's fee.
  return {
    usage,
    dollars: typeof cost === "number" && cost >= 0 && !is_byok ? cost : undefined,
    blocked: unified === "content-filter" || raw === "refusal",
    cachedTokens: finish.usage?.inputTokens?.cacheRead || undefined,
    cacheWriteTokens: finish.usage?.inputTokens?.cacheWrite,
    truncated: unified === "length" || /^(model_context_window_exceeded|model_length|max_tokens)$/i.test(raw),
  };
}
