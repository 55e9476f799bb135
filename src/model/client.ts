import { abortable } from "../base/async";
import { hashOf } from "../base/hash";
import type { Credentials } from "../base/secrets/credentials";
import { Secrets } from "../base/secrets/secrets";
import { estimatePromptTokens, type ModelRequest, type Prompt, type ReplyOptions } from "../contracts/model";
import { ContextWindow } from "./budgeting/context-window";
import { type CallCost, CostTracker } from "./budgeting/cost-tracker";
import { type LimitFactors, OutputLimit } from "./budgeting/output-limit";
import { lookUp, mayBeListed, type Pricing, pricingOf } from "./budgeting/prices";
import { isConfig, type ModelConfig, type ModelSource, type SdkModel } from "./config";
import { Endpoint } from "./endpoint";
import { ModelError } from "./model-error";
import { loadModel } from "./providers/load";
import { baseUrlOf } from "./providers/providers";
import { Quirks } from "./providers/quirks";
import { callSdk } from "./providers/sdk-call";
import type { RequestStyle } from "./providers/sdk-request";
import { parseError } from "./replies/parse-error";
import { type ParsedReply, parseLive, parseReply } from "./replies/parse-reply";
import type { SdkReply, StreamListener } from "./replies/sdk-stream";

const SILENCE_MS = 5 * 60_000;

export interface ClientRequest extends ModelRequest {
  /** Like `maxTokens`, but left out where the model would refuse a limit so high. */
  tokenCap?: number;
  /** The next request will begin with all of this one, which is therefore worth caching. */
  isContinued?: boolean;
  onReasoning?(text: string): void;
}

export type ClientReply = ParsedReply["content"] & CallCost;

/** One request under way. */
export interface SentRequest {
  /** Rejects with a `ModelError`, or with the signal's reason. */
  reply: Promise<ClientReply>;
  /** What the provider may bill, should no reply come. */
  cost(): CallCost | undefined;
}

/**
 * Sends requests to one model of any kind: a provider's, one of the AI SDK, or a function. What comes back is parsed in
 * replies/. Waiting out a rate limit or an outage is the job of its `endpoint`.
 */
export class ModelClient {
  readonly modelId: string;
  /** Absent for a function or a model of the AI SDK. */
  readonly config?: ModelConfig;
  readonly endpoint: Endpoint;
  readonly window: ContextWindow;
  readonly secrets: Secrets;
  /** A hash of the model and its options. A recorded reply is used again only under the same identity. */
  readonly identity: unknown;
  /** Absent while the price is not known. */
  pricing?: Pricing;
  /** A hash of the model alone. It marks the reasoning in a reply, which may be sent back only to this model. */
  readonly #modelHash: string;
  readonly #options: ReplyOptions;
  readonly #quirks = new Quirks();
  readonly #outputLimit: OutputLimit;
  #sdkModel?: SdkModel;
  #isLookedUp: boolean;
  #lastSystemPrompt?: string;

  /**
   * `others` are the credentials of the Flow's other models and tools, which are hidden too. `defaults` are the
   * Flow's.
   */
  constructor(
    name: string,
    readonly source: ModelSource,
    others: Credentials[] = [],
    defaults: ReplyOptions = {},
  ) {
    this.config = isConfig(source) ? source : undefined;
    this.secrets = new Secrets(this.config ?? {}, ...others);
    const { provider, providerOptions } = this.config ?? {};
    const { effort = defaults.effort, maxOutputTokens = defaults.maxOutputTokens } = this.config ?? {};
    const { modelId, marks } = identify(name, source, this.secrets);
    this.modelId = modelId;
    this.#modelHash = hashOf(marks);
    this.identity = hashOf([marks, maxOutputTokens, effort, providerOptions]);
    this.#options = { effort, maxOutputTokens };
    this.endpoint = Endpoint.of(this.config ? baseUrlOf(this.config) : source);
    this.window = new ContextWindow(source.contextTokens || undefined);
    this.#outputLimit = new OutputLimit(this.window, provider);
    const price = source.price ?? (provider === "wllama" ? { input: 0, output: 0 } : undefined);
    this.pricing = price && pricingOf(price);
    this.#isLookedUp = !mayBeListed(source) || Boolean(price && source.contextTokens);
  }

