import * as v from "valibot";
import { isObject } from "../../base/json";
import { EFFORTS } from "../../contracts/model";
import type { RunEvent } from "../../run/events/events";

const text = v.string();
const count = v.pipe(v.number(), v.minValue(0));
const names = v.array(text);
const json = v.nonOptional(v.unknown());
const object = v.custom(isObject, "Expected an object");
const flag = v.optional(v.boolean());
const usage = { inputTokens: count, outputTokens: count };

const maybeCount = v.optional(count);
const positive = v.optional(v.pipe(v.number(), v.minValue(1)));

const modelInfo = v.object({
  contextTokens: maybeCount,
  price: v.optional(v.object({ input: count, output: count })),
  description: v.optional(text),
  learnt: v.optional(v.object({ model: text, tokens: positive, room: positive })),
});
const agentOptions = v.object({
  instructions: v.optional(text),
  cheapModel: v.optional(text),
  effort: v.optional(v.picklist(EFFORTS)),
  maxOutputTokens: positive,
  maxIters: positive,
  maxDepth: maybeCount,
  maxConcurrency: positive,
});

const settings = v.object({
  maxDepth: count,
  maxIters: count,
  childMaxIters: count,
  cellTimeoutMs: count,
  cellMemoryMb: count,
  maxOutputLength: v.optional(count),
  instructions: v.optional(text),
  cheapModel: v.optional(text),
  ceilings: v.optional(v.record(text, count)),
  models: v.optional(v.record(text, modelInfo)),
  limits: v.record(text, count),
  tools: names,
  seed: text,
  recordedBy: v.optional(text),
});

const step = { agentId: text, seq: count };
const report = { ...step, output: text, resumedFrom: names };
const ending = v.optional(v.picklist(["returned", "threw", "done", "abandoned", "discarded"]));
const cellEnd = { ...report, content: text, ending };
const ofCall = { scope: text, call: count };
const change = v.object({
  op: v.picklist(["write", "append", "replace"]),
  path: text,
  text,
  old: v.optional(text),
});

/** Valibot's `record` would skip a file named `constructor`. */
const files = v.custom(
  (value) => isObject(value) && Object.values(value).every((content) => typeof content === "string"),
  "Expected texts by path",
);
const walk = v.optional(text);
const ofNode = { walk, nodeId: text, step: v.optional(count) };
const owner = v.optional(v.object(ofCall));
const start = { owner, settings: v.optional(settings), files: v.optional(files) };
const tried = v.object({ edge: text, name: text, target: text, saw: v.optional(object) });
const routing = { route: v.optional(text), tried: v.optional(v.array(tried)) };
const toolCalls = v.optional(v.array(v.object({ name: text, ok: v.boolean(), ms: count })));
const verbatim = v.optional(v.object({ parts: v.array(v.object({ type: text, text: v.optional(text) })) }));
const message = v.object({
  role: v.picklist(["system", "user", "assistant", "tool"]),
  content: text,
  verbatim,
});
const summary = v.object({ covers: count, message, notes: v.optional(text) });
const toolCall = v.object({ name: text, id: v.optional(text) });
const lacks = v.optional(
  v.array(
    v.object({
      kind: v.picklist(["query", "agent", "item", "node"]),
      ownerId: text,
      index: count,
      message: text,
    }),
  ),
);
const marks = {
  lacks,
  dollars: maybeCount,
  reasoning: v.optional(text),
  hash: v.optional(text),
  reused: flag,
  redacted: flag,
};
const spareReply = v.object({
  lacks,
  hash: text,
  agentId: text,
  reply: v.object({
    text,
    model: text,
    reasoning: v.optional(text),
    verbatim,
    toolCalls: v.optional(v.array(toolCall)),
  }),
});
const effects = {
  hop: v.optional(v.object({ toolCalls, wrote: v.optional(text) })),
  outputs: v.optional(object),
  state: v.optional(object),
  writes: v.optional(
    v.array(v.union([v.object({ container: text, state: text, value: json }), v.object({ signal: text })])),
  ),
  transcript: v.optional(v.object({ name: text, messages: v.array(message), summary: v.optional(summary) })),
  logs: v.optional(names),
  incomplete: v.optional(names),
  patches: v.optional(v.array(v.object({ channel: v.optional(text), patch: object }))),
  data: v.optional(object),
  rank: v.optional(v.tuple([count, count])),
  handover: v.optional(
    v.object({
      reply: v.optional(text),
      next: v.optional(text),
      go: v.optional(names),
      message: v.optional(message),
    }),
  ),
};

