import { copyInputs } from "../../agent/given-inputs";
import type { Json, JsonObject } from "../../base/json";
import * as is from "../../base/options";
import { toJson } from "../../base/packing/packing";
import { DEFAULT_LIMITS } from "../../contracts/limits";
import type { Message, ModelReply, ToolDescription } from "../../contracts/model";
import type { NodeContext } from "../../contracts/node-context";
import type { AnyTool, Tool } from "../../contracts/tool";
import { openFiles } from "../../files/open-files";
import { referentOf } from "../../files/references";
import type { Firing } from "../../graph/execute/firing";
import { messageData } from "../../graph/routing/routing";
import type { ConversationAccess, LoopCall, LoopContext } from "../../nodes/llm/loop-context";
import type { Routing } from "../../run/events/graph-events";
import type { Journal } from "../../run/journal";
import type { Attempt } from "../../run/state/walks";
import { ITEM_FAILED } from "../../run/state/walks";
import { jsonSchemaOf } from "../../tools/schema";
import type { PlanMaker } from "../calls/call-plan";
import { pathOf } from "../calls/call-plan";
import type { CallSource } from "../calls/tool-plan";
import { planGraph, planTool } from "../calls/tool-plan";
import { AGENT_OPTIONS } from "../flow-options";
import type { Host } from "../host";
import type { CallMaker } from "./calls/call-site";
import { CallSite, isFromFailedTry } from "./calls/call-site";
import { Evaluation } from "./evaluate";
import { callModel } from "./model-call";
import { unreadIn } from "./node-files";
import type { PendingEffects } from "./pending-effects";
import { route } from "./pick-route";

const RECORD_OPTIONS = is.optionsOf({ args: is.anything, repeatable: is.flag });
const AGENT_CALL = is.optionsOf({
  ...AGENT_OPTIONS,
  inputs: is.object,
  model: is.text,
  outputSchema: is.schema,
});

/** The try at a firing that a context belongs to. */
export interface RunningNode extends CallMaker {
  readonly host: Host;
  readonly journal: Journal;
  readonly attempt: Attempt;
  readonly pending: PendingEffects;
  /** Takes one action from the budget. */
  charge(purpose: string): void;
  fail(error: unknown): void;
}

/** A node's `context`. Its public methods are bound, so that a node may take them apart. */
export class Context implements LoopContext {
  readonly #pending: PendingEffects;
  readonly #firing: Firing;
  #knownSite?: CallSite;

  constructor(
    private readonly run: RunningNode,
    site?: CallSite,
  ) {
    this.#pending = run.pending;
    this.#firing = run.pending.firing;
    this.#knownSite = site;
  }

  get runId(): string {
    return this.run.journal.id;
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
    return this.#pending.signal;
  }

  get limits(): NodeContext["limits"] {
    return { ...DEFAULT_LIMITS, ...this.run.journal.state.settings.limits };
  }

  get message(): Message | undefined {
    return this.#firing.message;
  }

