import { abortable } from "../run/async";
import type { Credentials } from "../run/credentials";
import { estimateTokens, type ModelReply, type ModelRequest, type Usage } from "../run/model";
import { Secrets } from "../run/secrets";
import type { ModelConfig, ModelSource, SdkModel } from "./config";
import { connectionTo } from "./connection";
import { Endpoint } from "./endpoint";
import { explain, ModelError } from "./failure";
import { loadModel } from "./load";
import { baseUrlOf } from "./providers";
import { callSdk } from "./sdk";
import { isConfig } from "./source";

const SILENCE_MS = 5 * 60_000;

export interface ClientRequest extends ModelRequest {
  /** A ceiling on the reply's tokens, to be left out for a model that allows no reply so long. */
  tokenCap?: number;
}

export type ClientReply = Omit<ModelReply, "blocked"> & { usage: Usage; redacted?: true };

/** One request under way. */
export interface SentRequest {
  /** Rejects with a `ModelError`, or with the signal's reason. */
  reply: Promise<ClientReply>;
  /** What the provider may bill if no reply comes of it, by estimate where it has not said. */
  cost(): Usage | undefined;
}

/** How far a request has got. */
interface Meter {
  isSent: boolean;
  /** Characters of text, reasoning and tool calls. */
  received: number;
  reported?: Usage;
}

/** Any kind of model behind one request, with usage, plain errors and no secrets in what comes back. */
export class ModelClient {
  readonly modelId: string;
  readonly config?: ModelConfig;
  readonly endpoint: Endpoint;
  /** What tells its replies from another model's. It has no secret. */
  readonly identity: unknown;
  readonly #secrets: Secrets;
  #loaded?: SdkModel;
  /** The input tokens that replies have reported, and what they had been estimated at. */
  readonly #inputs = { billed: 0, estimated: 0 };
  #refusedCap = Infinity;
  #refusesSchemas = false;
  #refusesCache = false;

  /** `others` are the credentials of other endpoints, which this one may have been shown. */
  constructor(
    name: string,
    private readonly source: ModelSource,
    others: Credentials[] = [],
  ) {
    this.#secrets = new Secrets(...(isConfig(source) ? [source] : []), ...others);
    if (typeof source === "function") {
      this.modelId = name;
      this.identity = [name, source.name, String(source)];
    } else if (isConfig(source)) {
      const { provider, model, maxOutputTokens, file } = source;
      this.config = source;
      this.modelId = provider === "wllama" ? this.#secrets.hide(model) : model;
      this.identity = [
        provider,
        this.#secrets.hide(baseUrlOf(source)),
        this.modelId,
        maxOutputTokens,
        file?.size,
      ];
    } else {
      this.modelId = source.modelId;
      this.identity = [source.provider, source.modelId];
    }
    this.endpoint = Endpoint.of(this.config ? baseUrlOf(this.config) : source);
  }

