// Reads the stream of a model of the AI SDK into the kind of reply that a model function gives.
import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { isObject, type JsonObject } from "../../base/json";
import type { ModelReply, ReplyPart, ToolCall } from "../../contracts/model";
import { ModelError } from "../model-error";
import { parseError } from "./parse-error";
import { MESSAGE_FIELDS } from "./reasoning-details";

type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

export interface SdkReply extends ModelReply {
  cacheWriteTokens?: number;
  /** What the provider says that it has charged. */
  dollars?: number;
}

/** Follows a reply while it arrives. */
export interface StreamListener {
  onText(text: string): void;
  onReasoning(text: string): void;
  /** Called for every piece of the stream, with the length of its text, reasoning or tool arguments. */
  onReceived(characters: number): void;
}

export async function readSdkStream(
  stream: ReadableStream<unknown>,
  listener: StreamListener,
  signal: AbortSignal,
): Promise<SdkReply> {
  const reader = (stream as ReadableStream<LanguageModelV4StreamPart>).getReader();
  const reply = new ReplyBuilder(listener);
  let finish: Finish | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const piece = next.value;
      signal.throwIfAborted();
      listener.onReceived("delta" in piece ? piece.delta.length : 0);
      if (piece.type === "error") throw piece.error;
      if (piece.type === "finish") finish = piece;
      else reply.take(piece);
    }
  } catch (error) {
    reader.cancel().catch(() => {});
    throw parseError(error, "cut");
  }
  return { ...readFinish(finish), ...reply.end(finish) };
}

/** Gathers a stream's pieces into parts, in the order that the parts began. */
class ReplyBuilder {
  readonly #parts: ReplyPart[] = [];
  /** The parts that have begun and not ended, by their type and id. */
  readonly #open = new Map<string, ReplyPart>();
  readonly #toolCalls: ToolCall[] = [];

  constructor(private readonly listener: StreamListener) {}

  take(piece: LanguageModelV4StreamPart): void {
    const providerData = ("providerMetadata" in piece ? piece.providerMetadata : undefined) as
      | JsonObject
      | undefined;
    if (piece.type === "tool-call") {
      this.#toolCalls.push({ id: piece.toolCallId, name: piece.toolName, args: piece.input, providerData });
      this.#parts.push({ type: "tool-call" });
    }
    // Such as "text-start", "text-delta" and "reasoning-end".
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
    if (part.type === "text") this.listener.onText(piece.delta);
    else this.listener.onReasoning(piece.delta);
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
    // A reply with no reasoning and no signature can be sent back from its text and its calls alone.
    const isPlain = [...parts, ...this.#toolCalls].every((part) => !part.providerData && !Object(part).text);
    return {
      text: textsOf(true).join(""),
      reasoning: textsOf(false).join("\n\n"),
      toolCalls: this.#toolCalls,
      verbatim: isPlain && !providerData ? undefined : { parts, providerData: providerData as JsonObject },
    };
  }
}

/** What the stream's last piece says of the reply. Throws if the reply did not end properly. */
function readFinish(finish?: Finish): Omit<SdkReply, "text"> {
  // Version 2 of the specification has a bare reason and bare counts where later ones have objects.
  const reason = finish?.finishReason as Finish["finishReason"] | string | undefined;
  const { unified, raw = "" } = typeof reason === "string" ? { unified: reason } : (reason ?? {});
  // A stream that is cut does not always throw: it may just end, with no reason from the server.
  const complete = unified && (raw || !/^(error|other|unknown|interrupted)$/.test(unified));
  if (!finish || !complete) throw new ModelError("cut", "The stream ended before the reply did.");
  const count = (tokens: number | { total?: number } | undefined) =>
    typeof tokens === "object" ? tokens.total : tokens;
  const inputTokens = count(finish.usage?.inputTokens);
  const outputTokens = count(finish.usage?.outputTokens);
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
  return {
    usage,
    // With the user's own key at the provider ("BYOK"), the cost that OpenRouter reports is only its fee.
    dollars: typeof cost === "number" && cost >= 0 && !is_byok ? cost : undefined,
    blocked: unified === "content-filter" || raw === "refusal",
    cachedTokens: finish.usage?.inputTokens?.cacheRead || undefined,
    cacheWriteTokens: finish.usage?.inputTokens?.cacheWrite,
    truncated: unified === "length" || /^(model_context_window_exceeded|model_length|max_tokens)$/i.test(raw),
  };
}
