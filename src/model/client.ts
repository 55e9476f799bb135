import { abortable } from "../base/async";
import { hashOf } from "../base/hash";
import type { Credentials } from "../base/secrets/credentials";
import { Secrets } from "../base/secrets/secrets";
import {
  estimatePromptTokens,
  type ModelReply,
  type ModelRequest,
  type Prompt,
  type ReplyOptions,
  type Usage,
} from "../contracts/model";
import { ContextWindow } from "./budgeting/context-window";
import { type LimitFactors, OutputLimit } from "./budgeting/output-limit";
import { lookUp, mayBeListed, type Pricing, pricingOf, type Tokens } from "./budgeting/prices";
import type { ModelConfig, ModelSource, SdkModel } from "./config";
import { isConfig } from "./config";
import { Endpoint } from "./endpoint";
import { ModelError } from "./model-error";
import { loadModel } from "./providers/load";
import { baseUrlOf } from "./providers/providers";
import { Quirks } from "./providers/quirks";
import { callSdk, type SdkReply } from "./providers/sdk";
import type { RequestStyle } from "./providers/sdk-request";
import { normalise } from "./replies/normalise";
import { sortThinking } from "./replies/think-tags";

const SILENCE_MS = 5 * 60_000;

export interface ClientRequest extends ModelRequest {
  /** A ceiling on the reply's tokens, to be left out for a model that allows no reply so long. */
  tokenCap?: number;
  /** The next request will begin with all of this one, which is therefore worth caching. */
  isContinued?: boolean;
  onReasoning?(text: string): void;
}

export type ClientReply = Omit<ModelReply, "blocked"> & CallCost & { redacted?: true };

/** What a call has cost. `dollars` is absent where the price is not known. */
export interface CallCost {
  usage: Usage;
  dollars?: number;
}

/** One request under way. */
export interface SentRequest {
  /** Rejects with a `ModelError`, or with the signal's reason. */
  reply: Promise<ClientReply>;
  /** What the provider may bill if no reply comes of it, by estimate where it has not said. */
  cost(): CallCost | undefined;
}

/** How far a request has got. */
interface Meter {
  isSent: boolean;
  /** Characters of text, reasoning and tool calls. */
  received: number;
  reported?: CallCost;
}

/** Any kind of model behind one request, with usage, cost, plain errors and no secrets in what comes back. */
export class ModelClient {
  readonly modelId: string;
  readonly config?: ModelConfig;
  readonly endpoint: Endpoint;
  readonly window: ContextWindow;
  /** What tells its replies from another model's, or from its own under other options. It has no secret. */
  readonly identity: unknown;
  /** Absent while the price is not known. */
  pricing?: Pricing;
  /** A hash of where the model is and what it is called. */
  readonly #key: string;
  readonly secrets: Secrets;
  readonly #options: ReplyOptions;
  readonly #quirks = new Quirks();
  readonly #outputLimit: OutputLimit;
  #loaded?: SdkModel;
  #isLookedUp: boolean;
  #lastSystemPrompt?: string;

  /** `others` are the credentials of other endpoints, which this one may have been shown. `defaults` are its Flow's. */
  constructor(
    name: string,
    readonly source: ModelSource,
    others: Credentials[] = [],
    defaults: ReplyOptions = {},
  ) {
    this.secrets = new Secrets(...(isConfig(source) ? [source] : []), ...others);
    let place: unknown[];
    if (typeof source === "function") {
      this.modelId = name;
      place = [name, source.name, String(source)];
    } else if (isConfig(source)) {
      this.config = source;
      this.modelId = source.provider === "wllama" ? this.secrets.hide(source.model) : source.model;
      place = [source.provider, this.secrets.hide(baseUrlOf(source)), this.modelId, source.file?.size];
    } else {
      this.modelId = source.modelId;
      place = [source.provider, source.modelId];
    }
    const { provider, providerOptions } = this.config ?? {};
    const { effort = defaults.effort, maxOutputTokens = defaults.maxOutputTokens } = this.config ?? {};
    this.#options = { effort, maxOutputTokens };
    this.#key = hashOf(place);
    this.identity = hashOf([place, maxOutputTokens, effort, providerOptions]);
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
    const meter: Meter = { isSent: false, received: 0 };
    const estimate = (): CallCost => {
      const outputTokens = Math.ceil((meter.received / 4) * this.window.rate);
      return this.#billFor({ inputTokens: this.window.estimate(request), outputTokens });
    };
    return {
      reply: this.#adapting(request, meter),
      cost: () => meter.reported ?? (meter.isSent ? estimate() : undefined),
    };
  }

