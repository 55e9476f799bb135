// Restoring settings from a backup. The file may be anyone's, so it is checked, and may only add to the person's own.
import * as v from "valibot";
import { EFFORTS, type Provider } from "../../index";
import { type NamedModel, PROVIDER_NAMES, type Settings } from "./settings";

const text = v.string();
const number = v.number();
const keyless = { name: text, apiKey: v.literal("") };
const BackedUp = v.object({
  models: v.array(
    v.object({
      ...keyless,
      provider: v.picklist(Object.keys(PROVIDER_NAMES) as Provider[]),
      model: text,
      baseUrl: text,
      region: text,
      contextTokens: number,
      effort: v.optional(v.picklist(EFFORTS)),
      maxOutputTokens: v.optional(number),
      inputPrice: v.optional(number),
      outputPrice: v.optional(number),
      description: v.optional(text),
      providerOptions: v.optional(text),
    }),
  ),
  servers: v.array(v.object({ ...keyless, url: text })),
  tokens: number,
  dollars: v.optional(number),
  instructions: v.optional(text),
  cheapModel: v.optional(text),
  maxIters: v.optional(number),
  maxDepth: v.optional(number),
  maxConcurrency: v.optional(number),
});

/** What a backup fills in where the person has set nothing. */
const FILLED_IN = [
  "dollars",
  "instructions",
  "cheapModel",
  "maxIters",
  "maxDepth",
  "maxConcurrency",
] as const;

/** Nothing of the person's own is changed, no budget is raised, and servers arrive switched off. */
export function restoredSettings(
  own: Settings,
  extra: unknown,
): { change: Partial<Settings>; notice: string } | undefined {
  const { success, output } = v.safeParse(BackedUp, extra);
  if (!success) return undefined;
  const kept = own.models.filter(({ model, apiKey }) => model || apiKey);
  const models = lacking(kept, output.models);
  const servers = lacking(own.servers, output.servers).map((one) => ({
    ...one,
    needsApproval: true,
    isOff: true,
  }));
  const filled = FILLED_IN.filter((name) => (own[name] ?? "") === "" && (output[name] ?? "") !== "");
  const change = {
    ...Object.fromEntries(filled.map((name) => [name, output[name]])),
    servers: [...own.servers, ...servers],
    ...(models.length > 0 && { models: [...kept, ...models] }),
    ...(kept.length === 0 && output.tokens >= 1 && { tokens: Math.min(own.tokens, output.tokens) }),
  };
  const sentences = [
    models.length > 0 && `Save adds these models, without keys: ${models.map(describe).join(", ")}.`,
    filled.some((name) => name !== "dollars") &&
      "It has instructions or limits for agents. Read them under Agents before you save.",
    servers.length > 0 && "Its MCP servers are under Tools, switched off.",
    output.tokens > own.tokens && `Its budget of ${output.tokens} tokens is above yours, which stays.`,
  ];
  return { change, notice: sentences.filter(Boolean).join(" ") };
}

function lacking<Item extends { name: string }>(own: { name: string }[], more: Item[]): Item[] {
  return more.filter(({ name }) => !own.some((item) => item.name === name));
}

function describe({ name, provider, model, baseUrl }: NamedModel): string {
  const address = provider === "openai-compatible" ? baseUrl : provider === "wllama" ? model : "";
  return `“${name}” (${URL.parse(address)?.host || PROVIDER_NAMES[provider]})`;
}
