// What the nodes that fill a `{name}` template do. It is fetched when the first of them fires.
import { asText, type Json, type JsonObject } from "../base/json";
import type { NodeContext } from "../contracts/node";
import type { AgentConfig } from "./basic";
import { fill, lookUpIn, own } from "./templates/template";

export async function runAgent(inputs: JsonObject, context: NodeContext<AgentConfig>): Promise<JsonObject> {
  const { config } = context;
  const result = await context.agent(fill(config.query, lookUpIn(inputs, context)), {
    inputs,
    model: config.profile ?? undefined,
    outputSchema: config.output_schema ?? undefined,
    instructions: config.instructions || undefined,
    cheapModel: config.cheap_profile || undefined,
    effort: config.effort ?? undefined,
    maxOutputTokens: config.max_tokens ?? undefined,
    maxIters: config.max_iters ?? undefined,
    maxDepth: config.max_depth ?? undefined,
    maxConcurrency: config.max_concurrency ?? undefined,
  });
  return { result };
}

export async function runAskUser(
  inputs: JsonObject,
  context: NodeContext<{ question?: string | null; choices?: string[] | null }>,
): Promise<JsonObject> {
  const { question, choices } = context.config;
  const asked: Json =
    inputs.question ??
    (question ? fill(question, lookUpIn(inputs, context)) : context.label || context.nodeId);
  const offered = Array.isArray(inputs.choices) ? inputs.choices.map(asText) : (choices ?? undefined);
  return { answer: await context.ask(asText(asked), offered) };
}

export function runHistoryLog(
  { entry = null }: JsonObject,
  { config, state, step }: NodeContext<{ template: string; max_entries: number }>,
): JsonObject {
  const line = fill(config.template, (name) => own({ step, entry }, name));
  const entries = [...((state.entries ?? []) as string[]), line].slice(-config.max_entries);
  state.entries = entries;
  return { history: entries.join("\n") };
}
