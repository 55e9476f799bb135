import { asText, type JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { NodeContext } from "../../contracts/node";
import { LlmRunner } from "../llm/runner";
import type { LlmCallConfig } from "../model-types";
import { fill, GRAPH_STATE, imagesIn, isImage, lookUpIn, shown } from "../templates/template";

export async function run(inputs: JsonObject, context: NodeContext<LlmCallConfig>): Promise<unknown> {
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
    policy: context.scene.role.policy,
    model: config.profile || undefined,
    temperature: config.temperature ?? undefined,
    maxTokens: config.max_tokens ?? undefined,
    effort: config.effort ?? undefined,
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
