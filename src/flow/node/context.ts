import { copyInputs } from "../../agent/user-input";
import { RunFailure } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import * as is from "../../base/options";
import { toJson } from "../../base/packing/packing";
import {
  cutOffAfter,
  DEFAULT_MODEL,
  EFFORTS,
  type Message,
  type ModelReply,
  type ToolDescription,
  type Usage,
} from "../../contracts/model";
import { isOutage } from "../../contracts/model-faults";
import type {
  AgentCall,
  Container,
  ModelCall,
  NodeContext,
  RecordOptions,
  Transcript,
} from "../../contracts/node";
import type { AnyTool, Tool } from "../../contracts/tool";
import type { Firing } from "../../graph/execute/firing";
import { Invocation } from "../../nodes/llm/invocation";
import type { LlmNodeClass } from "../../nodes/llm/llm-node";
import type { CallEnded } from "../../run/events/scope-events";
import type { Journal } from "../../run/journal";
import { jsonSchemaOf } from "../../tools/schema";
import { type Call, type CallPlan, pathOf } from "../calls/calls";
import { planAgent, planWalk } from "../calls/nested";
import { planTool } from "../calls/tool-call";
import { AGENT_OPTIONS } from "../flow-options";
import type { Host } from "../host";
import { CallKeys, type Identity } from "./call-keys";
import { evaluate } from "./evaluate";
import { HopScene } from "./hop";
import type { Plan } from "./node-calls";
import type { NodeRun } from "./node-run";
import type { PendingEffects } from "./pending-effects";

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
  isFromLoop: is.flag,
  compacts: is.text,
  isAside: is.flag,
});
const RECORD_OPTIONS = is.optionsOf({ args: is.anything, repeatable: is.flag });
const AGENT_CALL = is.optionsOf({
  ...AGENT_OPTIONS,
  inputs: is.object,
  model: is.text,
  outputSchema: is.schema,
});

/** Where in a node's code a context is. */
interface Position {
  /** What its calls' paths begin with. */
  prefix: string;
  /** The call or the fork that it is inside. */
  outer?: Identity;
  isInner?: boolean;
  /** Shared with its forks: whether all results so far have been those of a failed try. */
  replay: { followsRecord: boolean };
}

/** What one firing's code sees of its run. Its methods are bound, so that a node may take them apart. */
export class Context implements NodeContext {
  readonly scene: PendingEffects;
  readonly #host: Host;
  readonly #journal: Journal;
  readonly #firing: Firing;
  #hop?: HopScene;
  #keys?: CallKeys;
  #made = 0;

  constructor(
    private readonly run: NodeRun,
    private readonly position: Position = { prefix: "", replay: { followsRecord: true } },
  ) {
    this.#host = run.host;
    this.#journal = run.journal;
    this.scene = run.pending;
    this.#firing = run.pending.firing;
  }

  get runId(): string {
    return this.#journal.id;
  }

  get nodeId(): string {
    return this.#firing.node.id;
  }

  get label(): string {
    return this.#firing.node.label;
  }

  get config(): JsonObject {
    return this.#firing.node.config;
  }

  get wired(): string[] {
    return this.#firing.node.incoming
      .filter(({ kind }) => kind === "wire")
      .map(({ targetHandle }) => targetHandle);
  }

  get step(): number {
    return this.#firing.step ?? 0;
  }

  get signal(): AbortSignal {
    return this.scene.signal;
  }

  get state(): JsonObject {
    return this.scene.own;
  }

  set state(state: JsonObject) {
    this.scene.own = state;
  }

