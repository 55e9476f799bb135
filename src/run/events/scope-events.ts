// What one piece of code, a cell or a node's try, asked for and got from outside. A replay is given the same again.

import * as v from "valibot";
import { parseJson } from "../../base/json";
import type { FileChange } from "../../files/run-files";
import type { Infer } from "./event-fields";
import {
  callAddress,
  count,
  eventOf,
  json,
  mark,
  maybe,
  positive,
  replyMarks,
  text,
  texts,
  usage,
} from "./event-fields";

const { scope } = callAddress.entries;

const made = {
  ...callAddress.entries,
  name: text,
  args: json,
  /** Where a node's code made it, if that is not simply `call`: "2.0" is the first call inside its third. */
  path: maybe(text),
};

const callAsked = eventOf("call_asked", {
  ...made,
  kind: v.picklist(["question", "approval"]),
  /** The answers to pick from. */
  choices: maybe(texts),
});
/** A call waits for a person: for an answer, or for approval. */
export type CallAsked = Infer<typeof callAsked>;

const callAnswered = eventOf("call_answered", {
  ...callAddress.entries,
  answer: json,
  /** It came in an archive, so it is not this person's approval. */
  imported: mark,
});

const callStarted = eventOf("call_started", {
  ...made,
  /** For a node's call: a hash of what it asks for, by which a retry of the node finds its result. */
  key: maybe(text),
  /** For a node's call: a hash of what led to it, by which a retry finds it although it is worded anew. */
  place: maybe(text),
  /** The call takes over the agent or graph that this call of a failed try had started. */
  resumes: maybe(callAddress),
  /** The idempotency key of a tool that is `idempotent`. */
  receipt: maybe(text),
  /** The call starts agents or a graph, whose own events follow. */
  nested: mark,
  /** The call is not repeatable. */
  sideEffect: mark,
});
/** The intent to make a call. For a side effect, it is on disk before the call starts. */
export type CallStarted = Infer<typeof callStarted>;

export const callError = v.object({
  message: text,
  code: maybe(text),
  /** For a model call: the kind of failure. */
  fault: maybe(text),
  /** For a history that was too long: the size to compact it to, in tokens. */
  room: maybe(positive),
});

const fileChange: v.GenericSchema<FileChange> = v.variant("op", [
  v.object({ op: v.picklist(["write", "append"]), path: text, text }),
  v.object({ op: v.literal("replace"), path: text, text, old: text }),
  v.object({ op: v.literal("delete"), path: text }),
]);

const callEnded = eventOf("call_ended", {
  ...callAddress.entries,
  ...replyMarks.entries,
  value: maybe(json),
  error: maybe(callError),
  /** For a model call: its tokens, and the model that answered. */
  usage: maybe(usage),
  model: maybe(text),
  /** For a query: the text of the reply where `value` is not that, and what the model thought first. */
  reply: maybe(text),
  reasoning: maybe(text),
  /** What a tool did to the workspace. */
  changes: maybe(v.array(fileChange)),
  /** The parts of a tool's result that are not JSON, and were replaced by text. */
  refused: maybe(texts),
});
/** A call's result. Code is handed its results in the order of these events, live and in every replay. */
export type CallEnded = Infer<typeof callEnded>;

export const SCOPE_EVENTS = [
  callAsked,
  callAnswered,
  callStarted,
  callEnded,
  // The times that a cell read, each with how often in a row.
  eventOf("clock_read", { scope, readings: v.array(v.tuple([v.number(), count])) }),
  // What the browser told a cell about locales and URLs, so that a replay in another browser is told the same.
  eventOf("browser_read", {
    scope,
    answers: v.pipe(
      text,
      v.check((list) => Array.isArray(parseJson(list)), "Expected a JSON list"),
    ),
  }),
  // A cell has made queries side by side. `count` is of all that it has made, started or not.
  eventOf("queries_made", { scope, count }),
  // The code can go no further until a person answers, or an agent or graph that it started ends.
  eventOf("scope_parked", { scope }),
  // A node has taken one action from the run's budget.
  eventOf("action_charged", { scope }),
];
export type ScopeEvent = Infer<(typeof SCOPE_EVENTS)[number]>;

const TYPES = new Set<string>(SCOPE_EVENTS.map(({ entries }) => entries.type.literal));

export const isScopeEvent = (event: { type: string }): event is ScopeEvent => TYPES.has(event.type);
