// One hop of a routed flow. This folder uses only what `tabloom` exports, so a copy of it is a start for a node type
// of your own.

import { RunFailure } from "../../../base/errors";
import type { JsonObject } from "../../../base/json";
import type { Message } from "../../../contracts/model";
import type { HopReport, NodeContext } from "../../../contracts/node-context";
import type { Tool } from "../../../contracts/tool";
import type { ConfigOf } from "../../define";
import { defineNode, field, modelOptions } from "../../define";
import { LlmRunner } from "../../llm/llm-runner";
import { renderTemplate, templateFault, templateNames } from "../../templates/mustache";
import { imagesIn, withoutImages } from "../../templates/placeholders";
import { extract, FieldSchema, instructionFor, schemaOf } from "./extraction";
import { hopTools, PROVIDED_TOOLS } from "./hop-tools";

const SEPARATOR = "\n\n---\n\n";
const MAX_REPLY_TOKENS = 32_000;

const Config = field.object({
  prompt: field.name,
  extractionSpec: field.optional(field.list(FieldSchema), []),
  tools: field.optional(field.list(field.text), []),
  output: field.optional(
    field.object({
      writeTo: field.optional(field.name),
      mode: field.optional(field.choice(["replace", "append"])),
    }),
  ),
  ...modelOptions.schema,
});
type Context = NodeContext<ConfigOf<typeof Config>>;

export const prompt = defineNode({
  type: "prompt",
  palette: {
    title: "Prompt",
    about: "A hop of a routed flow, which extracts fields",
    group: "Models",
    config: { prompt: "Summarise: {{input}}" },
  },
  repeatable: true,
  isModel: true,
  outputs: [{ name: "text", wire_type: "TEXT" }, "data"],
  configSchema: Config,
  fields: {
    ...modelOptions.fields,
    prompt: { kind: "prose", alias: "content" },
    description: { kind: "prose" },
    tools: { kind: "tool", provided: PROVIDED_TOOLS },
  },
  extracts: ({ extractionSpec }) => extractionSpec.map(({ field }) => field),
  reads: ({ prompt }) => fieldsNamedIn(prompt),
  check: ({ prompt, extractionSpec, tools }) =>
    extractionSpec.length > 0 && tools.length > 0
      ? "has both tools and an extractionSpec. Split it into two nodes."
      : templateFault(prompt),
  async run(inputs, context) {
    const { extractionSpec, output } = context.config;
    const hop = context.beginHop();
    const text = await ask(promptOf(inputs, context), context, hop);
    const data = extractionSpec.length > 0 ? extract(extractionSpec, text, context.incomplete) : undefined;
    const outputs = { text, ...(data && { data }) };
    const goesOn = await context.route(outputs, data);
    if (output || !goesOn) hop.wrote = await writeOutput(text, context);
    return outputs;
  },
});

function fieldsNamedIn(template: string): string[] {
  return templateNames(template).map((name) => name.replace(/^message\.data\.|\..*/g, ""));
}

/** References are added after the rendering, so that nothing in them is expanded. Images go beside the text. */
function promptOf(inputs: JsonObject, { config, data, message, references }: Context): Message {
  const textsOf = (values: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, withoutImages(value)]));
  const values = { ...data, ...inputs };
  const sent = new Set([...fieldsNamedIn(config.prompt), ...Object.keys(inputs)]);
  const attachments = [...sent].flatMap((name) => imagesIn(values[name] ?? null));
  const content = [
    renderTemplate(config.prompt, textsOf(values), {
      message: { data: textsOf(data), content: message?.content ?? null },
    }),
    ...references.map(({ name, content }) => `## ${name}\n${content}`),
    ...(config.extractionSpec.length > 0 ? [instructionFor(config.extractionSpec)] : []),
  ].join("\n\n");
  return { role: "user", content, ...(attachments.length > 0 && { attachments }) };
}

async function ask(question: Message, context: Context, hop: HopReport): Promise<string> {
  const { config, limits } = context;
  const { response, isAtLimit } = await LlmRunner.run(context, {
    history: [question],
    ...modelOptions.read(config),
    ...hopTools(config.tools, context, hop),
    tokenCap: MAX_REPLY_TOKENS,
    responseSchema: config.extractionSpec.length > 0 ? schemaOf(config.extractionSpec) : undefined,
    // A model that has done its work through tools may have nothing to add.
    lifecycle: { onEmptyModelResponse: () => (hop.toolCalls ? "" : undefined) },
    policy: config.tools.length > 0 ? { emptyResponseRetries: 0 } : {},
    maxRounds: limits.toolStepsPerHop,
    endAtLimit: true,
  }).catch((cause) => {
    throw cause.fault === "no_tools" ? new RunFailure("NO_TOOL_SUPPORT", cause.message, { cause }) : cause;
  });
  if (isAtLimit)
    context.incomplete(
      `The model was still calling tools after ${limits.toolStepsPerHop} rounds, which is limits.toolStepsPerHop.`,
    );
  return response;
}

async function writeOutput(text: string, context: Context): Promise<string> {
  const writeTo = context.config.output?.writeTo ?? null;
  const mode = context.config.output?.mode ?? "replace";
  const write: Tool = {
    name: "write_output",
    description: "Writes the hop's text to a record.",
    idempotent: true,
    // The default place is not among the recorded arguments, since a branch has another id.
    run: (_, { records, runId }) =>
      records.change(writeTo ?? `runs:${runId}`, (old) => ({
        content: mode === "append" && old?.content ? old.content + SEPARATOR + text : text,
      })),
  };
  context.charge("writing the output");
  const urn = await context.tool(write, { writeTo, mode }).catch((cause) => {
    throw new RunFailure("OUTPUT_WRITE_FAILED", `Its output could not be written. ${cause.message}`, {
      cause,
    });
  });
  return String(urn);
}