  get hop(): HopScene {
    this.#hop ??= new HopScene(
      this.#host,
      this.#journal,
      this.scene,
      (...args) => this.#value(...args),
      () => this.run.calls.charge(),
    );
    return this.#hop;
  }

  get tools(): readonly ToolDescription[] {
    return this.#host.tools.descriptions;
  }

  model = async (given: ModelCall): Promise<ModelReply & { usage: Usage }> => {
    const {
      model,
      messages,
      agentId = this.nodeId,
      tokenCap,
      timeoutMs,
      isFromLoop,
      compacts,
      isAside,
      ...options
    } = is.checked("context.model", MODEL_CALL, given);
    const tools =
      options.tools?.map(({ name, description, parameters }) => ({ name, description, parameters })) ?? [];
    const request = { ...options, agentId, tools };
    const { walk, count, attempts } = this.#firing;
    const args = { ...request, model: model || DEFAULT_MODEL, messages: walk.state.abridge(messages) };
    const { value } = await this.#call("model", args, ({ id, place }) => ({
      kind: "model",
      question: {
        model: args.model,
        request: { ...request, messages: [...messages] },
        owner: { scope: attempts.at(-1) as string, call: id },
        callId: [walk.id, this.nodeId, count, place].join("/"),
        timeoutMs,
        tokenCap,
        compacts,
        isAside,
      },
      onAnswer: ({ reply, ...marks }) => {
        const answered = { ...marks, model: reply.model };
        if (isFromLoop || !reply.truncated)
          return { ...answered, value: toJson({ ...reply, reused: marks.reused }) };
        const error = { code: "LLM_FAILED", fault: "truncated", message: cutOffAfter(reply.usage) };
        return { ...answered, error, reply: reply.text };
      },
      onError: ({ fault, message, room }) => {
        if (isFromLoop || !isOutage(fault)) return { error: { code: "LLM_FAILED", message, fault, room } };
        throw new RunFailure("LLM_FAILED", `Node "${this.nodeId}" failed: ${message}`, {
          about: attempts.at(-1),
        });
      },
    }));
    return value as unknown as ModelReply & { usage: Usage };
  };

  tool = async (given: AnyTool | string, args: unknown = {}): Promise<Json | undefined> => {
    const tool = typeof given === "string" ? undefined : (given as Tool<unknown>);
    const plan = (call: Call): Promise<CallPlan> => {
      const replay = { followsRecord: call.followsRecord === true };
      const node = new Context(this.run, {
        prefix: `${pathOf(call)}.`,
        outer: call as Identity,
        isInner: true,
        replay,
      });
      const onThrow = (error: unknown): void => this.run.calls.blame.threwInside(call.id, error);
      return planTool(
        this.#host,
        this.#journal,
        { id: this.nodeId, name: this.#nameFor(call), tool, node, onThrow },
        call,
      );
    };
    const name = tool?.name ?? String(given);
    const { value, refused = [] } = await this.#call(name, args, plan);
    for (const reason of refused)
      this.log(`${name} worked, but text stands for part of its result: ${reason}`);
    return value;
  };

  record = <Value>(
    name: string,
    work: (inner: NodeContext) => Value | Promise<Value>,
    options: RecordOptions = {},
  ): Promise<Value> => {
    const { args = null, repeatable } = is.checked("context.record", RECORD_OPTIONS, options);
    const run: Tool["run"] = (_, { node }) => work(node as NodeContext);
    return this.tool({ name, description: "", repeatable, run }, args) as Promise<Value>;
  };

  ask = (question: string, choices?: readonly string[]): Promise<Json> =>
    this.#value("ask_user", question, () => ({ kind: "question", choices: choices && [...choices] }));

  agent = async (query: string, options: AgentCall = {}): Promise<Json> => {
    const { model, inputs, outputSchema, ...own } = is.checked("context.agent", AGENT_CALL, options);
    const start = {
      content: query,
      inputs: copyInputs(inputs),
      model: model || undefined,
      outputSchema: outputSchema && jsonSchemaOf(outputSchema, "the agent's output"),
      options: Object.values(own).some((value) => value !== undefined) ? own : undefined,
    };
    return this.#value("agent", start, (call) => planAgent(this.#journal.state, this.#nameFor(call), start));
  };

  graph = (graph: object, inputs: Record<string, unknown> = {}): Promise<Json> => this.#walk(graph, inputs);

  item(graph: object, inputs: Record<string, unknown>): Promise<Json> {
    return this.#walk(graph, inputs, true);
  }

  evaluate = async (code: string, args: Record<string, unknown>): Promise<Json> => {
    const inputs = copyInputs(args);
    const ran = await this.#value(
      "evaluate",
      null,
      (call) => ({
        kind: "work",
        repeatable: true,
        perform: (signal) =>
          evaluate(
            this.#host.runtime,
            this.#journal.state.settings,
            signal,
            this.#nameFor(call),
            code,
            inputs,
          ),
      }),
      [code, inputs],
    );
    const { value = null, output } = ran as { value?: Json; output?: string };
    if (output) this.log(output);
    return value;
  };

  peek = (name: string, state: string): Json | undefined => {
    const { node, walk } = this.#firing;
    const isDeclared = walk.graph.containers.get(node.containers.get(name) ?? "")?.has(state);
    return isDeclared ? (this.container(name).read(state) ?? null) : undefined;
  };

  container = (name: string): Container => this.scene.container(name);

  emit = (signal: string): void => this.scene.change({ signal: String(signal) });

  transcript = (name: string): Transcript => this.scene.transcript(name);

  log = (line: string): void => {
    this.scene.effects.logs = [...(this.scene.effects.logs ?? []), String(line)];
  };

  incomplete = (reason: string): void => {
    this.scene.effects.incomplete = [...(this.scene.effects.incomplete ?? []), String(reason)];
  };

  stop = (): never => {
    this.scene.isStopped = true;
    throw new Error("The node called for a stop.");
  };

  fork(): Context {
    const prefix = `${this.position.prefix}${this.#made++}.`;
    return new Context(this.run, { ...this.position, prefix, outer: this.#callKeys.next("") });
  }

  fireAs(kind: LlmNodeClass): Promise<JsonObject> {
    return Invocation.fire(this, kind);
  }

  invoke(kind: LlmNodeClass, message?: string | Message): Promise<Json | undefined> {
    return Invocation.within(this.fork(), kind, message);
  }

  findTool(name: string): AnyTool | undefined {
    return this.#host.tools.get(name);
  }

  blame(reply: ModelReply, error: Error): void {
    const result = this.run.calls.resultWith(reply);
    if (result) this.run.calls.blame.link(error, result);
  }

  accept(error: unknown): void {
    this.run.calls.blame.accept(error);
  }

  isReplayed(reply: ModelReply): boolean {
    const result = this.run.calls.resultWith(reply);
    return result !== undefined && isFromFailedTry(result);
  }

  fail(error: Error): void {
    this.run.fail(error);
  }

  get #callKeys(): CallKeys {
    this.#keys ??= new CallKeys(this.position.outer);
    return this.#keys;
  }

  #walk(graph: object, inputs: Record<string, unknown>, isItem?: true): Promise<Json> {
    const plan = (call: Call): CallPlan => {
      const copied = (call.args as JsonObject).inputs as JsonObject;
      return planWalk(this.#host, this.#journal.state, this.#nameFor(call), graph, copied, isItem);
    };
    return this.#value("graph", { inputs }, plan, graph);
  }

  /** A name for what a call starts, which does not depend on timing. */
  #nameFor(call: Call): string {
    const { walk, node, count } = this.#firing;
    const path = pathOf(call) === "0" ? "" : pathOf(call);
    return [walk.id, node.id, (count > 0 || path) && count + 1, path].filter(Boolean).join("-");
  }

  /** `unrecorded` is the rest of what the call asks for, which its `args` leave out to keep the journal small. */
  async #call(name: string, given: unknown, plan: Plan, unrecorded?: unknown): Promise<CallEnded> {
    const args = toJson(given);
    const { prefix, isInner, replay } = this.position;
    const identity = this.#callKeys.next(name, args, unrecorded);
    const made = { name, args, ...identity, ...replay, path: `${prefix}${this.#made++}`, isInner };
    const result = await this.run.call(made, plan);
    this.#callKeys.answered(identity);
    replay.followsRecord &&= isFromFailedTry(result);
    if (!result.error) return result;
    const error = Object.assign(new Error(), result.error);
    this.run.calls.blame.link(error, result);
    throw error;
  }

  async #value(name: string, args: unknown, plan: Plan, unrecorded?: unknown): Promise<Json> {
    return (await this.#call(name, args, plan, unrecorded)).value ?? null;
  }
}

/** A reply that is taken from another run is `reused` too, but has its request's hash. */
function isFromFailedTry({ reused, hash }: CallEnded): boolean {
  return reused === true && !hash;
}
