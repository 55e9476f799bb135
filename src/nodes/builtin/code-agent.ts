import type { JsonObject } from "../../base/json";
import { defineNode, field, modelOptions } from "../define";
import { fill, lookUpIn, namesIn } from "../templates/placeholders";

export const codeAgent = defineNode({
  type: "agent",
  palette: {
    title: "Agent",
    about: "A code agent, which may delegate",
    group: "Models",
    config: { prompt: "{{task}}" },
  },
  repeatable: true,
  takesFiles: true,
  outputs: ["result"],
  configSchema: field.object({
    prompt: field.name,
    instructions: field.optional(field.text),
    model: modelOptions.schema.model,
    cheap_model: modelOptions.schema.model,
    output_schema: field.optional(field.anyObject),
    effort: modelOptions.schema.effort,
    max_tokens: modelOptions.schema.max_tokens,
    max_iters: field.optional(field.integer()),
    max_depth: field.optional(field.integer(0)),
    max_concurrency: field.optional(field.integer()),
  }),
  fields: {
    ...modelOptions.fields,
    prompt: { kind: "prose", alias: "query" },
    instructions: { kind: "prose" },
    cheap_model: {
      kind: "model",
      alias: "cheap_profile",
      label: "Cheaper model",
      unset: "as in the settings",
    },
    max_iters: { label: "Max turns" },
  },
  async run(inputs, context) {
    const { config } = context;
    const { model, effort, maxTokens } = modelOptions.read(config);
    // A file's text goes into the task only where that names it. The agent gets every file, whatever its size.
    const named = Object.entries(inputs).filter(([name]) => namesIn(config.prompt).includes(name));
    const texts = (await context.open(Object.fromEntries(named))) as JsonObject;
    const result = await context.agent(fill(config.prompt, lookUpIn(texts, context)), {
      inputs,
      model,
      effort,
      maxOutputTokens: maxTokens,
      outputSchema: config.output_schema ?? undefined,
      instructions: config.instructions || undefined,
      cheapModel: config.cheap_model || undefined,
      maxIters: config.max_iters ?? undefined,
      maxDepth: config.max_depth ?? undefined,
      maxConcurrency: config.max_concurrency ?? undefined,
    });
    return { result };
  },
});
