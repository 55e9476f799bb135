import type { ModelConfig, Provider } from "../config";

/** Each provider's usual address. Empty where the user must give one. */
export const PROVIDERS: Record<Provider, string> = {
  anthropic: "https://api.anthropic.com/v1",
  openai: "https://api.openai.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
  bedrock: "https://bedrock-runtime.REGION.amazonaws.com",
  openrouter: "https://openrouter.ai/api/v1",
  "openai-compatible": "",
  // The SDK wants an address, but its requests never leave the page. Errors name the host.
  wllama: "page://wllama",
};

type Located = Pick<ModelConfig, "provider" | "baseUrl" | "region">;

export const regionOf = ({ region }: Located): string => region ?? "us-east-1";

export function baseUrlOf(config: Located): string {
  return config.baseUrl?.trim() || PROVIDERS[config.provider].replace("REGION", regionOf(config));
}
