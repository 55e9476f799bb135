// What a settings screen asks of a provider: the work behind `testModel`, `lookUpModel` and `listModels`.

import { invalid } from "../../base/errors";
import { checked } from "../../base/options";
import { Secrets } from "../../base/secrets/secrets";
import type { ModelFacts } from "../../contracts/model";
import { lookUp, mayBeListed } from "../budgeting/prices";
import { checkedSource, MODEL_CONFIG } from "../check-config";
import { ModelClient } from "../client";
import type { ModelConfig } from "../config";
import { diagnose } from "../diagnose";
import { ModelError } from "../model-error";
import { providerSettingsOf } from "./provider-settings";

const TIMEOUT_MS = 30_000;

export async function test(config: ModelConfig, stop = new AbortController().signal): Promise<void> {
  const client = new ModelClient("default", checkedSource("default", config));
  // A model in the page may have to be downloaded first.
  const signal =
    config.provider === "wllama" ? stop : AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);
  const messages = [{ role: "user" as const, content: "Say OK." }];
  // OpenRouter checks the credit against the output limit, so a test with a low one would pass where no run can.
  const maxTokens = config.provider === "openrouter" ? undefined : 16;
  try {
    await client.send({ agentId: "test", messages, tools: [], maxTokens, signal, onToken() {} }).reply;
  } catch (error) {
    stop.throwIfAborted();
    throw await diagnose(
      client,
      error instanceof ModelError ? error : new ModelError("timeout", `${TIMEOUT_MS} ms`),
      stop,
    );
  }
}

export async function factsOf(config: ModelConfig): Promise<ModelFacts> {
  if (!mayBeListed(checked("lookUpModel", MODEL_CONFIG, config))) return {};
  const { contextTokens, pricing } = await lookUp(config);
  return { contextTokens, price: pricing?.price };
}

export async function list(config: Omit<ModelConfig, "model">): Promise<string[]> {
  const { provider, headers } = checked("listModels", MODEL_CONFIG, config);
  if (provider === "bedrock")
    throw invalid("Bedrock's endpoint has no list. Copy a model's id from its console.");
  if (provider === "wllama")
    throw invalid("wllama has no endpoint. `openModelCache` lists what is on this device.");
  const key = config.apiKey?.trim() ?? "";
  const own: Partial<Record<typeof provider, [query: string, headers: Record<string, string>]>> = {
    anthropic: [
      "?limit=1000",
      {
        "x-api-key": key,
        "anthropic-version": "2023-06-01",
        "anthropic-dangerous-direct-browser-access": "true",
      },
    ],
    google: ["?pageSize=1000", { "x-goog-api-key": key }],
  };
  const [query, auth] = own[provider] ?? ["", key ? { authorization: `Bearer ${key}` } : undefined];
  const refuse = (cause: string): never => {
    throw invalid(`The list of models could not be read (${cause}). Check the key and the address.`);
  };
  const { baseURL, fetch } = providerSettingsOf(config);
  const sent = new Headers(auth);
  for (const [name, value] of Object.entries(headers ?? {})) sent.set(name, value);
  const response = await fetch(`${baseURL}/models${query}`, {
    headers: sent,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => refuse("no answer that this page may read"));
  if (!response.ok) refuse(`status ${response.status}`);
  const names = namesIn(await response.json().catch(() => refuse("it is not JSON")));
  return new Secrets(config)
    .hideIn(names ?? refuse("it is no list, and the base URL often ends in /v1"))
    .sort();
}

interface Listed {
  id?: unknown;
  name?: unknown;
  /** Google's list also has models that only embed, or draw. */
  supportedGenerationMethods?: string[];
}

function namesIn(body: unknown): string[] | undefined {
  const { data, models }: { data?: unknown; models?: unknown } = Object(body);
  // Ollama's list is null while it has no model.
  const listed = [data, models, body].find(Array.isArray) ?? (data === null ? [] : undefined);
  return listed?.flatMap((entry: unknown) => {
    const { id, name, supportedGenerationMethods: methods }: Listed = Object(entry);
    if (Array.isArray(methods) && !methods.includes("generateContent")) return [];
    if (typeof id === "string") return [id];
    return typeof name === "string" ? [name.replace(/^models\//, "")] : [];
  });
}
