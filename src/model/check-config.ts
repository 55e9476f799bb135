// Checks a model when it is given to a Flow, so that a mistake shows at once and not in the middle of a run.
import * as v from "valibot";
import { invalid } from "../base/errors";
import * as is from "../base/options";
import { DEFAULT_MODEL, EFFORTS } from "../contracts/model";
import type { ModelConfig, ModelSource } from "./config";
import { DEFAULT_WLLAMA_CONTEXT_TOKENS, isConfig } from "./config";
import { baseUrlOf, PROVIDERS } from "./providers/providers";

const FACTS = {
  contextTokens: is.number(0),
  price: v.pipe(
    is.optionsOf({ input: is.number(0, 1e6), output: is.number(0, 1e6), cachedInput: is.number(0, 1e6) }),
    v.check(
      (price) => Object(price).input >= 0 && Object(price).output >= 0,
      "needs input and output, in dollars for a million tokens",
    ),
  ),
  description: is.text,
};

export const MODEL_CONFIG = is.optionsOf({
  ...FACTS,
  provider: is.text,
  model: is.text,
  apiKey: is.text,
  baseUrl: is.text,
  region: is.text,
  headers: is.texts,
  maxOutputTokens: is.number(1),
  effort: is.oneOf(EFFORTS),
  providerOptions: is.object,
  tools: is.flag,
  maxRetries: is.number(0),
  silenceMs: is.number(1),
  file: is.object,
  onProgress: is.callback,
});

/** Gives the model with its defaults filled in. Throws if it could never be called. */
export function checkedSource(name: string, source: ModelSource): ModelSource {
  if (isConfig(source)) return checkedConfig(name, source);
  const { contextTokens, price, description } = source;
  is.checked(`the model "${name}"`, is.optionsOf(FACTS), { contextTokens, price, description });
  return source;
}

function checkedConfig(name: string, config: ModelConfig): ModelConfig {
  // Whoever gave a Flow its `model` has not named it.
  const subject = name === DEFAULT_MODEL ? "The model" : `The model "${name}"`;
  const refuse = (problem: string): Error => invalid(`${subject} ${problem}`);
  if (!Object.hasOwn(PROVIDERS, config?.provider)) {
    throw refuse(`needs one of these providers: ${Object.keys(PROVIDERS).join(", ")}.`);
  }
  is.checked(`the model "${name}"`, MODEL_CONFIG, config);
  if (!config.model?.trim()) throw refuse("needs the provider's name for it, as `model`.");
  if (config.provider === "wllama")
    return { ...config, contextTokens: config.contextTokens ?? DEFAULT_WLLAMA_CONTEXT_TOKENS };
  const url = URL.parse(baseUrlOf(config));
  if (!url || !/^https?:$/.test(url.protocol))
    throw refuse("needs a baseUrl such as http://localhost:11434/v1.");
  if (!config.baseUrl?.trim() && !config.apiKey?.trim()) throw refuse("needs an API key.");
  if (/[^ -~]/.test(config.apiKey?.trim() ?? ""))
    throw refuse("has an API key with a character that no key has. Copy it again.");
  return { ...config, model: config.model.trim() };
}
