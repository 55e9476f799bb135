import type { JsonObject } from "../base/json";
import type { ModelFacts, ModelFunction, ReplyOptions } from "../contracts/model";

/**
 * Who serves a model. `openai-compatible` is any server with OpenAI's chat API, and `wllama` runs a GGUF file in
 * the page.
 */
export type Provider =
  "anthropic" | "openai" | "google" | "openrouter" | "bedrock" | "openai-compatible" | "wllama";

/** The size of the context that a `wllama` model is loaded with, unless it has `contextTokens`. */
export const DEFAULT_WLLAMA_CONTEXT_TOKENS = 8192;

/** A model by its provider and name. The provider's code is fetched when the model is first called. */
export interface ModelConfig extends ModelFacts, ReplyOptions {
  /** Who serves the model. */
  provider: Provider;
  /**
   * The provider's name for it. For `wllama`: a URL, `owner/repository/file.gguf` on Hugging Face, or a cached
   * file's name.
   */
  model: string;
  /** Sent only to this model's endpoint, and hidden in whatever comes back. */
  apiKey?: string;
  /** Needed for `openai-compatible`. With any other provider it takes the place of the usual address. */
  baseUrl?: string;
  /** Bedrock's region. By default `us-east-1`. */
  region?: string;
  /** Further headers. Their values are kept as secret as the key. */
  headers?: Record<string, string>;
  /** Options of the provider's package in the AI SDK. For OpenRouter and compatible servers, fields of the request. */
  providerOptions?: JsonObject;
  /** Set it to false for a model that cannot call tools. */
  tools?: boolean;
  /**
   * How often a failed call may be tried again. By default it is tried for five minutes, or five times if the
   * endpoint has never answered.
   */
  maxRetries?: number;
  /** How long a reply may stay silent before it counts as cut off. By default five minutes. */
  silenceMs?: number;
  /** For `wllama`: the GGUF file itself, which makes `model` a mere label. */
  file?: Blob;
  /** For `wllama`: told how far the model's download is. */
  onProgress?(progress: DownloadProgress): void;
}

/** How far the download of a `wllama` model is. */
export interface DownloadProgress {
  /** The bytes so far. */
  loaded: number;
  /** The bytes in all, or 0 where the server does not say. */
  total: number;
  /** True in the last report, whether the download succeeded or not. */
  ended: boolean;
}

/** A language model of the AI SDK, of specification version 2 or later. */
export interface SdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ stream: ReadableStream<unknown> }>;
}

/** Any of the three kinds of model: a configuration, a model of the AI SDK, or a function. */
export type ModelSource = ModelConfig | ((SdkModel | ModelFunction) & ModelFacts);

export function isConfig(source: ModelSource): source is ModelConfig {
  return typeof source !== "function" && !("doStream" in Object(source));
}
