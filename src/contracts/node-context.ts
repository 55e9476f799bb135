// What a node's code can read and do while it fires.

import type { Json, JsonObject } from "../base/json";
import type { AgentOptions, DEFAULT_LIMITS, Limits } from "./limits";
import type { Message, ModelReply, ModelRequest, Schema, Summary, ToolDescription, Usage } from "./model";

/** One call of a model by a node. */
export interface ModelCall
  extends Partial<
    Pick<
      ModelRequest,
      "tools" | "temperature" | "maxTokens" | "stop" | "effort" | "responseSchema" | "agentId"
    >
  > {
  messages: readonly Message[];
  /** A name in the Flow's `models`. */
  model?: string;
  /** For the whole call, its waits for passing trouble included. */
  timeoutMs?: number;
  /** Like `maxTokens`, but it is lowered to what the budget has left, and dropped for a model that refuses it. */
  tokenCap?: number;
}

/** A named list of messages that lasts from firing to firing. */
export interface Transcript {
  /** All of them, also those that a summary covers. */
  readonly messages: readonly Message[];
  readonly summary?: Summary;
  add(...messages: Message[]): void;
  /** Has prompts show this in place of the older messages. `LlmRunner` does so when they outgrow the model's context. */
  summarise(summary: Summary): void;
}

/** How a node starts an agent. */
export interface AgentCall extends AgentOptions {
  inputs?: Record<string, unknown>;
  model?: string;
  outputSchema?: Schema;
}

/** Named states that the nodes with a grant for them share. */
export interface Container {
  read(state: string): Json | undefined;
  /** Sets, appends or adds, as the state's type says. It lands with the node's outputs. */
  write(state: string, value: unknown): void;
}

/** How `context.record` treats its work. */
export interface RecordOptions {
  /** Shown in the journal, and compared in a replay. */
  args?: unknown;
  /** The work is safe to do twice. */
  repeatable?: boolean;
}

/** A tool call in the trail of a routed flow. */
export interface ToolCallNote {
  name: string;
  ok: boolean;
  ms: number;
}

/** What `run.hops` and `run.record` tell of one hop. */
export interface HopReport {
  toolCalls?: ToolCallNote[];
  /** The URN of the record that it wrote its result to. */
  wrote?: string;
}

/** One firing's view of its run. What its async methods give is recorded, and is not asked for again in a replay. */
export interface NodeContext<Config = JsonObject> {
  readonly runId: string;
  readonly nodeId: string;
  readonly label: string;
  readonly config: Config;
  /** The input handles that have a wire, whether or not a value came. */
  readonly wired: readonly string[];
  /** The count of the innermost loop around the node, from 0. */
  readonly step: number;
  /** Aborts when the run stops. */
  readonly signal: AbortSignal;
  /** The run's limits, with their defaults. */
  readonly limits: Readonly<Limits & Record<keyof typeof DEFAULT_LIMITS, number>>;
  /** In a conversation: the user's message, or one that `go` forwarded, if no node has answered it. */
  readonly message?: Message;
  /** What conditions read as `message.data`: the run's inputs, under the fields that earlier nodes have extracted. */
  readonly data: JsonObject;
  /** The texts of the nodes that this node's reference edges lead to. */
  readonly references: readonly { name: string; content: string }[];
  /** The Flow's tools. */
  readonly tools: readonly ToolDescription[];
  /** The node's own JSON, to change in place. It lasts from firing to firing. */
  state: JsonObject;

  /** Makes one model call. It rejects if the reply is cut off. */
  model(call: ModelCall): Promise<ModelReply & { usage: Usage }>;
  /** Calls the Flow's tool of this name, or a `Tool` of the node's own. */
  tool(tool: string | object, args?: unknown): Promise<Json | undefined>;
  /**
   * Any other work whose result must not be lost. Unless it is `repeatable`, it starts at most once.
   * Recorded calls inside it go through `inner`.
   */
  record<Value>(
    name: string,
    work: (inner: NodeContext<Config>) => Value | Promise<Value>,
    options?: RecordOptions,
  ): Promise<Value>;
  /** Waits for a person's answer. */
  ask(question: string, choices?: readonly string[]): Promise<Json>;
  /** Runs a code agent inside this run. */
  agent(query: string, options?: AgentCall): Promise<Json>;
  /** Runs a graph inside this run. */
  graph(graph: object, inputs?: Record<string, unknown>): Promise<Json>;
  /**
   * Runs a graph on each set of inputs, side by side. One whose prompt the model will not take gives an `error`,
   * and is listed among the run's failed items. Any other failure rejects.
   */
  map(
    graph: object,
    items: readonly Record<string, unknown>[],
  ): Promise<({ result: Json } | { error: string })[]>;
  /** Runs code in a new sandbox, as the body of an async function of these arguments. It has the Flow's tools, and the builtins. */
  evaluate(code: string, args: Record<string, unknown>): Promise<Json>;
  /**
   * Picks the node's routing edge now, which otherwise happens once it has returned, and tells whether one fired.
   * `extracted` is added to `data`, for the conditions and for later nodes.
   */
  route(outputs: JsonObject, extracted?: JsonObject): Promise<boolean>;

  /** For a node that `takesFiles`: a value with each file in it as other nodes get it. Past 64 MB it rejects. */
  open(value: Json): Promise<Json>;
  /** For a node that `takesFiles`: the files of a folder or the sheets of a workbook, by path. For any other value, nothing. */
  filesIn(value: Json): Record<string, Json> | undefined;

  /** The graph's container of this id, if the node has a grant for it. */
  container(id: string): Container;
  /** A state's value, or null if it has none yet. Gives nothing if there is no such state, or no grant for it. */
  peek(container: string, state: string): Json | undefined;
  /** Sends a signal, such as `episode_reset`, to the graph's containers. */
  emit(signal: string): void;
  /** The messages of a transcript so far, and a way to add to it. A firing may add to one. */
  transcript(name: string): Transcript;
  /** Takes one of `limits.actions`, or fails the run with a message that names `purpose`. A replay does not pay again. */
  charge(purpose: string): void;
  /** Makes this firing a hop of a routed flow, which costs an action if it follows another. Fill in the report that it gives. */
  beginHop(): HopReport;
  /** Adds a line to the firing's entry in `run.log`. */
  log(line: string): void;
  /** Says that its outputs lack something. The run goes on, and lists it among its `failedItems`. */
  incomplete(reason: string): void;
  /** Ends the node, and with it the loop around it, or the graph if there is none. */
  stop(): never;
}
