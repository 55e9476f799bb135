// Fetches a provider's package of the AI SDK when it is first needed, and makes the model with it.
import { disableZodCompiler } from "../../base/sdk/sdk-support";
import type { ModelConfig, Provider, SdkModel } from "../config";
import { REASONING_DETAILS } from "../replies/reasoning-details";
import { type Connection, connectionTo } from "./connection";
import { regionOf } from "./providers";

type Loader = (connection: Connection, config: ModelConfig) => Promise<SdkModel>;

const compatible: Loader = async (connection, { provider, model }) => {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    ...connection,
    fetch: (url, init) => connection.fetch(url, init).then(withTrueStatus),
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
  async anthropic(connection, { model }) {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    const headers = { "anthropic-dangerous-direct-browser-access": "true", ...connection.headers };
    return createAnthropic({ ...connection, headers })(model);
  },
  openai: async (connection, { model }) => (await import("@ai-sdk/openai")).createOpenAI(connection)(model),
  google: async (connection, { model }) => (await import("@ai-sdk/google")).createGoogle(connection)(model),
  async bedrock(connection, config) {
    const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
    return createAmazonBedrock({ ...connection, region: regionOf(config) })(config.model);
  },
  openrouter: compatible,
  "openai-compatible": compatible,
  async wllama(connection, config) {
    const { wllamaFetch } = await import("../wllama/wllama-fetch");
    return compatible({ ...connection, fetch: wllamaFetch(config) }, config);
  },
};

export async function loadModel(config: ModelConfig): Promise<SdkModel> {
  await disableZodCompiler();
  return LOADERS[config.provider](connectionTo(config), config);
}
