import { invalid } from "../../base/errors";
import { fetchFor } from "../../base/sdk/sdk-support";
import type { ModelConfig } from "../config";
import { baseUrlOf, regionOf } from "./providers";

const REGION = /^[a-z]+(-[a-z]+)+-\d+$/;

/** What a provider of the SDK is created with. */
export interface ProviderSettings {
  baseURL: string;
  apiKey: string;
  headers?: Record<string, string>;
  fetch: typeof fetch;
}

/** Throws where the key would go to some other place than the one that was meant. */
export function providerSettingsOf(config: Omit<ModelConfig, "model">): ProviderSettings {
  const { provider, baseUrl, apiKey = "", headers } = config;
  // The region becomes part of the host's name.
  if (provider === "bedrock" && !baseUrl?.trim() && !REGION.test(regionOf(config)))
    throw invalid("Bedrock needs a region such as us-east-1.");
  // The browser would take a partial address to be on the page's own server.
  const address = URL.parse(baseUrlOf(config));
  if (!address?.host) throw invalid("The model needs a base URL such as http://localhost:11434/v1.");
  // People often paste the whole endpoint.
  const path = address.pathname.replace(/\/(chat\/completions\/?)?$/, "");
  return {
    baseURL: `${address.protocol}//${address.host}${path}`,
    apiKey: apiKey.trim(),
    headers,
    fetch: fetchFor(address),
  };
}
