// What the events' schemas are made of. Each event is written once, as a schema: its TypeScript type, its guard and
// the check of an imported archive all follow from that.
import * as v from "valibot";
import type { FailureCode } from "../../base/errors";
import { isObject, type Json, type JsonObject } from "../../base/json";
import type { AgentOptions, Limits, ModelInfo, Settings } from "../../contracts/limits";
import {
  EFFORTS,
  type Message,
  type Summary,
  type ToolCall,
  type Usage,
  type Verbatim,
} from "../../contracts/model";

export type Infer<Of extends v.GenericSchema> = v.InferOutput<Of>;
type Schema<Value> = v.GenericSchema<unknown, Value>;

export const maybe = v.optional;
export const text = v.string();
export const texts = v.array(text);
export const count = v.pipe(v.number(), v.minValue(0));
export const positive = v.pipe(v.number(), v.minValue(1));
/** A field that is either true or absent. */
export const mark = maybe(v.literal(true));
// The input types are left unknown, since valibot cannot map a type that recurses as JSON does.
export const json: Schema<Json> = v.custom<Json>((value) => value !== undefined, "Expected a value");
export const object: Schema<JsonObject> = v.custom<JsonObject>(isObject, "Expected an object");
/** Any text passes, so that a run which a later version has failed with a new code still opens. */
export const failureCode = text as v.GenericSchema<FailureCode>;

/** The schema of a type that the contracts declare. The compiler sees to it that no field is left out. */
export function shape<Type>(fields: { [Name in keyof Type]-?: Schema<Type[Name]> }): Schema<Type> {
  return v.object(fields as v.ObjectEntries) as Schema<Type>;
}

const stamp = {
  /** Unique in its run. */
  id: text,
  /** When it was appended, in milliseconds since 1970. */
  at: v.number(),
  /** The time that the run had been driven by then, in milliseconds. */
  elapsed: count,
  /** The agent that it belongs to, if any. */
  agentId: maybe(text),
  /** It was put there by a person or a controller, not by the engine. */
  injected: maybe(v.boolean()),
};

type Stamped<Type extends string, Fields> = { type: v.LiteralSchema<Type, undefined> } & Omit<
  typeof stamp,
  keyof Fields
> &
  Fields;

/** The schema of one type of event, with the fields that the journal stamps on every event. */
export function eventOf<Type extends string, Fields extends v.ObjectEntries>(type: Type, fields: Fields) {
  return v.object({ type: v.literal(type), ...stamp, ...fields } as Stamped<Type, Fields>);
}

export const usage = shape<Usage>({ inputTokens: count, outputTokens: count });

/** A part that a model function or a tool has made. Earlier versions stored such parts unchecked, so none is refused. */
export const asGiven = <Type>() => maybe(v.unknown() as Schema<Type>);

export const verbatim = shape<Verbatim>({
  model: maybe(text),
  parts: v.array(
    v.object({
      type: v.picklist(["reasoning", "commentary", "text", "tool-call"]),
      text: maybe(text),
      providerData: maybe(object),
    }),
  ),
  providerData: maybe(object),
});

export const message = shape<Message>({
  role: v.picklist(["system", "user", "assistant", "tool"]),
  content: text,
  attachments: asGiven<string[]>(),
  toolCalls: asGiven<ToolCall[]>(),
  verbatim: maybe(verbatim),
  toolCall: asGiven<Message["toolCall"]>(),
});

export const summary = shape<Summary>({ covers: count, message, notes: maybe(text) });

export const agentOptions = shape<AgentOptions>({
  instructions: maybe(text),
  cheapModel: maybe(text),
  effort: maybe(v.picklist(EFFORTS)),
  maxOutputTokens: maybe(positive),
  maxIters: maybe(positive),
  maxDepth: maybe(count),
  maxConcurrency: maybe(positive),
});

const modelInfo = shape<ModelInfo>({
  contextTokens: maybe(count),
  price: maybe(v.object({ input: count, output: count, cachedInput: maybe(count) })),
  description: maybe(text),
  learnt: maybe(v.object({ model: text, tokens: maybe(positive), room: maybe(positive) })),
});

export const settings = shape<Settings>({
  maxDepth: count,
  maxIters: count,
  childMaxIters: count,
  cellTimeoutMs: count,
  cellMemoryMb: count,
  maxOutputLength: maybe(count),
  instructions: maybe(text),
  cheapModel: maybe(text),
  limits: v.record(text, count) as v.GenericSchema<Limits>,
  ceilings: maybe(v.record(text, count)),
  models: maybe(v.record(text, modelInfo)),
  tools: texts,
  defaultTools: maybe(texts),
  seed: text,
  asSelf: mark,
  recordedBy: maybe(text),
});

export const callAddress = v.object({
  /** The code that made the call: the `id` of a cell's `exec_action`, or of a node's `node_started`. */
  scope: text,
  /** Counts from 0 in each scope. */
  call: count,
});
/** Names one call of a run. */
export type CallAddress = Infer<typeof callAddress>;

/** What the first event of an agent or a graph says about how it came to run. */
export const startFields = {
  /** The call that started it, unless the run is about it. */
  owner: maybe(callAddress),
  /** On a run's first event: its limits and options. */
  settings: maybe(settings),
  /** On a run's first event: its workspace, by path. */
  files: maybe(
    // Valibot's `record` would skip a file named `constructor`.
    v.custom<Record<string, string>>(
      (value) => isObject(value) && Object.values(value).every((content) => typeof content === "string"),
      "Expected texts by path",
    ),
  ),
};

const failedItem = v.object({
  kind: v.picklist(["query", "agent", "item", "node"]),
  /** The agent or node that asked for it. */
  ownerId: text,
  /** Its place among its cell's queries, sub-agents or graphs, or its map's items, from 0. For a node, its loop's step. */
  index: count,
  message: text,
});
/** A piece of work that failed by itself, while the run went on without it. */
export type FailedItem = Infer<typeof failedItem>;

export const replyMarks = v.object({
  /** The failed items of a Flow that served as the model. */
  lacks: maybe(v.array(failedItem)),
  /** A hash of the request: its endpoint, model, messages, tools and options. */
  hash: maybe(text),
  /** What it cost. Absent if the model's price is not known. */
  dollars: maybe(count),
  /** It was paid for earlier, and cost nothing now. */
  reused: mark,
  /** A key in it was replaced by `[redacted]`. */
  redacted: mark,
});
/** What is noted beside a model's reply, in whichever event holds it. */
export type ReplyMarks = Infer<typeof replyMarks>;
