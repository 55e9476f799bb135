// `llm_query`: one model call, and with a schema, one more if its reply needs repair.

import type { AgentInfo } from "../../agent/prompt/prompt-builder";
import { RunFailure } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import * as is from "../../base/options";
import { faultInSchema } from "../../base/threads/schema-check";
import { withCommas } from "../../base/wording";
import { helperModelOf } from "../../contracts/limits";
import { cutOffAfter, DEFAULT_MODEL, type Message } from "../../contracts/model";
import { isOutage } from "../../contracts/model-faults";
import { imagesAt } from "../../files/images";
import { ModelClient } from "../../model/client";
import { type JsonReading, readJson, repairOf } from "../../nodes/llm/json-repair";
import { QUERY } from "../../run/views/items";
import type { CallOutcome, CodeCall, ModelPlan } from "../calls/call-plan";
import { type CallSource, workspaceFor } from "../calls/tool-plan";
import type { Answer } from "../models/gateway-call";
import { modelOf } from "../models/models";
import type { Builtin } from "./builtin";

interface Query {
  prompt?: Json;
  system?: string;
  model?: string;
  temperature?: number;
  max_tokens?: number;
  output_schema?: JsonObject;
  images?: string[];
}

const QUERY_OPTIONS = is.optionsOf({
  system: is.text,
  model: is.text,
  temperature: is.number(),
  max_tokens: is.number(1),
  output_schema: is.object,
  images: is.listOf(is.text),
});

export const llmQuery: Builtin = {
  name: QUERY,
  offeredTo: ["agents", "nodes"],
  source: `(prompt, options) => call("${QUERY}", { ...options, prompt })`,
  describe: (agent) =>
    "llm_query(prompt, { system?, model?, output_schema?: object, images?: paths }): one model call, which sees only the prompt, " +
    `of up to ${withCommas(queryLength(agent))} characters. Gives text, or a value that fits the JSON Schema.`,
  plan: planQuery,
};

export const llmQueryBatched: Builtin = {
  name: "llm_query_batched",
  offeredTo: ["agents", "nodes"],
  source: `async (prompts, options) => {
    if (!Array.isArray(prompts)) throw new TypeError("llm_query_batched takes an array of prompts.");
    return Promise.all(prompts.map((one) => llm_query(one, options).catch((error) => error)));
  }`,
  describe: () =>
    "llm_query_batched([prompt, …], options?): many at once, in order. A failed one is an Error in its slot.",
};

/** Data takes a token for every two characters, and models read a very long prompt less well. */
function queryLength({ modelFacts, helperModel }: Pick<AgentInfo, "modelFacts" | "helperModel">): number {
  const { contextTokens = 32_000 } = modelFacts[helperModel] ?? {};
  return Number(Math.min(1.5 * contextTokens, 400_000).toPrecision(2));
}

async function planQuery(source: CallSource, { id, args }: CodeCall): Promise<ModelPlan> {
  const { host, journal, agent } = source;
  const scope = source.scope.id;
  const usual = agent ? helperModelOf(journal.state.settings, agent) : DEFAULT_MODEL;
  const { prompt, ...options }: Query = Object.fromEntries(
    Object.entries(Object(args)).filter(([, value]) => value !== null),
  );
  is.checked(QUERY, QUERY_OPTIONS, options);
  const { system, model = usual, temperature, max_tokens, output_schema: schema } = options;
  if (typeof prompt !== "string" || !prompt) throw new Error("llm_query takes its prompt as a string.");
  if (model !== usual && !host.models.has(model))
    throw new Error(
      `There is no model ${JSON.stringify(model)}. The models are: ${[...host.models.keys()].join(", ")}.`,
    );
  const schemaFault = schema && (await faultInSchema(schema));
  if (schemaFault) throw new Error(`llm_query has an output_schema that cannot work: ${schemaFault}.`);

  const images = options.images?.length ? imagesAt(workspaceFor(source), options.images) : undefined;

  const shape = schema ? `\n\nReply with only JSON that fits this schema:\n${JSON.stringify(schema)}` : "";
  const messages: Message[] = [{ role: "user", content: prompt + shape }];
  if (system !== undefined) messages.unshift({ role: "system", content: system });
  const { effort, maxOutputTokens } = agent?.options ?? {};
  const maxTokens = max_tokens ? Math.min(max_tokens, maxOutputTokens ?? Infinity) : maxOutputTokens;
  // Text that is cut is of use only to code that has asked for that very length.
  const takesCut = (): boolean => {
    const client = modelOf(host, model);
    return !schema && client instanceof ModelClient && client.ceilingOf({ maxTokens }) === max_tokens;
  };
  const request = { agentId: source.id, tools: [], temperature, maxTokens, effort, responseSchema: schema };

  /** `firstHash` is set for the repair. Its reply is then on record as that to the query itself. */
  const plan = (messages: Message[], firstHash?: string): ModelPlan => {
    let reading: JsonReading | undefined;
    const review = async (text: string): Promise<void> => {
      reading = await readJson(text, schema);
    };
    return {
      kind: "model",
      question: {
        model,
        request: { ...request, messages },
        owner: { scope, call: id },
        callId: `${scope}/${id}`,
        isQuery: true,
        review: schema && review,
      },
      images,
      onAnswer(answer) {
        const { reply, hash = "" } = answer;
        const end = (result: Pick<CallOutcome, "value" | "error">) =>
          outcomeOf({ ...answer, hash: firstHash ?? hash }, result);
        const isBlank = !reply.text.trim();
        if (reply.truncated && (isBlank || !takesCut()))
          return end({ error: { message: `${cutOffAfter(reply.usage)} Ask for less.`, fault: "truncated" } });
        if (!reading)
          return end(
            isBlank ? { error: { message: "The reply was empty.", fault: "empty" } } : { value: reply.text },
          );
        if (!("fault" in reading)) return end({ value: reading.value });
        if (!firstHash) return plan([...messages, ...repairOf(reply.text, reading.fault)], hash);
        // Without a hash, it is not offered to a later query that asks the same.
        const message = `The reply was wrong also after a repair. ${reading.fault}`;
        return { ...end({ error: { message, fault: "mismatch" } }), hash: undefined };
      },
      onError({ fault, message }) {
        if (isOutage(fault)) throw new RunFailure("LLM_FAILED", message);
        return { error: { message, fault } };
      },
    };
  };
  return plan(messages);
}

function outcomeOf({ reply, ...marks }: Answer, result: Pick<CallOutcome, "value" | "error">): CallOutcome {
  const { text, model, reasoning } = reply;
  return { ...marks, ...result, model, reasoning, reply: result.value === text ? undefined : text };
}
