// What happens in a walk, which is one execution of a graph: the run's own, or one that a node or a cell started.

import * as v from "valibot";
import type { Handover, Patch } from "../../contracts/conversation";
import type { HopReport } from "../../contracts/node-context";
import type { Infer } from "./event-fields";
import {
  count,
  eventOf,
  failureCode,
  json,
  mark,
  maybe,
  message,
  object,
  shape,
  startFields,
  summary,
  text,
  texts,
} from "./event-fields";

import { inputFiles } from "./file-events";

/** The id of the walk of the run's own graph. */
export const ROOT_WALK = "";

const ofWalk = {
  /** The walk that it belongs to. Absent for the run's own graph. */
  walk: maybe(text),
};

const ofNode = {
  ...ofWalk,
  /** Inside a composite, the id has the composite's before it: `outer__inner`. */
  nodeId: text,
  /** The count of the innermost loop around the node, from 0. */
  step: maybe(count),
};

const graphStarted = eventOf("graph_started", {
  ...ofWalk,
  ...startFields,
  graph: object,
  inputs: object,
  inputFiles,
  /** It is one item of a `map`. A prompt that the model will not take fails this walk alone. */
  isItem: mark,
});
/** A walk begins. */
export type GraphStarted = Infer<typeof graphStarted>;

const graphEnded = eventOf("graph_ended", {
  ...ofWalk,
  result: maybe(json),
  /** The last words of a conversation. */
  reply: maybe(text),
  error: maybe(text),
  /** The error is an item's own, and the other items go on. */
  itemFailed: mark,
});
/** A walk has ended, with a result or an error. */
export type GraphEnded = Infer<typeof graphEnded>;

const userMessage = eventOf("user_message", {
  ...ofWalk,
  content: text,
  /** Images and files, as data URLs. */
  attachments: maybe(texts),
  /** After a turn that failed: its message and the tool calls that it had made, for the history. */
  carried: maybe(v.array(message)),
  /** The summary that the failed turn had made of the transcript of this name. */
  summarised: maybe(v.object({ name: text, summary })),
});
/** Begins a turn of the run's conversation. What a failed turn had yet to publish is dropped. */
export type UserMessage = Infer<typeof userMessage>;

const turnEnded = eventOf("turn_ended", { ...ofWalk, reply: maybe(text) });
/** All has settled, and the conversation waits for the user. */
export type TurnEnded = Infer<typeof turnEnded>;

const nodeStarted = eventOf("node_started", {
  ...ofNode,
  /** The node is not repeatable, so this event is on disk before its code starts. */
  sideEffect: mark,
  /** The node owns the run's conversation, so a turn is under way even if no message began it. */
  converses: mark,
});
/** A try at a node's firing begins. Its `id` is the `scope` of the calls that the node makes. */
export type NodeStarted = Infer<typeof nodeStarted>;

const nodeRestarted = eventOf("node_restarted", { ...ofNode, scope: text });
/** The intent to run a node that is not repeatable once more, after a retry. */
export type NodeRestarted = Infer<typeof nodeRestarted>;

const stateChange = v.union([
  v.object({ container: text, state: text, value: json }),
  v.object({ signal: text }),
]);
/** A write to a container's state, or a signal to all containers. */
export type StateChange = Infer<typeof stateChange>;

const tried = v.object({
  edge: text,
  name: text,
  target: text,
  /** What its condition read, by path. Absent if it has none. */
  saw: maybe(object),
});
/** A routing edge that was tried. */
export type Tried = Infer<typeof tried>;

export const routing = v.object({
  /** The edge that it took, which is the last one tried. */
  route: maybe(text),
  tried: maybe(v.array(tried)),
});
/** Where a firing's token went, and why. */
export type Routing = Infer<typeof routing>;

const nodeEffects = v.object({
  outputs: maybe(object),
  /** The node's private state, where it has changed. */
  state: maybe(object),
  /** Changes to other nodes' states, and to the graph's context. */
  patches: maybe(v.array(shape<Patch>({ channel: maybe(text), patch: object }))),
  /** Fields that it extracted, for `message.data`. */
  data: maybe(object),
  /** With `data`: the firing's logical clock and its node's place, which order it among others whatever their timing. */
  rank: maybe(v.tuple([count, count])),
  /** What a node that owns the conversation did with it. */
  handover: maybe(
    shape<Handover>({
      reply: maybe(text),
      next: maybe(text),
      go: maybe(texts),
      message: maybe(message),
      finish: mark,
    }),
  ),
  /** The firing was a hop of a routed flow. */
  hop: maybe(
    shape<HopReport>({
      toolCalls: maybe(v.array(v.object({ name: text, ok: v.boolean(), ms: count }))),
      wrote: maybe(text),
    }),
  ),
  writes: maybe(v.array(stateChange)),
  /** Messages to add to the transcript of this name, and a new summary of its older ones. */
  transcript: maybe(v.object({ name: text, messages: v.array(message), summary: maybe(summary) })),
  logs: maybe(texts),
  /** Why its outputs may be less than they seem. */
  incomplete: maybe(texts),
  /** The node called `context.stop()`. */
  stop: mark,
});
/** All that a firing changes. It lands at once, and only if the firing succeeds. */
export type NodeEffects = Infer<typeof nodeEffects>;

const nodeEnded = eventOf("node_ended", {
  ...ofNode,
  ...nodeEffects.entries,
  ...routing.entries,
  scope: text,
  sideEffect: mark,
  /** A token along a routing edge fired it. */
  byToken: mark,
});
/** A firing has succeeded. */
export type NodeEnded = Infer<typeof nodeEnded>;

const nodeFailed = eventOf("node_failed", {
  ...ofNode,
  scope: text,
  error: text,
  code: maybe(failureCode),
  /** The calls that a retry makes again. The results of the others stand. */
  redo: maybe(v.array(count)),
  /** Set where the node's code had finished and its routing failed, so that a retry only routes. */
  effects: maybe(nodeEffects),
});
/** A try at a firing has failed. */
export type NodeFailed = Infer<typeof nodeFailed>;

const nodeSkipped = eventOf("node_skipped", { ...ofNode, reason: text });
/** A node does not fire, since what it needs did not arrive. */
export type NodeSkipped = Infer<typeof nodeSkipped>;

const iterationStarted = eventOf("iteration_started", { ...ofNode, ...routing.entries });
/** The firing of an `iterIn`. */
export type IterationStarted = Infer<typeof iterationStarted>;

const iterationEnded = eventOf("iteration_ended", {
  ...ofNode,
  ...routing.entries,
  /** Set on a loop's last iteration: by its `stop` input, its budget, or a node's `context.stop()`. */
  endedBy: maybe(v.picklist(["stop", "budget", "node"])),
  incomplete: nodeEffects.entries.incomplete,
});
/** The firing of an `iterOut`. */
export type IterationEnded = Infer<typeof iterationEnded>;

export const GRAPH_EVENTS = [
  graphStarted,
  graphEnded,
  userMessage,
  turnEnded,
  nodeStarted,
  nodeRestarted,
  nodeEnded,
  nodeFailed,
  nodeSkipped,
  iterationStarted,
  iterationEnded,
];
/** An event of a walk. */
export type GraphEvent = Infer<(typeof GRAPH_EVENTS)[number]>;
