import { copyInputs } from "../agent/query";
import type { Firing } from "../graph/firing";
import { ModelError } from "../model/failure";
import type { CallEnded } from "../run/events";
import type { NodeEffects, StateChange } from "../run/graph-events";
import type { Journal } from "../run/journal";
import { isObject, type Json, type JsonObject, sameJson } from "../run/json";
import type { Message, ModelReply, Usage } from "../run/model";
import type { AgentCall, Container, ModelCall, NodeContext, RecordOptions } from "../run/node";
import { toJson } from "../sandbox/packing";
import type { Call } from "../sandbox/runtime";
import { jsonSchemaOf } from "../tools/schema";
import { planTool } from "./builtins";
import type { CallPlan } from "./calls";
import { evaluate } from "./evaluate";
import type { Host } from "./host";
import { DEFAULT_MODEL } from "./models";
import { planAgent, planWalk } from "./nested";
import type { NodeEnd } from "./node-run";

type MakeCall = (
  name: string,
  args: Json,
  plan: (call: Call) => CallPlan | Promise<CallPlan>,
) => Promise<CallEnded>;

const NO_STATE: JsonObject = {};

/** What one firing's code sees of its run. Its changes are staged here until it ends well. */
export class Context implements NodeContext {
  isStopped = false;
  readonly #host: Host;
  readonly #journal: Journal;
  readonly #firing: Firing;
  readonly #makeCall: MakeCall;
  readonly #staged: NodeEffects = {};
  #state?: JsonObject;
  #controller?: AbortController;
  #isOver = false;

