// A cell's `llm_query`: one model call, and with a schema, one more if its reply needs repair.

import { RunFailure } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import * as is from "../../base/options";
import { faultInSchema } from "../../base/threads/patterns";
import { helperModelOf, type Settings } from "../../contracts/limits";
import { cutOffAfter, type Message } from "../../contracts/model";
import { isOutage } from "../../contracts/model-faults";
import { ModelClient } from "../../model/client";
import { type JsonReading, readJson, repairOf } from "../../nodes/llm/json-mode";
import type { Cell } from "../../run/state/agent";
import { QUERY } from "../../run/views/items";
import type { Call, CallOutcome, ModelPlan } from "../calls/calls";
import type { Host } from "../host";
import type { Answer } from "../models/gateway";
import { modelOf } from "../models/models";

interface Query {
  prompt?: Json;
  system?: string;
  model?: string;
  temperature?: number;
  max_tokens?: number;
  output_schema?: JsonObject;
}

const QUERY_OPTIONS = is.optionsOf({
  system: is.text,
  model: is.text,
  temperature: is.number(),
  max_tokens: is.number(1),
  output_schema: is.object,
});

export async function planQuery(
  host: Host,
  settings: Settings,
  { id: scope, agent }: Cell,
  { id, args }: Call,
): Promise<ModelPlan> {
  const usual = helperModelOf(settings, agent);
  const { prompt, ...options }: Query = Object.fromEntries(
    Object.entries(Object(args)).filter(([, value]) => value !== null),
  );
  const {
    system,
    model = usual,
    temperature,
    max_tokens,
    output_schema: schema,
  } = is.checked(QUERY, QUERY_OPTIONS, options);
  if (typeof prompt !== "string" || !prompt) throw new Error("llm_query takes its prompt as a string.");
  if (model !== usual && !host.models.has(model))
    throw new Error(
      `There is no model ${JSON.stringify(model)}. The models are: ${[...host.models.keys()].join(", ")}.`,
    );
  const schemaFault = schema && (await faultInSchema(schema));
  if (schemaFault) throw new Error(`llm_query has an output_schema that cannot work: ${schemaFault}.`);

  const shape = schema ? `\n\nReply with only JSON that fits this schema:\n${JSON.stringify(schema)}` : "";
  const messages: Message[] = [{ role: "user", content: prompt + shape }];
  if (system !== undefined) messages.unshift({ role: "system", content: system });
  const { effort, maxOutputTokens } = agent.options;
  const maxTokens = max_tokens ? Math.min(max_tokens, maxOutputTokens ?? Infinity) : maxOutputTokens;
  // Text that is cut is of use only to code that has asked for that very length.
  const takesCut = (): boolean => {
    const client = modelOf(host, model);
    return !schema && client instanceof ModelClient && client.ceilingOf({ maxTokens }) === max_tokens;
  };
  const request = { agentId: agent.id, tools: [], temperature, maxTokens, effort, responseSchema: schema };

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