  /** Fills in the price and the size of the context from the price list. Gives nothing if there is no more to do. */
  lookUp(): Promise<void> | undefined {
    if (this.#isLookedUp) return undefined;
    return lookUp(this.source).then(
      ({ contextTokens, pricing }) => {
        this.window.listed = contextTokens;
        this.pricing ??= pricing;
        this.#isLookedUp = true;
      },
      // If the list cannot be fetched, the price is unknown for this call, and the next one tries again.
      () => {},
    );
  }

  /** The most tokens that a reply may have: the lowest of the request's limit, the model's, and `cap`. */
  ceilingOf({ maxTokens = Infinity }: Pick<Prompt, "maxTokens">, cap = Infinity): number {
    return Math.min(maxTokens, cap, this.#options.maxOutputTokens ?? Infinity);
  }

  send(request: ClientRequest): SentRequest {
    const tracker = new CostTracker(this, request);
    return { reply: this.#sendUntilAccepted(request, tracker), cost: () => tracker.cost };
  }

  /**
   * A refusal often shows another way to ask, such as without a temperature. The request is then sent again at
   * once.
   */
  async #sendUntilAccepted(given: ClientRequest, tracker: CostTracker): Promise<ClientReply> {
    const { tokenCap, isContinued, onReasoning, ...request } = given;
    this.#checkAgainstConfig(request);
    const cache = this.#whatToCache(given);
    request.effort ??= this.#options.effort;
    const factors: LimitFactors = { request, ceiling: this.ceilingOf(request), cap: tokenCap };
    let { refused } = this.#quirks;
    for (;;) {
      const limit = this.#outputLimit.of(factors);
      const maxTokens = limit < Infinity ? limit : undefined;
      const sent = this.#quirks.adapt({ ...request, maxTokens }, refused, this.#modelHash);
      const style = { refused, cache, providerOptions: this.config?.providerOptions };
      try {
        const reply = await this.#sendOnce(sent, style, tracker, onReasoning);
        if (reply.truncated && factors.affordable)
          throw new ModelError("quota", `Its credit was enough for only ${limit} tokens of the reply.`);
        return reply;
      } catch (thrown) {
        request.signal.throwIfAborted();
        const error = parseError(thrown);
        tracker.noteFailure(error);
        // A request that has been billed was not refused.
        if (tracker.reported) throw error;
        if (error.fault === "context") this.window.noteRefusal(request, error.message);
        const toAvoid = this.#quirks.learn(error, sent, refused);
        if (!toAvoid && !this.#outputLimit.learn(error, factors, limit)) throw error;
        refused = toAvoid ?? refused;
      }
    }
  }

  #checkAgainstConfig({ messages, tools }: Prompt): void {
    const { configured } = this.window;
    if (tools.length > 0 && this.config?.tools === false)
      throw new ModelError("no_tools", "It is configured without tools.");
    if (configured && estimatePromptTokens(messages, tools) > configured) throw this.#overflow();
  }

  #overflow(): ModelError {
    return new ModelError("context", `It is configured with a context of ${this.window.configured} tokens.`);
  }

  /** A system prompt that comes twice in a row, as in a batch, will probably come again. */
  #whatToCache({ messages: [first], isContinued }: ClientRequest): RequestStyle["cache"] {
    if (isContinued) return "all";
    if (first?.role !== "system") return "nothing";
    const isRepeated = first.content === this.#lastSystemPrompt;
    this.#lastSystemPrompt = first.content;
    return isRepeated ? "system prompt" : "nothing";
  }

  async #sendOnce(
    request: ModelRequest,
    style: RequestStyle,
    tracker: CostTracker,
    onReasoning: (text: string) => void = () => {},
  ): Promise<ClientReply> {
    const { config, window, secrets } = this;
    const live = parseLive({ onText: request.onToken, onReasoning }, secrets);
    const listener = { ...live, onReceived: (characters: number) => tracker.noteReceived(characters) };
    const raw = await abortable(this.#call(request, style, listener, tracker), request.signal);
    const { content, tokens, isEstimated, dollars, blocked } = parseReply(raw, request, secrets);
    live.end();
    // Only OpenRouter's charge is believed, since another server's may be in any unit.
    const cost = tracker.noteReply(
      tokens,
      config?.provider === "openrouter" && !config.price ? dollars : undefined,
    );
    if (blocked) throw new ModelError("blocked", "The reply was withheld.");
    if (!isEstimated) {
      // A server that drops what does not fit, as Ollama does, reports a prompt of just the size of its context.
      if (config && Math.abs(tokens.inputTokens - (window.configured ?? Infinity)) <= 1)
        throw this.#overflow();
      window.noteBilled(request, tokens.inputTokens);
    }
    // Providers want a reply back verbatim only in a tool loop.
    const verbatim =
      content.verbatim && request.tools.length > 0
        ? { ...content.verbatim, model: this.#modelHash }
        : undefined;
    return { ...content, verbatim, ...cost };
  }

  async #call(
    request: ModelRequest,
    style: RequestStyle,
    listener: StreamListener,
    tracker: CostTracker,
  ): Promise<string | SdkReply> {
    const { source, config } = this;
    if (typeof source === "function") {
      tracker.isBillable = true;
      const onToken = (text: string): void => {
        listener.onReceived(text.length);
        listener.onText(text);
      };
      return source({ ...request, onToken });
    }
    this.#sdkModel ??= isConfig(source) ? await loadModel(source) : source;
    // A model in the page is silent while it is downloaded, and while other calls have their turn.
    const silenceMs = config?.silenceMs ?? (config?.provider === "wllama" ? Infinity : SILENCE_MS);
    tracker.isBillable = true;
    return callSdk(this.#sdkModel, request, style, listener, silenceMs);
  }
}

/** The name to record for a model, and the `marks` that tell it from any other. Neither has a secret in it. */
function identify(
  name: string,
  source: ModelSource,
  secrets: Secrets,
): { modelId: string; marks: unknown[] } {
  if (typeof source === "function") return { modelId: name, marks: [name, source.name, String(source)] };
  if (!isConfig(source)) return { modelId: source.modelId, marks: [source.provider, source.modelId] };
  // A model in the page may be named by a URL.
  const modelId = source.provider === "wllama" ? secrets.hide(source.model) : source.model;
  return { modelId, marks: [source.provider, secrets.hide(baseUrlOf(source)), modelId, source.file?.size] };
}
