import type { JsonObject } from "../base/json";
import type { ModelFacts, ModelFunction, ReplyOptions } from "../contracts/model";

export type Provider =
  "anthropic" | "openai" | "google" | "openrouter" | "bedrock" | "openai-compatible" | "wllama";

/** The size of the context that a `wllama` model is loaded with, unless it has `contextTokens`. */
export const DEFAULT_WLLAMA_CONTEXT_TOKENS = 8192;

export interface ModelConfig extends ModelFacts, ReplyOptions {
  provider: Provider;
  model: string;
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
  /** The most times that a call is made again. By default only the time that it may wait is bounded. */
  maxRetries?: number;
  /** How long a reply may stay silent before it counts as cut off. By default five minutes. */
  silenceMs?: number;
  /** For `wllama`: the GGUF file itself, which makes `model` a mere label. */
  file?: Blob;
  /** For `wllama`: told how far the model's download is. */
  onProgress?(progress: DownloadProgress): void;
}

/** In bytes. `total` is 0 where the server does not give it. */
export interface DownloadProgress {
  loaded: number;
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

export type ModelSource = ModelConfig | ((SdkModel | ModelFunction) & ModelFacts);

export function isConfig(source: ModelSource): source is ModelConfig {
  return typeof source !== "function" && !("doStream" in Object(source));
}
