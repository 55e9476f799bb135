import type { Price, Usage } from "../../contracts/model";
import type { ModelSource } from "../config";
import { isConfig } from "../config";
import { baseUrlOf } from "../providers/providers";

/** The tokens of one call. Those read from a cache or written to one are among the input tokens. */
export interface Tokens extends Usage {
  cachedTokens?: number;
  cacheWriteTokens?: number;
}

/**
 * `price` is the base rate, for display. `dollarsFor` also knows cached tokens, and the list's rates for long
 * prompts.
 */
export interface Pricing {
  price: Price;
  dollarsFor(tokens: Tokens): number;
}

/** What Anthropic, Bedrock and OpenAI charge for writing to their caches, as a multiple of the price of input. */
const CACHE_WRITE = 1.25;

/** The pricing of a price that the user has given. */
export function pricingOf(price: Price): Pricing {
  const { input, output, cachedInput = input } = price;
  return {
    price,
    dollarsFor({ inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 }) {
      const fresh = Math.max(0, inputTokens - cachedTokens) + (CACHE_WRITE - 1) * cacheWriteTokens;
      return (fresh * input + cachedTokens * cachedInput + outputTokens * output) / 1e6;
    },
  };
}

/** Whether the price list may know this model. It is large, so it is not fetched for one that runs on this machine. */
export function mayBeListed(source: ModelSource): boolean {
  if (!isConfig(source)) return typeof source !== "function";
  if (source.provider !== "openai-compatible") return source.provider !== "wllama";
  return /\.[a-z]+$/.test(URL.parse(baseUrlOf(source))?.hostname ?? "");
}

/** What the bundled price list has on a model. */
export async function lookUp(source: ModelSource): Promise<{ contextTokens?: number; pricing?: Pricing }> {
  if (typeof source === "function") return {};
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const [modelId, address] = isConfig(source) ? [source.model, baseUrlOf(source)] : [source.modelId];
  const [maker = ""] = source.provider.split(".");
  const provider =
    (address && findProvider({ providerApiUrl: address })) ||
    (maker !== "openai-compatible" &&
      findProvider({ providerId: maker.includes("bedrock") ? "aws" : maker }));
  if (!provider) return {};
  const quote = ({ inputTokens, outputTokens, cachedTokens = 0, cacheWriteTokens = 0 }: Tokens) => {
    const usage = {
      input_tokens: Math.max(inputTokens, cachedTokens + cacheWriteTokens),
      output_tokens: outputTokens,
      cache_read_tokens: cachedTokens,
      cache_write_tokens: cacheWriteTokens,
    };
    return calcPrice(usage, modelId, { providerId: provider.id });
  };
  // The list has no plain rate for a model with tiers, so the rate is read off a small call.
  const sample = quote({ inputTokens: 1000, outputTokens: 1000 });
  if (!sample) return {};
  const perMillion = (dollars: number): number => Number((1000 * dollars).toPrecision(6));
  const pricing = {
    price: { input: perMillion(sample.input_price), output: perMillion(sample.output_price) },
    dollarsFor: (tokens: Tokens) => quote(tokens)?.total_price ?? 0,
  };
  // An entry with no prices is not known to be free.
  const isPriced = sample.total_price > 0 || modelId.endsWith(":free");
  return { contextTokens: sample.model.context_window, pricing: isPriced ? pricing : undefined };
}
