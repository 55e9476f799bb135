import { DEFAULT_LIMITS, type ModelConfig, type Provider } from "../index";

export interface Settings {
  provider: Provider;
  model: string;
  apiKey: string;
  baseUrl: string;
  region: string;
  /** The size of a local model's context, or 0 where it is not known. */
  contextTokens: number;
  /** Keeps the key after the tab closes. */
  rememberKey: boolean;
  tokens: number;
}

export const PROVIDER_NAMES: Record<Provider, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  openrouter: "OpenRouter",
  bedrock: "Amazon Bedrock",
  "openai-compatible": "Local or OpenAI-compatible server",
};

const DEFAULTS: Settings = {
  provider: "anthropic",
  model: "",
  apiKey: "",
  baseUrl: "",
  region: "us-east-1",
  contextTokens: 0,
  rememberKey: false,
  tokens: DEFAULT_LIMITS.tokens,
};

/** Nothing until the settings are complete. */
export function modelOf({
  provider,
  model,
  apiKey,
  baseUrl,
  region,
  contextTokens,
}: Settings): ModelConfig | undefined {
  if (!model) return undefined;
  if (provider === "openai-compatible")
    return { provider, model, apiKey, baseUrl, contextTokens: contextTokens || undefined };
  return apiKey ? { provider, model, apiKey, region } : undefined;
}

/** A tab keeps its own whole copy, so that its key stays with its endpoint whatever other tabs choose. */
export function loadSettings(storeName: string): Settings {
  try {
    const key = `${storeName}:settings:1`;
    return { ...DEFAULTS, ...JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "{}") };
  } catch {
    return DEFAULTS;
  }
}

export function saveSettings(storeName: string, settings: Settings): void {
  const key = `${storeName}:settings:1`;
  sessionStorage.setItem(key, JSON.stringify(settings));
  localStorage.setItem(key, JSON.stringify(settings.rememberKey ? settings : { ...settings, apiKey: "" }));
}
