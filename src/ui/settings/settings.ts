import {
  type AgentOptions,
  DEFAULT_LIMITS,
  Flow,
  type FlowOptions,
  type ModelConfig,
  type Provider,
} from "../../index";
import { noteDownload } from "./download-progress";
import { LOCAL_SERVERS } from "./presets";

export interface NamedModel extends Pick<ModelConfig, "effort" | "maxOutputTokens"> {
  /** What graphs and agents call it. The first model's is "default". */
  name: string;
  provider: Provider;
  model: string;
  apiKey: string;
  baseUrl: string;
  region: string;
  /** The size of its context, or 0 where none is given. */
  contextTokens: number;
  /** In dollars for a million tokens. */
  inputPrice?: number;
  outputPrice?: number;
  description?: string;
  /** As typed, which should be a JSON object. */
  providerOptions?: string;
}

export interface Server {
  /** Goes before the names of its tools. */
  name: string;
  url: string;
  apiKey: string;
  needsApproval: boolean;
  /** It is not connected to until the person switches it on. */
  isOff?: boolean;
}

export interface Settings extends Omit<AgentOptions, "effort" | "maxOutputTokens"> {
  models: NamedModel[];
  servers: Server[];
  /** Keeps the keys after the tab closes. */
  rememberKey: boolean;
  tokens: number;
  dollars?: number;
}

export const PROVIDER_NAMES: Record<Provider, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  openrouter: "OpenRouter",
  bedrock: "Amazon Bedrock",
  "openai-compatible": "Local or OpenAI-compatible server",
  wllama: "In this page (GGUF)",
};

export const BLANK_MODEL: NamedModel = {
  name: "default",
  provider: "anthropic",
  model: "",
  apiKey: "",
  baseUrl: "",
  region: "us-east-1",
  contextTokens: 0,
};

/** A change that clears all fields about the model itself, and keeps its provider, address and key. */
export const NO_MODEL: Partial<NamedModel> = {
  model: "",
  contextTokens: 0,
  effort: undefined,
  maxOutputTokens: undefined,
  inputPrice: undefined,
  outputPrice: undefined,
  description: undefined,
  providerOptions: undefined,
};

export function isOnThisMachine({ provider, baseUrl }: NamedModel): boolean {
  return (
    provider === "wllama" ||
    (provider === "openai-compatible" && LOCAL_SERVERS.some((server) => server.baseUrl === baseUrl))
  );
}

/** Throws if its provider options are not JSON. */
export function configOf(named: NamedModel): ModelConfig {
  const { provider, model, apiKey, baseUrl, region, effort, maxOutputTokens } = named;
  const usual = isOnThisMachine(named) ? 0 : undefined;
  const { inputPrice: input = usual, outputPrice: output = usual } = named;
  const config = {
    provider,
    model,
    effort,
    maxOutputTokens,
    contextTokens: named.contextTokens || undefined,
    price: input === undefined || output === undefined ? undefined : { input, output },
    description: named.description?.trim() || undefined,
    providerOptions: providerOptionsOf(named),
  };
  if (provider === "wllama") return { ...config, onProgress: noteDownload };
  return provider === "openai-compatible" ? { ...config, apiKey, baseUrl } : { ...config, apiKey, region };
}

function providerOptionsOf({ name, providerOptions = "" }: NamedModel): ModelConfig["providerOptions"] {
  try {
    return providerOptions.trim() ? JSON.parse(providerOptions) : undefined;
  } catch {
    throw new Error(
      `The provider options of the model "${name}" are not JSON. Write them like { "top_k": 20 }.`,
    );
  }
}

/**
 * The limits of every run. A Flow treats each limit that it is given as a ceiling. So a token budget that is still the
 * default is left out, which lets a graph ask the person for more.
 */
export function boundsOf({ tokens, dollars, maxIters, maxDepth, maxConcurrency }: Settings): FlowOptions {
  const limits = { tokens: tokens === DEFAULT_LIMITS.tokens ? undefined : tokens, dollars };
  return { limits, maxIters, childMaxIters: maxIters, maxDepth, maxConcurrency };
}

/** The person's own models, and how agents use them. */
export function ownOptionsOf(settings: Settings): FlowOptions {
  const models = modelsOf(settings);
  const { cheapModel = "", instructions } = settings;
  return {
    models,
    cheapModel: Object.hasOwn(models, cheapModel) ? cheapModel : undefined,
    instructions: instructions?.trim() || undefined,
  };
}

/** The models whose settings are complete, by name. */
export function modelsOf({ models }: Settings): Record<string, ModelConfig> {
  const complete = models.filter(
    ({ provider, model, apiKey }) =>
      model && (apiKey || provider === "openai-compatible" || provider === "wllama"),
  );
  return Object.fromEntries(complete.map((model) => [model.name, configOf(model)]));
}

/** A key was entered for one endpoint, and does not follow to another. */
export function keyAfterMove(apiKey: string, from: string, to: string): string {
  return from && URL.parse(from)?.origin !== URL.parse(to)?.origin ? "" : apiKey;
}

/** Throws, with a message for the person, if the settings cannot work. */
export function checkSettings(settings: Settings): void {
  for (const list of [settings.models, settings.servers]) {
    const twice = list.find(({ name }, index) => list.findIndex((other) => other.name === name) < index);
    if (twice) throw new Error(`The name "${twice.name}" is given twice.`);
  }
  const keyless = settings.models.find(
    ({ name, model }) => model && !Object.hasOwn(modelsOf(settings), name),
  );
  if (keyless?.name === "default") throw new Error("The model needs an API key.");
  // A Flow checks the rest of its options as it is made.
  new Flow({ ...ownOptionsOf(settings), ...boundsOf(settings) }).dispose();
}