const FIELDS: Record<RunEvent["type"], v.ObjectEntries> = {
  user_query: {
    ...step,
    content: text,
    inputs: v.optional(object),
    attachments: v.optional(names),
    model: v.optional(text),
    outputSchema: v.optional(object),
    options: v.optional(agentOptions),
    parentId: v.optional(text),
    call: v.optional(count),
    ...start,
  },
  llm_action: { ...step, model: text, notice: v.optional(text) },
  llm_output: {
    ...step,
    ...usage,
    ...marks,
    reply: text,
    code: text,
    model: text,
    codeEnd: v.optional(count),
  },
  exec_action: { ...step, code: text },
  resume_action: { ...step, code: text, resumedFrom: names },
  exec_output: cellEnd,
  supervising_output: { ...report, waitingOn: names },
  error_output: { ...cellEnd, error: text, fatal: flag },
  done_output: { ...cellEnd, result: json },
  call_asked: {
    ...ofCall,
    kind: v.picklist(["question", "approval"]),
    choices: v.optional(names),
    name: text,
    args: json,
  },
  call_answered: { ...ofCall, answer: json },
  call_started: {
    ...ofCall,
    name: text,
    args: json,
    key: v.optional(text),
    place: v.optional(text),
    resumes: owner,
  },
  call_ended: {
    ...ofCall,
    ...marks,
    model: v.optional(text),
    reply: v.optional(text),
    refused: v.optional(names),
    error: v.optional(v.object({ message: text, code: v.optional(text), room: positive })),
    usage: v.optional(v.object(usage)),
    changes: v.optional(v.array(change)),
  },
  clock_read: { scope: text, readings: v.array(v.tuple([v.number(), count])) },
  browser_read: { scope: text, answers: v.pipe(text, v.parseJson(), v.instance(Array)) },
  queries_made: { scope: text, count },
  tokens_spent: { usage: v.object(usage), dollars: maybeCount, model: v.optional(text) },
  history_summarised: {
    ...marks,
    agentId: text,
    summary,
    model: v.optional(text),
    reply: v.optional(text),
    usage: v.optional(v.object(usage)),
  },
  replies_offered: { replies: v.array(spareReply) },
  flow_called: { callId: text },
  flow_acted: {
    owner: v.object({ scope: text, call: count }),
    key: text,
    name: text,
    args: json,
    end: v.optional(v.object({ error: v.optional(v.object({ message: text })) })),
  },
  scope_parked: { scope: text },
  action_charged: { scope: text },
  graph_started: { walk, graph: object, inputs: object, ...start },
  graph_ended: { walk, reply: v.optional(text), error: v.optional(text) },
  user_message: { content: text, attachments: v.optional(names), carried: v.optional(v.array(message)) },
  turn_ended: { reply: v.optional(text) },
  node_started: { ...ofNode, converses: flag },
  node_restarted: { ...ofNode, scope: text },
  node_ended: {
    ...ofNode,
    scope: text,
    ...routing,
    ...effects,
  },
  node_failed: {
    ...ofNode,
    scope: text,
    error: text,
    code: v.optional(text),
    redo: v.optional(v.array(count)),
    effects: v.optional(v.object(effects)),
  },
  node_skipped: { ...ofNode, reason: text },
  iteration_started: { ...ofNode, ...routing },
  iteration_ended: {
    ...ofNode,
    ...routing,
    endedBy: v.optional(v.picklist(["stop", "budget", "node"])),
    incomplete: effects.incomplete,
  },
  run_waiting: {},
  run_configured: { settings },
  run_halted: {
    failure: v.object({ code: text, message: text, missingModel: v.optional(text) }),
    about: v.optional(text),
    fault: v.optional(text),
  },
  run_resumed: { repeats: v.optional(text) },
};

const stamp = { id: text, at: v.number(), elapsed: count, agentId: v.optional(text), injected: flag };
/** Readers look for these on an event of any type. */
const sought = { ...start, ...routing, walk, scope: v.optional(text), nodeId: v.optional(text) };
const Event = v.variant(
  "type",
  Object.entries(FIELDS).map(([type, fields]) =>
    v.object({ type: v.literal(type), ...stamp, ...sought, ...fields }),
  ),
);

/** Throws an error that names the first field at fault. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const { issues, output } = v.safeParse(schema, value, { abortEarly: true });
  if (!issues) return output;
  const path = v.getDotPath(issues[0]);
  throw new Error(`${path ? `"${path}" is wrong. ` : ""}${issues[0].message.slice(0, 200)}.`);
}

/** Makes sure that events from outside have the shapes, and the numbering, that the engine relies on. */
export function checkEvents(events: unknown[]): RunEvent[] {
  const lengths = new Map<string, number>();
  let elapsed = 0;
  for (const [place, unchecked] of events.entries()) {
    const fault = (what: string): Error => new Error(`Event ${place}: ${what}`);
    try {
      parse(Event, unchecked);
    } catch (error) {
      throw fault((error as Error).message);
    }
    const event = unchecked as RunEvent;
    if (event.id !== `e${place}`) throw fault("it is out of place.");
    // A clock that ran backwards would add to every time limit.
    event.elapsed = elapsed = Math.max(elapsed, event.elapsed);
    if (!("seq" in event)) continue;
    if (event.seq !== (lengths.get(event.agentId) ?? 0))
      throw fault(`it is out of order for "${event.agentId}".`);
    lengths.set(event.agentId, event.seq + 1);
  }
  const [first] = events as RunEvent[];
  if (!first || !("settings" in first)) throw new Error("It does not begin with the start of a run.");
  // Whoever started the run in another store has no say over the private memories of this one.
  for (const event of events as RunEvent[]) if ("settings" in event) delete event.settings?.asSelf;
  // Nor over its tools.
  for (const event of events as RunEvent[])
    if (event.type === "call_answered" && event.answer === true) event.imported = true;
  return events as RunEvent[];
}
