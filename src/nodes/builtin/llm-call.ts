import { asText, type JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { NodeContext } from "../../contracts/node-context";
import { PortsSchema } from "../../graph/format/structural";
import type { ConfigOf } from "../define";
import { defineNode, field, modelOptions } from "../define";
import { LlmRunner } from "../llm/llm-runner";

import { fill, GRAPH_STATE, imagesIn, isImage, lookUpIn, shown } from "../templates/placeholders";

const Config = field.object({
  ports: PortsSchema,
  prompt: field.optional(field.text),
  system_prompt: field.optional(field.text),
  ...modelOptions.schema,
  n: field.optional(field.integer(1, 100), 1),
  stop: field.optional(field.oneOf([field.text, field.list(field.text)])),
  write_to_state: field.optional(field.text),
  mode: field.optional(field.choice(["single_turn", "conversation"])),
});
type LlmCallConfig = ConfigOf<typeof Config>;

export const llmCall = defineNode({
  type: "llmCall",
  palette: {
    title: "Model call",
    about: "Fills a template, and asks a model once",
    group: "Models",
    config: { prompt: "{{question}}" },
  },
  repeatable: true,
  isModel: true,
  inputs: ({ ports }) => (ports?.length ? ["prompt", "system_prompt", ...ports] : undefined),
  outputs: [
    { name: "response", wire_type: "TEXT" },
    { name: "text", wire_type: "TEXT" },
    { name: "responses", wire_type: "LIST[TEXT]" },
  ],
  configSchema: Config,
  fields: {
    ...modelOptions.fields,
    prompt: { kind: "prose", alias: "template" },
    system_prompt: { kind: "prose" },
  },
  run,
});

export const vlmCall = { ...llmCall, type: "vlmCall", palette: undefined };

async function run(inputs: JsonObject, context: NodeContext<LlmCallConfig>): Promise<unknown> {
  const { config } = context;
  const state = config.write_to_state ? context.container(GRAPH_STATE) : undefined;
  if (config.write_to_state && context.peek(GRAPH_STATE, config.write_to_state) === undefined)
    throw new Error(
      `The container "${GRAPH_STATE}" has no state "${config.write_to_state}". Declare it, or change write_to_state.`,
    );
  const transcript =
    config.mode === "conversation" ? context.transcript(`node:${context.nodeId}`) : undefined;
  const images = Object.values(inputs).flatMap(imagesIn);
  const question: Message = {
    role: "user",
    content: promptOf(inputs, context),
    ...(images.length > 0 && { attachments: images }),
  };
  const request = {
    prompt: asText(inputs.system_prompt ?? config.system_prompt ?? ""),
    transcript,
    history: [question],
    ...modelOptions.read(config),
    stop: config.stop?.length ? [config.stop].flat() : undefined,
  };
  const results = await Promise.all(Array.from({ length: config.n }, () => LlmRunner.run(context, request)));
  const responses = results.map(({ response }) => response);
  const [response] = responses;
  transcript?.add(question, { role: "assistant", content: response ?? "" });
  state?.write(config.write_to_state ?? "", response);
  return { response, text: response, responses };
}

function promptOf(inputs: JsonObject, context: NodeContext<LlmCallConfig>): string {
  const { prompt, ports } = context.config;
  if (inputs.prompt != null) return shown(inputs.prompt);
  const declared = ports?.map(({ name }) => name);
  if (prompt) return fill(prompt, lookUpIn(inputs, context, declared));
  const listed = Object.entries(inputs).filter(
    ([name, value]) => name !== "system_prompt" && ![value].flat().some(isImage),
  );
  return [
    context.label || context.nodeId,
    ...listed.map(([name, value]) => `${name}:\n${shown(value)}`),
  ].join("\n\n");
}
