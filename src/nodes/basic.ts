import * as v from "valibot";
import { onDemand } from "../base/async";
import { messageOf } from "../base/errors";
import { isObject, type Json } from "../base/json";
import { EFFORTS } from "../contracts/model";
import type { NodeType } from "../contracts/node";
import { type Graph, positive, wholeObject } from "../graph/format/graph-schema";
import { ITEM_FAILED } from "../run/state/walks";
import { defineNode, unoffered } from "./define";

export const templated = onDemand(() => import("./templated"));

export const constant: NodeType = {
  type: "constant",
  repeatable: true,
  outputs: ["value"],
  run: (_, { config }) => ({ value: config.value ?? null }),
};

export const nullSource: NodeType = { ...constant, type: "nullSource", run: () => ({ value: null }) };

/** A viewer's outputs are what arrived, so the run's log has it to show. */
export const VIEWERS = ["textViewer", "textScroll", "imageViewer", "actionLog", "metrics"].map(
  (type): NodeType => ({ type, repeatable: true, outputs: [], run: (inputs) => inputs }),
);

export const code = defineNode({
  type: "code",
  repeatable: true,
  configSchema: v.object({ code: v.string() }),
  async run(inputs, context) {
    const body = `const outputs = await (async () => {${context.config.code}\n})(); return { outputs, state }`;
    const ran = await context.evaluate(body, { inputs, state: context.state });
    if (!isObject(ran) || !isObject(ran.state))
      throw new Error("Its code must return its outputs, and leave state an object.");
    context.state = ran.state;
    return ran.outputs;
  },
});

export const toolCall = defineNode({
  type: "toolCall",
  repeatable: true,
  outputs: ["result"],
  configSchema: v.object({ tool: v.nullish(v.string()), args: v.nullish(wholeObject) }),
  check: ({ tool }, offer) => unoffered("tools", tool, offer),
  async run({ tool, args, ...named }, context) {
    const name = tool ?? context.config.tool;
    if (typeof name !== "string" || !name)
      throw new Error("It needs a tool's name, in config.tool or on its tool input.");
    const given = args == null || isObject(args) ? { ...context.config.args, ...named, ...args } : args;
    return { result: (await context.tool(name, given)) ?? null };
  },
});

const AgentConfig = v.object({
  query: v.pipe(v.string(), v.minLength(1)),
  instructions: v.nullish(v.string()),
  profile: v.nullish(v.string()),
  cheap_profile: v.nullish(v.string()),
  output_schema: v.nullish(wholeObject),
  effort: v.nullish(v.picklist(EFFORTS)),
  max_tokens: v.nullish(positive),
  max_iters: v.nullish(positive),
  max_depth: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(0))),
  max_concurrency: v.nullish(positive),
});
export type AgentConfig = v.InferOutput<typeof AgentConfig>;

export const agent = defineNode({
  type: "agent",
  repeatable: true,
  outputs: ["result"],
  configSchema: AgentConfig,
  check: ({ profile, cheap_profile }, offer) =>
    unoffered("models", profile, offer) ?? unoffered("models", cheap_profile, offer),
  run: async (inputs, context) => (await templated()).runAgent(inputs, context),
});

export const map = defineNode({
  type: "map",
  repeatable: true,
  outputs: ["results"],
  configSchema: v.object({
    subgraph: v.custom<Graph>(isObject, "A map needs a subgraph"),
  }),
  async run({ items, ...shared }, context) {
    if (!Array.isArray(items)) throw new Error("It needs a list on its items input.");
    const { subgraph } = context.config;
    const outs = subgraph.nodes.filter(({ type }) => type === "graphOut");
    const hasOneOutput = new Set(outs.map(({ config }) => config?.portName ?? "output")).size === 1;
    const runItem = async (item: Json, index: number): Promise<Json> => {
      try {
        const result = await context.item(subgraph, { ...shared, input: item, item, index });
        return hasOneOutput ? (Object.values(result ?? {})[0] ?? null) : result;
      } catch (error) {
        if (Object(error).code !== ITEM_FAILED) throw error;
        context.accept(error);
        return { error: messageOf(error) };
      }
    };
    return { results: await Promise.all(items.map(runItem)) };
  },
});

export const askUser = defineNode({
  type: "askUser",
  repeatable: true,
  outputs: ["answer"],
  configSchema: v.object({ question: v.nullish(v.string()), choices: v.nullish(v.array(v.string())) }),
  run: async (inputs, context) => (await templated()).runAskUser(inputs, context),
});