  /** A prompt's tokens, at the rate that this model has billed so far. Logs and tables take far more than prose. */
  estimate(request: Pick<ModelRequest, "messages" | "tools">): number {
    return Math.ceil(roughInputOf(request) * this.#rate);
  }

  /** The most tokens that a reply may have: the lowest of the request's limit, the model's, and `cap`. */
  ceilingOf({ maxTokens = Infinity }: Pick<ModelRequest, "maxTokens">, cap = Infinity): number {
    return Math.min(maxTokens, cap, this.config?.maxOutputTokens ?? Infinity);
  }

  begin(request: ClientRequest): SentRequest {
    const meter: Meter = { isSent: false, received: 0 };
    const cost = (): Usage | undefined =>
      meter.reported ??
      (meter.isSent
        ? { inputTokens: this.estimate(request), outputTokens: Math.ceil((meter.received / 4) * this.#rate) }
        : undefined);
    return { reply: this.#adapting(request, meter), cost };
  }

  explain({ fault, message }: ModelError, extent?: "cause alone"): string {
    const where = this.config ? new URL(baseUrlOf(this.config)).host : `the model "${this.modelId}"`;
    return explain(new ModelError(fault, this.#secrets.hide(message)), where, extent);
  }

  /** The error to end with. A page is not told why a request failed, but one that reads nothing shows if the server is up. */
  async diagnose(error: ModelError, signal: AbortSignal): Promise<ModelError> {
    const { config } = this;
    const probe = {
      mode: "no-cors",
      credentials: "omit",
      signal: AbortSignal.any([signal, AbortSignal.timeout(3000)]),
    } as const;
    const isUp =
      error.fault === "unreachable" &&
      config &&
      config.provider !== "wllama" &&
      (await fetch(connectionTo(config).baseURL, probe).then(Boolean, () => false));
    const cause = isUp ? new ModelError("cors", error.message) : error;
    return new ModelError(cause.fault, this.explain(cause));
  }

  get #rate(): number {
    const { billed, estimated } = this.#inputs;
    return estimated > 0 ? billed / estimated : 1;
  }

  /** Only the provider knows what a model allows, so what was merely hoped for is dropped once it says no. */
  async #adapting({ tokenCap = Infinity, ...request }: ClientRequest, meter: Meter): Promise<ClientReply> {
    if (request.tools.length > 0 && this.config?.tools === false)
      throw new ModelError("no_tools", "It is configured without tools.");
    // A server such as Ollama would drop what does not fit, and answer as if it had read it all.
    const { contextTokens } = this.config ?? {};
    if (contextTokens && roughInputOf(request) > contextTokens)
      throw new ModelError("context", `It is configured with a context of ${contextTokens} tokens.`);
    for (;;) {
      const cap = tokenCap < this.#refusedCap ? tokenCap : Infinity;
      const most = this.ceilingOf(request, cap);
      const responseSchema = this.#refusesSchemas ? undefined : request.responseSchema;
      const caches = !this.#refusesCache;
      try {
        return await this.#send(
          { ...request, maxTokens: most < Infinity ? most : undefined, responseSchema },
          meter,
        );
      } catch (thrown) {
        request.signal.throwIfAborted();
        const error = ModelError.from(thrown);
        // A request that is turned away is not billed.
        meter.isSent = meter.received > 0 || error.fault === "cut";
        meter.reported ??= error.usage;
        if (cap < Infinity && error.isAbout(/max_?(completion_|output_?)?tokens|maximum tokens/i))
          this.#refusedCap = cap;
        else if (responseSchema && error.isAbout(/response_?format|schema|structured|output_config/i))
          this.#refusesSchemas = true;
        else if (caches && error.isAbout(/prompt caching|cache_?(point|control)/i)) this.#refusesCache = true;
        else throw error;
      }
    }
  }

  async #send(request: ModelRequest, meter: Meter): Promise<ClientReply> {
    const stream = this.#secrets.filter(request.onToken);
    const given = await abortable(this.#call({ ...request, onToken: stream.write }, meter), request.signal);
    stream.end();
    const reply = typeof given === "string" ? { text: given } : given;
    const {
      text = reply?.toolCalls || reply?.blocked ? "" : undefined,
      toolCalls,
      usage: told,
    } = reply ?? {};
    if (typeof text !== "string")
      throw new Error("A model function must give a string, or an object with text.");
    const isCount = (tokens?: number): tokens is number => Number.isFinite(tokens) && Number(tokens) >= 0;
    const usage = {
      inputTokens: isCount(told?.inputTokens) ? told.inputTokens : estimateTokens(request.messages),
      outputTokens: isCount(told?.outputTokens) ? told.outputTokens : estimateTokens([{ content: text }]),
    };
    meter.reported = usage;
    if (isCount(told?.inputTokens)) {
      this.#inputs.billed += told.inputTokens;
      this.#inputs.estimated += roughInputOf(request);
    }
    if (reply.blocked) throw new ModelError("blocked", "The reply was withheld.");
    const said = { text, toolCalls: toolCalls?.length ? toolCalls : undefined };
    const { value, redacted } = this.#secrets.clean(said, () => request.messages);
    return {
      ...value,
      redacted,
      truncated: reply.truncated || undefined,
      cachedTokens: reply.cachedTokens,
      usage,
    };
  }

  async #call(request: ModelRequest, meter: Meter): Promise<string | ModelReply> {
    const { source } = this;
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
    const silenceMs = this.config?.silenceMs ?? (this.config?.provider === "wllama" ? Infinity : SILENCE_MS);
    meter.isSent = true;
    return callSdk(this.#loaded, request, { mayCache: !this.#refusesCache, silenceMs, onReceived });
  }
}

function roughInputOf({ messages, tools }: Pick<ModelRequest, "messages" | "tools">): number {
  return estimateTokens(messages) + (tools.length > 0 ? JSON.stringify(tools).length / 4 : 0);
}