  constructor(host: Host, journal: Journal, firing: Firing, makeCall: MakeCall) {
    [this.#host, this.#journal, this.#firing, this.#makeCall] = [host, journal, firing, makeCall];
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
    this.#controller ??= new AbortController();
    if (this.#isOver) this.#controller.abort();
    return this.#controller.signal;
  }

  get state(): JsonObject {
    this.#state ??= structuredClone(this.#savedState);
    return this.#state;
  }

  set state(state: JsonObject) {
    this.#state = state;
  }

  model = async ({
    model = DEFAULT_MODEL,
    messages,
    ...options
  }: ModelCall): Promise<ModelReply & { usage: Usage }> => {
    // What a transcript holds is in the journal already, so only the rest is recorded.
    const { memory } = this.#firing.walk;
    const fresh = messages.filter((message) => !memory.isKept(message));
    const args = {
      model: model || DEFAULT_MODEL,
      ...options,
      messages: fresh,
      kept: messages.length - fresh.length || undefined,
    };
    const { value, usage } = await this.#call("model", args, () => ({
      kind: "work",
      repeatable: true,
      perform: async (task) => {
        try {
          const question = { ...options, messages: [...messages], agentId: this.nodeId };
          const { usage, ...reply } = await this.#host.models.ask(task, args.model, question);
          return { value: toJson(reply), usage };
        } catch (error) {
          if (!(error instanceof ModelError)) throw error;
          return { error: { code: "LLM_FAILED", message: error.message, fault: error.fault } };
        }
      },
    }));
    return { ...(value as unknown as ModelReply), usage: usage ?? { inputTokens: 0, outputTokens: 0 } };
  };

  tool = async (name: string, args: unknown = {}): Promise<Json | undefined> => {
    const plan = (call: Call) =>
      planTool(this.#host, this.#journal, { id: this.nodeId, name: this.#nameFor(call) }, call);
    return (await this.#call(name, args, plan)).value;
  };

  record = async <Value>(
    name: string,
    work: (signal: AbortSignal) => Value | Promise<Value>,
    options: RecordOptions = {},
  ): Promise<Value> => {
    const { value } = await this.#call(name, options.args, () => ({
      kind: "work",
      repeatable: options.repeatable === true,
      async perform({ signal }) {
        const result = await work(signal);
        return { value: result === undefined ? undefined : toJson(result) };
      },
    }));
    return value as Value;
  };

  ask = (question: string, choices?: readonly string[]): Promise<Json> =>
    this.#value("ask_user", question, () => ({ kind: "question", choices: choices && [...choices] }));

  agent = async (query: string, { model, ...given }: AgentCall = {}): Promise<Json> => {
    const outputSchema = given.outputSchema && jsonSchemaOf(given.outputSchema, "the agent's output");
    const start = {
      content: query,
      inputs: copyInputs(given.inputs),
      model: model || undefined,
      outputSchema,
    };
    return this.#value("agent", start, (call) => planAgent(this.#journal.state, this.#nameFor(call), start));
  };

  graph = (graph: object, inputs: Record<string, unknown> = {}): Promise<Json> =>
    this.#value("graph", { inputs }, (call) => {
      const copied = (call.args as JsonObject).inputs as JsonObject;
      return planWalk(this.#host, this.#journal.state, this.#nameFor(call), graph, copied);
    });

  evaluate = async (code: string, args: Record<string, unknown>): Promise<Json> => {
    const inputs = copyInputs(args);
    const ran = await this.#value("evaluate", null, (call) => ({
      kind: "work",
      repeatable: true,
      perform: (task) => evaluate(this.#host.runtime, task, this.#nameFor(call), code, inputs),
    }));
    const { value = null, output } = ran as { value?: Json; output?: string };
    if (output) this.log(output);
    return value;
  };

  peek = (name: string, state: string): Json | undefined => {
    const { node, walk } = this.#firing;
    const isDeclared = walk.plan.containers.get(node.containers.get(name) ?? "")?.has(state);
    return isDeclared ? (this.container(name).read(state) ?? null) : undefined;
  };

  container = (name: string): Container => {
    const { containers } = this.#firing.walk.memory;
    const container = this.#firing.node.containers.get(name);
    if (!container)
      throw new Error(`It has no grant for the container "${name}". Add one to the graph's access_grants.`);
    return {
      read: (state) => containers.read(container, state, this.#staged.writes),
      write: (state, given) => {
        const value = toJson(given);
        containers.check(container, state, value);
        this.#stage({ container, state, value });
      },
    };
  };

  emit = (signal: string): void => this.#stage({ signal: String(signal) });

  transcript = (name: string): ReturnType<NodeContext["transcript"]> => ({
    messages: [...(this.#firing.walk.memory.transcripts.get(name) ?? [])],
    add: (...messages) => {
      this.#staged.transcript ??= { name, messages: [] };
      if (this.#staged.transcript.name !== name) throw new Error("A firing may add to only one transcript.");
      this.#staged.transcript.messages.push(...(toJson(messages) as unknown as Message[]));
    },
  });

  log = (line: string): void => {
    this.#staged.logs = [...(this.#staged.logs ?? []), String(line)];
  };

  stop = (): never => {
    this.isStopped = true;
    throw new Error("The node called for a stop.");
  };

  abort(): void {
    this.#isOver = true;
    this.#controller?.abort();
  }

  /** All that the firing changes, given what its code returned. */
  endWith(returned: unknown): NodeEnd {
    try {
      const outputs = this.isStopped ? {} : toJson(returned ?? {});
      if (!isObject(outputs)) throw new Error("It must return an object of its outputs by handle.");
      const state = this.#state && (toJson(this.#state) as JsonObject);
      const changed = state && !sameJson(state, this.#savedState) ? state : undefined;
      return { effects: { ...this.#staged, outputs, state: changed, stop: this.isStopped || undefined } };
    } catch (error) {
      return { error };
    }
  }

  get #savedState(): JsonObject {
    return this.#firing.walk.memory.states.get(this.#firing.node) ?? NO_STATE;
  }

  #stage(change: StateChange): void {
    this.#staged.writes ??= [];
    this.#staged.writes.push(change);
  }

  /** A name for what a call starts, which does not depend on timing. */
  #nameFor({ id }: Call): string {
    const { walk, node, count } = this.#firing;
    return [walk.id, node.id, (count > 0 || id > 0) && count + 1, id > 0 && id + 1].filter(Boolean).join("-");
  }

  async #call(name: string, args: unknown, plan: Parameters<MakeCall>[2]): Promise<CallEnded> {
    const result = await this.#makeCall(name, toJson(args), plan);
    if (result.error) throw Object.assign(new Error(), result.error);
    return result;
  }

  async #value(name: string, args: unknown, plan: Parameters<MakeCall>[2]): Promise<Json> {
    return (await this.#call(name, args, plan)).value ?? null;
  }
}
