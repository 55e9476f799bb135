// Fetches a provider's package of the AI SDK when it is first needed, and makes the model with it.
import { disableZodCompiler } from "../../base/sdk/sdk-support";
import type { ModelConfig, Provider, SdkModel } from "../config";
import { REASONING_DETAILS } from "../replies/reasoning-details";
import { type ProviderSettings, providerSettingsOf } from "./provider-settings";
import { regionOf } from "./providers";

type Loader = (settings: ProviderSettings, config: ModelConfig) => Promise<SdkModel>;

const compatible: Loader = async (settings, { provider, model }) => {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    ...settings,
    fetch: (url, init) => settings.fetch(url, init).then(withTrueStatus),
    name: provider,
    includeUsage: true,
    supportsStructuredOutputs: true,
    metadataExtractor: REASONING_DETAILS,
  })(model);
};

/** LM Studio and OpenRouter send some errors as JSON with status 200, which would pass for a cut stream. */
async function withTrueStatus(response: Response): Promise<Response> {
  const { ok, headers } = response;
  if (!ok || !headers.get("content-type")?.includes("application/json")) return response;
  const body = await response
    .clone()
    .json()
    .catch(() => undefined);
  if (!body?.error) return response;
  const { code } = body.error;
  const guess = /unexpected endpoint/i.test(body.error) ? 404 : 400;
  return new Response(response.body, { status: code >= 400 && code < 600 ? code : guess, headers });
}

const LOADERS: Record<Provider, Loader> = {
  async anthropic(settings, { model }) {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    const headers = { "anthropic-dangerous-direct-browser-access": "true", ...settings.headers };
    return createAnthropic({ ...settings, headers })(model);
  },
  openai: async (settings, { model }) => (await import("@ai-sdk/openai")).createOpenAI(settings)(model),
  google: async (settings, { model }) => (await import("@ai-sdk/google")).createGoogle(settings)(model),
  async bedrock(settings, config) {
    const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
    return createAmazonBedrock({ ...settings, region: regionOf(config) })(config.model);
  },
  openrouter: compatible,
  "openai-compatible": compatible,
  async wllama(settings, config) {
    const { wllamaFetch } = await import("../wllama/wllama-fetch");
    return compatible({ ...settings, fetch: wllamaFetch(config) }, config);
  },
};

export async function loadModel(config: ModelConfig): Promise<SdkModel> {
  await disableZodCompiler();
  return LOADERS[config.provider](providerSettingsOf(config), config);
}
