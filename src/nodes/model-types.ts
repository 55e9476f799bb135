// The built-in node types that call models: their ports, configs and checks. What they do is fetched when one fires.
import * as v from "valibot";
import { EFFORTS } from "../contracts/model";
import { positive, wholeObject } from "../graph/format/graph-schema";
import { PortsSchema } from "../graph/format/structural";
import { isReserved } from "../graph/routing/conditions";
import { HOP_TOOLS } from "../tools/record-tools";
import { defineNode, runOnDemand, unoffered } from "./define";
import { STAGE } from "./llm/llm-node";
import { namesIn, templateFault } from "./templates/mustache-check";

const SAMPLING = {
  profile: v.nullish(v.string()),
  temperature: v.nullish(v.number()),
  max_tokens: v.nullish(positive),
  effort: v.nullish(v.picklist(EFFORTS)),
};

const LlmCallConfig = v.object({
  ports: PortsSchema,
  template: v.nullish(v.string()),
  system_prompt: v.nullish(v.string()),
  ...SAMPLING,
  n: v.nullish(v.pipe(positive, v.maxValue(100)), 1),
  stop: v.nullish(v.union([v.string(), v.array(v.string())])),
  write_to_state: v.nullish(v.string()),
  mode: v.nullish(v.picklist(["single_turn", "conversation"])),
});
export type LlmCallConfig = v.InferOutput<typeof LlmCallConfig>;

export const llmCall = defineNode({
  type: "llmCall",
  repeatable: true,
  isModel: true,
  configSchema: LlmCallConfig,
  inputs: ({ ports }) => (ports?.length ? ["prompt", "system_prompt", ...ports] : undefined),
  outputs: [
    { name: "response", wire_type: "TEXT" },
    { name: "text", wire_type: "TEXT" },
    { name: "responses", wire_type: "LIST[TEXT]" },
  ],
  check: ({ profile }, offer) => unoffered("models", profile, offer),

  run: runOnDemand(() => import("./builtin/llm-call")),
});

export const vlmCall = { ...llmCall, type: "vlmCall" };

const HOOKS = [
  "onEnter",
  "onResponse",
  "onExit",
  "checkResponse",
  "shouldRetryLlmError",
  "onLlmBlocked",
  "onEmptyModelResponse",
  "onLlmError",
  "onInvalidJsonResponse",
] as const;

const CodeTool = v.object({
  name: v.string(),
  description: v.optional(v.string(), ""),
  parameters: v.optional(wholeObject),
  code: v.string(),
});
const ChatConfig = v.object({
  prompt: v.string(),
  tools: v.nullish(v.array(v.union([v.string(), CodeTool])), []),
  hooks: v.nullish(v.record(v.picklist(HOOKS), v.string()), {}),
  state: v.nullish(wholeObject),
  ...SAMPLING,
});
export type ChatConfig = v.InferOutput<typeof ChatConfig>;

export const chat = defineNode({
  type: "chat",
  ...STAGE,
  configSchema: ChatConfig,
  check: ({ prompt, profile, tools }, offer) =>
    templateFault(prompt) ??
    unoffered("models", profile, offer) ??
    tools
      .map((tool) => (typeof tool === "string" ? unoffered("tools", tool, offer) : undefined))
      .find(Boolean),
  run: runOnDemand(() => import("./builtin/chat")),
});

const FieldSchema = v.object({
  field: v.pipe(v.string(), v.minLength(1)),
  description: v.nullish(v.string()),
  shape: v.optional(v.unknown()),
});
const PromptConfig = v.object({
  content: v.pipe(v.string(), v.minLength(1)),
  extractionSpec: v.nullish(v.array(FieldSchema), []),
  tools: v.nullish(v.array(v.string()), []),
  output: v.nullish(
    v.object({
      writeTo: v.nullish(v.pipe(v.string(), v.minLength(1))),
      mode: v.nullish(v.picklist(["replace", "append"])),
    }),
  ),
  ...SAMPLING,
});
export type PromptConfig = v.InferOutput<typeof PromptConfig>;

export const prompt = defineNode({
  type: "prompt",
  repeatable: true,
  isModel: true,
  outputs: [{ name: "text", wire_type: "TEXT" }, "data"],
  configSchema: PromptConfig,
  extracts: ({ extractionSpec }) => extractionSpec.map(({ field }) => field),
  reads: ({ content }) => namesIn(content).map((name) => name.replace(/^message\.data\.|\..*/g, "")),

  check({ content, extractionSpec, tools, profile }, offer) {
    const reserved = extractionSpec.find(({ field }) => isReserved(field));
    if (reserved) return `extracts "${reserved.field}", and that name is reserved.`;
    if (extractionSpec.length > 0 && tools.length > 0)
      return "has both tools and an extractionSpec. Split it into two nodes.";
    const known = offer.tools && { tools: [...HOP_TOOLS.keys(), ...offer.tools] };
    return (
      templateFault(content) ??
      unoffered("models", profile, offer) ??
      tools.map((name) => unoffered("tools", name, known ?? {})).find(Boolean)
    );
  },

  run: runOnDemand(() => import("./builtin/prompt/prompt")),
});
