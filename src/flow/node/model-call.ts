import { RunFailure } from "../../base/errors";
import * as is from "../../base/options";
import { toJson } from "../../base/packing/packing";
import type { ModelReply, Usage } from "../../contracts/model";
import { cutOffAfter, DEFAULT_MODEL, EFFORTS } from "../../contracts/model";
import { isOutage } from "../../contracts/model-faults";
import type { Firing } from "../../graph/execute/firing";
import type { LoopCall } from "../../nodes/llm/loop-context";
import type { NodeEffects } from "../../run/events/graph-events";
import type { SummaryNote } from "../../run/views/failed-turn";
import type { CodeCall, ModelPlan } from "../calls/call-plan";
import type { CallSite } from "./calls/call-site";

const MODEL_CALL = is.optionsOf({
  messages: is.listOf(is.object),
  model: is.text,
  tools: is.listOf(is.object),
  temperature: is.number(),
  maxTokens: is.number(1),
  stop: is.listOf(is.text),
  responseSchema: is.object,
  agentId: is.text,
  timeoutMs: is.number(0),
  tokenCap: is.number(1),
  effort: is.oneOf(EFFORTS),

  compacts: is.text,
  isAside: is.flag,
});

/** A node's call of a model. The model loop has hooks for a reply that is cut off and for an outage, so it is told of them. */
export async function callModel(
  site: CallSite,
  firing: Firing,
  given: LoopCall,
  caller: "loop" | "node",
  pending?: NodeEffects["transcript"],
): Promise<ModelReply & { usage: Usage }> {
  const { walk, node, count, attempts } = firing;
  const {
    model,
    messages,
    agentId = node.id,
    tokenCap,
    timeoutMs,
    compacts,
    isAside,
    ...options
  } = is.checked("context.model", MODEL_CALL, given);
  const tools =
    options.tools?.map(({ name, description, parameters }) => ({ name, description, parameters })) ?? [];
  const request = { ...options, agentId, tools };
  const abridged = walk.state.abridge(messages);
  const newSummary = noteOfSummary(abridged, pending);
  const args = {
    ...request,
    model: model || DEFAULT_MODEL,
    messages: abridged,
    ...(newSummary && { newSummary }),
  };
  const scope = attempts.at(-1) as string;
  const plan = ({ id, place }: CodeCall): ModelPlan => ({
    kind: "model",
    question: {
      model: args.model,
      request: { ...request, messages: [...messages] },
      owner: { scope, call: id },
      callId: [walk.id, node.id, count, place].join("/"),
      timeoutMs,
      tokenCap,
      compacts,
      isAside,
    },
    onAnswer({ reply, ...marks }) {
      const answered = { ...marks, model: reply.model };
      if (caller === "loop" || !reply.truncated)
        return { ...answered, value: toJson({ ...reply, reused: marks.reused }) };
      const error = { code: "LLM_FAILED", fault: "truncated", message: cutOffAfter(reply.usage) };
      return { ...answered, error, reply: reply.text };
    },
    onError({ fault, message, room }) {
      if (caller === "loop" || !isOutage(fault))
        return { error: { code: "LLM_FAILED", message, fault, room } };
      throw new RunFailure("LLM_FAILED", `Node "${node.id}" failed: ${message}`);
    },
  });
  return (await site.call("model", args, plan)).value as unknown as ModelReply & { usage: Usage };
}

/** A summary lands only if its firing ends well. So a request that has one says where, and a failed turn takes it from there. */
function noteOfSummary(messages: unknown[], pending: NodeEffects["transcript"]): SummaryNote | undefined {
  if (!pending?.summary) return undefined;
  const { message, ...rest } = pending.summary;
  const index = messages.indexOf(message);
  return index < 0 ? undefined : { name: pending.name, index, ...rest };
}
