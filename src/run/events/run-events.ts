// Events about a run as a whole: what it has spent, how it is set up, and when it stops and goes on.

import * as v from "valibot";
import type { Failure } from "../../base/errors";
import { isObject } from "../../base/json";
import type { ToolCall } from "../../contracts/model";
import type { Infer } from "./event-fields";
import {
  asGiven,
  callAddress,
  count,
  eventOf,
  failureCode,
  json,
  maybe,
  replyMarks,
  settings,
  shape,
  summary,
  text,
  usage,
  verbatim,
} from "./event-fields";
import { fileRead } from "./file-events";
import { callError } from "./scope-events";

const tokensSpent = eventOf("tokens_spent", {
  usage,
  dollars: maybe(count),
  model: maybe(text),
  /** The code that made the call, and the call's number there. Absent for an agent's turn. */
  scope: maybe(text),
  call: maybe(count),
});
/** Tokens that may be billed with no reply to show for them, or that a Flow used as a model has spent. */
export type TokensSpent = Infer<typeof tokensSpent>;

const historySummarised = eventOf("history_summarised", {
  ...replyMarks.entries,
  agentId: text,
  summary,
  /** The call that asked a model for the summary's notes, unless that has failed. */
  model: maybe(text),
  reply: maybe(text),
  usage: maybe(usage),
});
/** An agent's history has outgrown its model's context. From here on its prompts have this summary. */
export type HistorySummarised = Infer<typeof historySummarised>;

const spareReply = v.object({
  hash: text,
  /** The agent or node that asked. */
  agentId: text,
  reply: v.object({
    text,
    model: text,
    reasoning: maybe(text),
    toolCalls: maybe(v.array(v.custom<unknown>(isObject) as v.GenericSchema<unknown, ToolCall>)),
    verbatim: maybe(verbatim),
    truncated: asGiven<boolean>(),
  }),
  /** Set where it is kept for this one call, which has yet to have it repaired. */
  callId: maybe(text),
  lacks: replyMarks.entries.lacks,
});
/** A reply that has been paid for. The next request with its hash takes it. */
export type SpareReply = Infer<typeof spareReply>;

const flowActed = eventOf("flow_acted", {
  /** The model call that it is part of. */
  owner: callAddress,
  /** The same in the two events of one side effect. */
  key: text,
  name: text,
  args: json,
  end: maybe(v.object({ error: maybe(callError) })),
});
/** A side effect inside a Flow that serves as a model has started or, with `end`, has ended. */
export type FlowActed = Infer<typeof flowActed>;

const runHalted = eventOf("run_halted", {
  failure: shape<Failure>({ code: failureCode, message: text, missingModel: maybe(text) }),
  /** What failed, where that is known: the scope of a node's try, or the `callId` of a call to a Flow. */
  about: maybe(text),
  /** The kind of a model's failure, where that is the cause. */
  fault: maybe(text),
});
/** The run was stopped from outside its agents: by a fault, a limit or a person. */
export type RunHalted = Infer<typeof runHalted>;

export const RUN_EVENTS = [
  tokensSpent,
  historySummarised,
  flowActed,
  fileRead,
  runHalted,
  // Replies from a rolled-back cell, another branch or an earlier run, which need not be bought again.
  eventOf("replies_offered", { replies: v.array(spareReply) }),
  // The intent to call a Flow as a model, where its tools have side effects.
  eventOf("flow_called", { callId: text }),
  // No graph in the run can move until a person does something.
  eventOf("run_waiting", {}),
  // The limits, the tools on offer or what is known of the models have changed.
  eventOf("run_configured", { settings }),
  // A retry. After `OUTCOME_UNKNOWN`, `repeats` names the side effect that may now start again.
  eventOf("run_resumed", { repeats: maybe(text) }),
];