  get data(): JsonObject {
    return messageData(this.#firing, { inputs: this.#pending.values.data });
  }

  get references(): NodeContext["references"] {
    return this.#firing.node.references ?? [];
  }

  get tools(): readonly ToolDescription[] {
    return this.run.host.tools.descriptions;
  }

  get state(): JsonObject {
    return this.#pending.own;
  }

  set state(state: JsonObject) {
    this.#pending.own = state;
  }

  // Recorded calls.

  model: NodeContext["model"] = (call) => callModel(this.#site, this.#firing, call, "node");

  tool: NodeContext["tool"] = async (given, args = {}) => {
    const tool = typeof given === "string" ? undefined : (given as Tool<unknown>);
    const name = tool?.name ?? String(given);
    const { value, refused = [] } = await this.#site.call(name, args, (call) =>
      planTool(this.#source, call, {
        tool,
        node: new Context(this.run, this.#site.inside(call)),
        onThrow: (error) => this.run.calls.retries.threwInside(call.id, error),
      }),
    );
    for (const reason of refused)
      this.log(`${name} worked, but text stands for part of its result: ${reason}`);
    return value;
  };

  record: NodeContext["record"] = (name, work, options = {}) => {
    const { args = null, repeatable } = is.checked("context.record", RECORD_OPTIONS, options);
    const run: Tool["run"] = (_, { node }) => work(node as NodeContext);
    return this.tool({ name, description: "", repeatable, run }, args) as Promise<never>;
  };

  ask: NodeContext["ask"] = (question, choices) =>
    this.#value("ask_user", question, () => ({ kind: "question", choices: choices && [...choices] }));

  agent: NodeContext["agent"] = async (query, options = {}) => {
    const { model, inputs, outputSchema, ...own } = is.checked("context.agent", AGENT_CALL, options);
    const start = {
      content: query,
      inputs: copyInputs(inputs),
      model: model || undefined,
      outputSchema: outputSchema && jsonSchemaOf(outputSchema, "the agent's output"),
      options: Object.values(own).some((value) => value !== undefined) ? own : undefined,
    };
    return this.#value("agent", start, (call) => ({
      kind: "nested",
      start: (nesting) => nesting.agents(call.id, [{ ...start, name: this.#source.nameOf(call) }]),
    }));
  };

  graph: NodeContext["graph"] = (graph, inputs = {}) => this.#graph(graph, inputs);

  map: NodeContext["map"] = (graph, items) => {
    const onItemFailed = (error: Error): { error: string } => {
      if (Object(error).code !== ITEM_FAILED) throw error;
      this.accept(error);
      return { error: error.message };
    };
    return Promise.all(
      items.map((inputs) => this.#graph(graph, inputs, true).then((result) => ({ result }), onItemFailed)),
    );
  };

  evaluate: NodeContext["evaluate"] = async (code, args) =>
    new Evaluation(this, this.#site, this.#source, code, copyInputs(args)).run();

  route: NodeContext["route"] = async (outputs, data) => {
    const { host, journal } = this.run;
    const perform = async () => ({
      value: toJson(await route(host, journal, this.#firing, { outputs, data })),
    });
    const hasRoutes = this.#firing.node.routes.length > 0;
    const chosen = hasRoutes
      ? await this.#value("route", null, () => ({ kind: "work", repeatable: true, perform }))
      : { tried: [] };
    this.#pending.effects.data = data && (toJson(data) as JsonObject);
    this.#pending.routing = chosen as Routing;
    return this.#pending.routing.route !== undefined;
  };

  // Files, which never change and so need no record.

  open: NodeContext["open"] = (value) => {
    const { files } = this.run.journal.state;
    for (const reason of unreadIn(value, files)) this.incomplete(reason);
    return openFiles(value, files);
  };

  filesIn: NodeContext["filesIn"] = (value) => {
    const { files } = this.run.journal.state;
    const referent = referentOf(value, files.inputs);
    if (!referent || "file" in referent) return undefined;
    for (const reason of unreadIn(value, files)) this.incomplete(reason);
    const $file = referent.input.id as string;
    return Object.fromEntries(referent.files.entries().map(([name, { path }]) => [name, { $file, path }]));
  };

  // What acts on the firing itself, and lands with its outputs.

  container: NodeContext["container"] = (name) => this.#pending.container(name);

  peek: NodeContext["peek"] = (name, state) => this.#pending.peek(name, state);

  emit: NodeContext["emit"] = (signal) => void this.#pending.writes.push({ signal: String(signal) });

  transcript: NodeContext["transcript"] = (name) => this.#pending.transcript(name);

  charge: NodeContext["charge"] = (purpose) => this.run.charge(purpose);

  beginHop: NodeContext["beginHop"] = () => {
    const { walk, seen } = this.#firing;
    if (walk.state.hasHopIn(seen)) this.charge("another hop");
    this.#pending.hop = {};
    return this.#pending.hop;
  };

  log: NodeContext["log"] = (line) => this.#pending.note("logs", line);

  incomplete: NodeContext["incomplete"] = (reason) => this.#pending.note("incomplete", reason);

  stop: NodeContext["stop"] = () => {
    this.#pending.isStopped = true;
    throw new Error("The node called for a stop.");
  };

  // For the model loop alone.

  get conversation(): ConversationAccess {
    return this.#pending;
  }

  modelForLoop(call: LoopCall): ReturnType<LoopContext["modelForLoop"]> {
    return callModel(this.#site, this.#firing, call, "loop", this.#pending.effects.transcript);
  }

  fork(): Context {
    return new Context(this.run, this.#site.fork());
  }

  findTool(name: string): AnyTool | undefined {
    return this.run.host.tools.get(name);
  }

  blame(reply: ModelReply, error: Error): void {
    const result = this.run.calls.resultWith(reply);
    if (result) this.run.calls.retries.link(error, result);
  }

  accept(error: unknown): void {
    this.run.calls.retries.accept(error);
  }

  isReplayed(reply: ModelReply): boolean {
    const result = this.run.calls.resultWith(reply);
    return result !== undefined && isFromFailedTry(result);
  }

  fail(error: Error): void {
    this.run.fail(error);
  }

  /** Made when it is first needed, which for a node that only computes is never. */
  get #site(): CallSite {
    this.#knownSite ??= new CallSite(this.run);
    return this.#knownSite;
  }

  get #source(): CallSource {
    const { host, journal, attempt } = this.run;
    const { walk, node, count } = this.#firing;
    const nameOf: CallSource["nameOf"] = (call) => {
      const path = pathOf(call) === "0" ? "" : pathOf(call);
      return [walk.id, node.id, (count > 0 || path) && count + 1, path].filter(Boolean).join("-");
    };
    return { host, journal, scope: attempt, id: node.id, memory: walk.graph.definition.memory, nameOf };
  }

  #graph(graph: object, inputs: Record<string, unknown>, isItem?: true): Promise<Json> {
    const plan: PlanMaker = (call) => planGraph(this.#source, call, graph, Object(call.args).inputs, isItem);
    return this.#value("graph", { inputs }, plan, graph);
  }

  async #value(name: string, args: unknown, plan: PlanMaker, unrecorded?: unknown): Promise<Json> {
    return (await this.#site.call(name, args, plan, unrecorded)).value ?? null;
  }
}