  #billFor(tokens: Tokens): CallCost {
    const { inputTokens, outputTokens } = tokens;
    return { usage: { inputTokens, outputTokens }, dollars: this.pricing?.dollarsFor(tokens) };
  }

  /** Sends a request again for as long as each refusal shows another way to ask. */
  async #adapting(given: ClientRequest, meter: Meter): Promise<ClientReply> {
    const { tokenCap, isContinued, onReasoning, ...request } = given;
    const { config, window } = this;
    if (request.tools.length > 0 && config?.tools === false)
      throw new ModelError("no_tools", "It is configured without tools.");
    if (window.configured && estimatePromptTokens(request.messages, request.tools) > window.configured)
      throw this.#overflow();
    const repeats = this.#repeatsOf(given);
    request.effort ??= this.#options.effort;
    const factors: LimitFactors = { request, ceiling: this.ceilingOf(request), cap: tokenCap };
    for (let refused = this.#quirks.refused; ; ) {
      const most = this.#outputLimit.of(factors);
      const sent = this.#quirks.fit(
        { ...request, maxTokens: most < Infinity ? most : undefined },
        refused,
        this.#key,
      );
      try {
        const reply = await this.#send(sent, { refused, repeats }, meter, onReasoning);
        if (reply.truncated && factors.affordable)
          throw new ModelError("quota", `Its credit was enough for only ${most} tokens of the reply.`);
        return reply;
      } catch (thrown) {
        request.signal.throwIfAborted();
        const error = ModelError.from(thrown);
        // A request that is turned away is not billed.
        meter.isSent = meter.received > 0 || error.fault === "cut";
        meter.reported ??= error.usage && this.#billFor(error.usage);
        if (meter.reported) throw error;
        if (error.fault === "context") window.noteRefusal(request, error.message);
        const toAvoid = this.#quirks.learn(error, sent, refused);
        if (!toAvoid && !this.#outputLimit.learn(error, factors, most)) throw error;
        refused = toAvoid ?? refused;
      }
    }
  }

  #repeatsOf({ messages: [first], isContinued }: ClientRequest): RequestStyle["repeats"] {
    if (isContinued) return "all";
    if (first?.role !== "system") return "nothing";
    const isKnown = first.content === this.#lastSystemPrompt;
    this.#lastSystemPrompt = first.content;
    return isKnown ? "system prompt" : "nothing";
  }

  #overflow(): ModelError {
    return new ModelError("context", `It is configured with a context of ${this.window.configured} tokens.`);
  }

  async #send(
    request: ModelRequest,
    style: RequestStyle,
    meter: Meter,
    onReasoning: (text: string) => void = () => {},
  ): Promise<ClientReply> {
    const [texts, thoughts] = [this.secrets.filter(request.onToken), this.secrets.filter(onReasoning)];
    const sorter = sortThinking(texts.write, thoughts.write);
    const called = this.#call({ ...request, onToken: sorter.write }, style, meter, thoughts.write);
    const read = normalise(await abortable(called, request.signal), request);
    for (const stream of [sorter, thoughts, texts]) stream.end();
    const { text, reasoning, toolCalls, usage, cachedTokens, cacheWriteTokens, truncated } = read;
    const bill = this.#billFor({ ...usage, cachedTokens, cacheWriteTokens });
    // A charge is believed only from OpenRouter, since another server's may be in any unit.
    if (this.config?.provider === "openrouter" && !this.config.price)
      bill.dollars = read.dollars ?? bill.dollars;
    meter.reported = bill;
    if (read.blocked) throw new ModelError("blocked", "The reply was withheld.");
    if (read.isCounted) {
      // A server that drops what does not fit, as Ollama does, reports a prompt of just the size of its context.
      if (this.config && Math.abs(usage.inputTokens - (this.window.configured ?? Infinity)) <= 1)
        throw this.#overflow();
      this.window.noteBilled(request, usage.inputTokens);
    }
    const verbatim =
      read.verbatim && request.tools.length > 0 ? { ...read.verbatim, model: this.#key } : undefined;
    const { value, redacted } = this.secrets.clean(
      { text, reasoning, toolCalls, verbatim },
      () => request.messages,
    );
    return { ...value, ...bill, redacted, truncated, cachedTokens };
  }

  async #call(
    request: ModelRequest,
    style: RequestStyle,
    meter: Meter,
    onReasoning: (text: string) => void,
  ): Promise<string | SdkReply> {
    const { source, config } = this;
    const onReceived = (characters: number): void => {
      meter.received += characters;
    };
    if (typeof source === "function") {
      meter.isSent = true;
      const onToken = (text: string): void => {
        onReceived(text.length);
        request.onToken(text);
      };
      return source({ ...request, onToken });
    }
    this.#loaded ??= isConfig(source) ? await loadModel(source) : source;
    // A model in the page is silent while it is downloaded, and while other calls have their turn.
    const silenceMs = config?.silenceMs ?? (config?.provider === "wllama" ? Infinity : SILENCE_MS);
    meter.isSent = true;
    const { providerOptions } = config ?? {};
    return callSdk(this.#loaded, request, { ...style, providerOptions, silenceMs, onReceived, onReasoning });
  }
}
