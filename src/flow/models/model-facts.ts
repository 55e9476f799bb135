// What is known about a Flow's models is kept in each run's settings. So prompts can describe the models, the same
// before and after a reload, and a limit that a refusal has shown is not run into again.

import { hashOf } from "../../base/hash";
import { sameJson } from "../../base/json";
import type { ModelInfo, Settings } from "../../contracts/limits";
import { HISTORY_SHARE } from "../../contracts/model";
import { ModelClient } from "../../model/client";
import type { DriverHandle } from "../driver/task";
import type { Host } from "../host";
import { modelOf } from "./models";

/** All that these providers offer today has at least this context, also a model too new for the price list. */
const HOSTED = { providers: ["anthropic", "openai", "google"], contextTokens: 128_000 };

/** What was learnt of a model no longer holds once its name means another one, or one with other options. */
const keyOf = ({ identity, window }: ModelClient): string => hashOf([identity, window.configured]);

/** Tells a model's client what this run has learnt about it in another page. */
export function recall({ models }: Settings, name: string, client: ModelClient): void {
  const learnt = models?.[name]?.learnt;
  if (learnt?.model === keyOf(client)) client.window.learn(learnt);
}

/** Brings the run's record of these models up to date. */
export async function describeModels(host: Host, driver: DriverHandle, names: string[]): Promise<void> {
  const clients = names.flatMap((name) => {
    const client = modelOf(host, name);
    return client instanceof ModelClient ? [{ name, client }] : [];
  });
  await Promise.all(clients.map(({ client }) => client.lookUp()));
  const { settings } = driver.journal.state;
  const known = new Map(Object.entries(settings.models ?? {}));
  for (const { name, client } of clients) {
    recall(settings, name, client);
    const info = JSON.parse(JSON.stringify(infoOf(client)));
    if (Object.keys(info).length > 0) known.set(name, info);
    else known.delete(name);
  }
  const models = Object.fromEntries(known);
  if (!sameJson(models, settings.models ?? {}) && !driver.halt.aborted)
    driver.append([{ type: "run_configured", settings: { ...settings, models } }]);
}

function infoOf(client: ModelClient): ModelInfo {
  const { window, pricing, source, config } = client;
  const { tokens, room } = window.learnt;
  const assumed = HOSTED.providers.includes(config?.provider ?? "") ? HOSTED.contextTokens : Infinity;
  const contextTokens = window.tokens ?? Math.min(assumed, Math.round((room ?? Infinity) / HISTORY_SHARE));
  return {
    contextTokens: contextTokens < Infinity ? contextTokens : undefined,
    price: pricing?.price,
    description: source.description,
    learnt: tokens || room ? { model: keyOf(client), tokens, room } : undefined,
  };
}
