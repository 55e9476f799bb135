import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Json, JsonObject } from "../base/json";
import type { Scene } from "./conversation";
import type { Hop } from "./hop";
import type { AgentOptions } from "./limits";
import type { Compacts, Message, ModelReply, ModelRequest, Summary, ToolDescription, Usage } from "./model";
import type { AnyTool, Schema } from "./tool";

export interface Port {
  name: string;
  /** `TEXT`, `BOOL`, `NUMBER`, `IMAGE` or `LIST[…]` of one. Any other name, like `ANY`, fits everything. */
  wire_type?: string | null;
  /** The node is skipped without this input. */
  required?: boolean | null;
}

type PortList = readonly (string | Port)[];

/** What a host has to offer, for checking a node's config against. Absent where that is not known. */
export interface Offer {
  models?: readonly string[];
  tools?: readonly string[];
}

export interface NodeType<Config = JsonObject> {
  type: string;
  /** Without a list, the node takes or gives any handle. */
  inputs?: PortList | ((config: Config) => PortList | undefined);
  outputs?: PortList | ((config: Config) => PortList | undefined);
  /** Safe to run twice, apart from its recorded calls. Without it, a firing that a crash cut off waits for a retry. */
  repeatable?: boolean;
  /** Checks a node's config when its graph loads, and gives `context.config`. It must not be async. */
  configSchema?: StandardSchemaV1<unknown, Config>;
  /** Names any further fault in a node's config. */
  check?(config: Config, offer: Offer): string | undefined;
  /** Its `text` output is a model's, and it waits for a token where the graph names an `entry`. */
  isModel?: boolean;
  /** @internal It can own a conversation. */
  converses?: boolean;
  /** @internal The fields of `message.data` that it writes, and those that it reads. */
  extracts?(config: Config): string[];
  /** @internal */
  reads?(config: Config): string[];
  /** Gives the outputs by handle. One that is left out does not travel. The inputs are frozen. */
  run(inputs: JsonObject, context: NodeContext<Config>): unknown;
}

/** A node type whatever its config and inputs, as lists of them hold it. */
export interface AnyNodeType extends Pick<NodeType, "type" | "repeatable" | "isModel"> {
  inputs?: PortList | CallableFunction;
  outputs?: PortList | CallableFunction;
  configSchema?: StandardSchemaV1;
  check?: CallableFunction;
  run: CallableFunction;
}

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
  timeoutMs?: number;
  /** @internal A ceiling on the reply's tokens, which is lowered to what the budget has left. */
  tokenCap?: number;
  /**
   * @internal The caller is the model/tool loop, which has hooks for all faults. So it is given a reply that was cut
   * off, where others get an error, and an error for an outage, which otherwise fails the run.
   */
  isFromLoop?: boolean;
  /** @internal The messages begin with a transcript that the caller can compact. */
  compacts?: Compacts;
  /** @internal The reply is not streamed. */
  isAside?: boolean;
}

export interface Transcript {
  /** All of them, also those that a summary covers. */
  readonly messages: readonly Message[];
  readonly summary?: Summary;
  add(...messages: Message[]): void;
  /** @internal */
  summarise(summary: Summary): void;
}

export interface AgentCall extends AgentOptions {
  inputs?: Record<string, unknown>;
  model?: string;
  outputSchema?: Schema;
}

export interface Container {
  read(state: string): Json | undefined;
  /** Sets, appends or adds, as the state's type says. It lands with the node's outputs. */
  write(state: string, value: unknown): void;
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
  /** The node's own JSON, to change in place. It lasts from firing to firing. */
  state: JsonObject;

  model(call: ModelCall): Promise<ModelReply & { usage: Usage }>;
  /** The Flow's tools. */
  readonly tools: readonly ToolDescription[];
  /** Calls a tool, or the Flow's of this name. */
  tool(tool: AnyTool | string, args?: unknown): Promise<Json | undefined>;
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
  /** Runs code in a new sandbox, as the body of an async function of these arguments. */
  evaluate(code: string, args: Record<string, unknown>): Promise<Json>;

  /** The graph's container of this id, if the node has a grant for it. */
  container(id: string): Container;
  /** A state's value, or null if it has none yet. Gives nothing if there is no such state, or no grant for it. */
  peek(container: string, state: string): Json | undefined;
  /** Sends a signal, such as `episode_reset`, to the graph's containers. */
  emit(signal: string): void;
  /** The messages of a transcript so far, and a way to add to it. A firing may add to one. */
  transcript(name: string): Transcript;
  log(line: string): void;
  /** Says that its outputs lack something. The run goes on, and lists it among its `failedItems`. */
  incomplete(reason: string): void;
  /** Ends the node, and with it the loop around it, or the graph if there is none. */
  stop(): never;

  /** @internal A context whose calls are numbered by themselves, so that their order among others does not matter. */
  fork(): NodeContext<Config>;
  /** @internal Runs a subclass of `LlmNode` as this firing, or as internal work of it. */
  fireAs(kind: object): Promise<JsonObject>;
  /** @internal */
  invoke(kind: object, message?: string | Message): Promise<Json | undefined>;
  /** @internal The Flow's tool of this name. */
  findTool(name: string): AnyTool | undefined;
  /** @internal If the node fails with this error, a retry asks for this reply again. */
  blame(reply: ModelReply, error: Error): void;
  /** @internal The call that rejected with this error has been dealt with, so a retry does not make it again. */
  accept(error: unknown): void;
  /** @internal Whether this reply is that of a failed try, given again. */
  isReplayed(reply: ModelReply): boolean;
  /** @internal Fails the node, whatever its code goes on to catch. */
  fail(error: Error): void;
  /** @internal Like `graph`, for one item of many. It rejects with `ITEM_FAILED` if the model will not take its prompt. */
  item(graph: object, inputs: Record<string, unknown>): Promise<Json>;
  /** @internal */
  readonly scene: Scene;
  /** @internal */
  readonly hop: Hop;
}

export interface RecordOptions {
  /** Shown in the journal, and compared in a replay. */
  args?: unknown;
  repeatable?: boolean;
}
