import * as v from "valibot";
import { positive } from "../graph/format";
import { PortsSchema } from "../graph/structural";
import { asText, type JsonObject } from "../run/json";
import type { Message } from "../run/model";
import type { NodeContext } from "../run/node";
import { defineNode, unoffered } from "./define";
import { LlmRunner } from "./runner";
import { fill, GRAPH_STATE, imagesIn, isImage, lookUpIn, shown } from "./template";

const Config = v.object({
  ports: PortsSchema,
  template: v.nullish(v.string()),
  system_prompt: v.nullish(v.string()),
  profile: v.nullish(v.string()),
  temperature: v.nullish(v.number()),
  max_tokens: v.nullish(positive),
  n: v.nullish(v.pipe(positive, v.maxValue(100)), 1),
  stop: v.nullish(v.union([v.string(), v.array(v.string())])),
  write_to_state: v.nullish(v.string()),
  mode: v.nullish(v.picklist(["single_turn", "conversation"])),
});
type Config = v.InferOutput<typeof Config>;

export const llmCall = defineNode({
  type: "llmCall",
  repeatable: true,
  isModel: true,
  configSchema: Config,
  inputs: ({ ports }) => (ports?.length ? ["prompt", "system_prompt", ...ports] : undefined),
  outputs: [
    { name: "response", wire_type: "TEXT" },
    { name: "text", wire_type: "TEXT" },
    { name: "responses", wire_type: "LIST[TEXT]" },
  ],
  check: ({ profile }, offer) => unoffered("models", profile, offer),

  async run(inputs, context) {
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
      history: [...(transcript?.messages ?? []), question],
      policy: context.scene.role.policy,
      model: config.profile || undefined,
      temperature: config.temperature ?? undefined,
      maxTokens: config.max_tokens ?? undefined,
      stop: config.stop?.length ? [config.stop].flat() : undefined,
    };
    const results = await Promise.all(
      Array.from({ length: config.n }, () => LlmRunner.run(context, request)),
    );
    const responses = results.map(({ response }) => response);
    const [response] = responses;
    transcript?.add(question, { role: "assistant", content: response ?? "" });
    state?.write(config.write_to_state ?? "", response);
    return { response, text: response, responses };
  },
});

export const vlmCall = { ...llmCall, type: "vlmCall" };

function promptOf(inputs: JsonObject, context: NodeContext<Config>): string {
  const { template, ports } = context.config;
  if (inputs.prompt != null) return shown(inputs.prompt);
  if (template)
    return fill(
      template,
      lookUpIn(
        inputs,
        context,
        ports?.map(({ name }) => name),
      ),
    );
  const listed = Object.entries(inputs).filter(
    ([name, value]) => name !== "system_prompt" && ![value].flat().some(isImage),
  );
  return [
    context.label || context.nodeId,
    ...listed.map(([name, value]) => `${name}:\n${shown(value)}`),
  ].join("\n\n");
}
