import { RunFailure } from "../../base/errors";
import { asText, type Json, type JsonObject } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import type { NodeAddress, Patch, Role } from "../../contracts/conversation";
import type { Message, Usage } from "../../contracts/model";
import type { Tool } from "../../contracts/tool";
import type {
  LlmConfig,
  LlmLifecycle,
  LlmNodeClass,
  LlmNodeExitContext,
  LlmNodeExitOutcome,
  Maybe,
} from "./hooks";
import { asValidJson } from "./json-repair";
import { LlmRunner } from "./llm-runner";
import type { LoopContext, SharedState } from "./loop-context";
import type { LlmRunResult } from "./loop-request";
import { direct, Outcome, type OutcomeData } from "./outcomes";
import { isTerminate, withTerminate } from "./terminate-tool";
import { type NodeTool, outcomeOf } from "./tool-round";

const MAX_NESTING = 32;
const CUT_REPLY = "The reply was cut off at the model's output limit.";

/** An `LlmNode` from outside, its protected hooks included. */
interface Hooks extends LlmLifecycle {
  invocation: Invocation;
  getPrompt(state: SharedState): string | Promise<string>;
  getTools(): readonly NodeTool[];
  getLlmConfig(): LlmConfig;
  onEnter(message: Message | undefined, priorNode?: string): Maybe<Message | null>;
  onResponse(response: Json, state: SharedState): Maybe<string | Outcome>;
  onExit(context: LlmNodeExitContext<SharedState, Json>): void | Promise<void>;
  onInvalidJsonResponse(text: string, fault: string): Maybe<string>;
}

/** The node or the invocation that has invoked another. */
interface Caller {
  id: string;
  depth: number;
  state: SharedState;
  /** A child's usage counts even if it fails. */
  spend?(usage: Usage): void;
}

/** One run of an `LlmNode` through its lifecycle. Nothing that it saves is published unless all of it succeeds. */
export class Invocation {
  readonly patches: Patch[] = [];
  readonly usage: Usage = { inputTokens: 0, outputTokens: 0 };
  readonly #node: Hooks;
  readonly #role: Role;
  /** While one of its tools runs, what that has spent. */
  #toolUsage?: Usage;

  /** Runs a node as a firing of its graph, and gives the firing's outputs. */
  static async fire(context: LoopContext, kind: LlmNodeClass): Promise<JsonObject> {
    const { conversation, nodeId } = context;
    const invocation = new Invocation(context, kind, nodeId);
    const converses = conversation.role.mode === "conversation";
    const ended = await invocation.#run(converses ? context.message : undefined);
    const { kind: ending, text, value, targets = [], message } = ended;
    const ids = targets as string[];
    const next = { direct: nodeId, taskResult: nodeId, directTo: ids[0] }[ending as string];
    const handover = {
      reply: text,
      next,
      go: next ? undefined : ids,
      message,
      finish: ending === "finish" || undefined,
    };
    conversation.publish(invocation.patches, converses ? handover : undefined);
    return toJson({ text, value }) as JsonObject;
  }

  /** Runs a node as internal work of a firing that is no `LlmNode`, in a fork of its context. */
  static async within(
    context: LoopContext,
    kind: LlmNodeClass,
    message?: string | Message,
  ): Promise<Json | undefined> {
    const caller = { id: context.nodeId, depth: 0, state: context.conversation.state };
    const [child, output] = await Invocation.#nest(context, caller, kind, message);
    context.conversation.publish(child.patches);
    return output;
  }

  static async #nest(
    context: LoopContext,
    caller: Caller,
    kind: LlmNodeClass,
    input?: string | Message,
  ): Promise<[Invocation, Json | undefined]> {
    if (caller.depth >= MAX_NESTING) throw new Error(`Nodes may invoke one another ${MAX_NESTING} deep.`);
    const [id = kind.type, another] = context.conversation.find({ type: kind.type });
    const child = new Invocation(context, kind, another ? kind.type : id, caller);
    const ended = await child.#run(typeof input === "string" ? { role: "user", content: input } : input);
    return [child, ended.kind === "taskResult" ? ended.value : ended.text];
  }

  private constructor(
    /** While one of the node's tools runs, the context of that call. */
    public context: LoopContext,
    kind: LlmNodeClass,
    private readonly id: string,
    private readonly caller?: Caller,
  ) {
    this.#role = caller ? { ...context.conversation.role, mode: "internal" } : context.conversation.role;
    this.#node = new kind() as unknown as Hooks;
    this.#node.invocation = this;
  }

  get state(): SharedState {
    const base = this.caller?.state ?? this.context.conversation.state;
    const nodes = new Map(Object.entries(base.nodes));
    let { context } = base;
    for (const { channel, patch } of this.patches) {
      if (channel === undefined) context = { ...context, ...patch };
      else nodes.set(channel, { ...nodes.get(channel), ...patch });
    }
    return { inputs: base.inputs, context, nodes: Object.fromEntries(nodes) };
  }

  get localState(): JsonObject {
    const { nodes } = this.state;
    return (Object.hasOwn(nodes, this.id) && nodes[this.id]) || {};
  }

  save(patch: object, channel = this.id): void {
    this.patches.push({ channel, patch: asPatch(patch) });
  }

  saveContext(patch: object): void {
    this.#mustOwnConversation("write the graph's context");
    this.patches.push({ patch: asPatch(patch) });
  }

  async invoke(kind: LlmNodeClass, message?: string | Message): Promise<Json | undefined> {
    const caller = {
      id: this.id,
      depth: (this.caller?.depth ?? 0) + 1,
      state: this.state,
      spend: (usage: Usage) => this.#spend(usage),
    };
    const [child, output] = await Invocation.#nest(this.context.fork(), caller, kind, message);
    this.patches.push(...child.patches);
    return output;
  }

  /** Gives the final outcome, with its targets as ids. */
  async #run(incoming?: Message): Promise<OutcomeData> {
    const node = this.#node;
    const { mode, space, maxRounds } = this.#role;
    const transcript = mode === "conversation" ? this.context.transcript(space) : undefined;
    const input = await this.#unlessCancelled(() => node.onEnter(incoming, this.caller?.id));
    const request = {
      ...node.getLlmConfig(),
      agentId: this.id,
      prompt: await this.#unlessCancelled(() => node.getPrompt(this.state)),
      transcript,
      history: input ? [input] : [],
      isForUser: transcript && !this.#role.json,
      onUsage: (usage: Usage) => this.#spend(usage),
    };
    const execute = async (_: unknown, proceed: () => Promise<Outcome>): Promise<Outcome> => {
      const outcome = await proceed();
      this.patches.push(...(outcome.data.patches ?? []));
      this.context.conversation.writes.push(...(outcome.data.writes ?? []));
      if (outcome.data.usage) this.#spend(outcome.data.usage);
      return outcome;
    };
    return LlmRunner.run(
      this.context,
      { ...request, tools: this.#tools(), execute, lifecycle: node, maxRounds },
      async (result, followUp) => {
        const saved = this.patches.length;
        const ending = this.#resolve(await this.#respond(result));
        // A person can make something of half a reply. Code that routes or saves by it cannot.
        if (result.truncated && (ending.kind !== "direct" || this.patches.length > saved))
          throw followUp.blame(
            new RunFailure("LLM_FAILED", `${CUT_REPLY} Ask for less, or allow more tokens.`),
          );
        if (transcript && this.#role.json && ending.text !== undefined) {
          const lastResort = (text: string, fault: string): Promise<Awaited<Maybe<string>>> =>
            this.#unlessCancelled(() => node.onInvalidJsonResponse(text, fault));
          Object.assign(ending, await asValidJson(ending.text, this.#role.json.schema, followUp, lastResort));
        }
        const exit = {
          nodeId: this.id,
          mode,
          state: this.state,
          outcome: exitOutcomeOf(ending),
          usage: { ...this.usage },
        };
        await this.#unlessCancelled(() => node.onExit(exit));
        const isOwnWords = ending.text === result.response;
        const verbatim = isOwnWords ? result.verbatim : undefined;
        const said: Message[] = ending.text ? [{ role: "assistant", content: ending.text, verbatim }] : [];
        if (result.truncated) this.context.incomplete(CUT_REPLY);
        transcript?.add(...(input ? [input] : []), ...result.messages, ...said);
        return ending;
      },
    );
  }

  /** The node's tools. What one saves goes into its recorded outcome, since a replay does not run it. */
  #tools(): NodeTool[] {
    const given = this.#node.getTools();
    if (given.some(isTerminate)) this.#mustOwnConversation("end the session");
    return withTerminate(given, this.#role).map((tool) =>
      typeof tool === "string" || "graph" in tool
        ? tool
        : ({ ...tool, run: this.#recording(tool as Tool) } as Tool),
    );
  }

  /** Runs a tool with the context of its call, and moves what it saves and spends into its outcome. */
  #recording(tool: Tool): Tool["run"] {
    return async (args, toolContext) => {
      const outer = this.context;
      const { writes } = outer.conversation;
      const saved = this.patches.length;
      const written = writes.length;
      const usage = { inputTokens: 0, outputTokens: 0 };
      this.context = toolContext.node as LoopContext;
      this.#toolUsage = usage;
      try {
        const outcome = outcomeOf(await tool.run(args, toolContext));
        const own = writes.length > written ? writes.splice(written) : undefined;
        return outcome.with({ patches: this.patches.slice(saved), writes: own, usage });
      } finally {
        this.context = outer;
        this.patches.length = saved;
        this.#toolUsage = undefined;
      }
    };
  }

  /** Accepted output goes through `onResponse`. Routing and completion that a tool selected do not. */
  async #respond({ response, outcome = direct(response) }: LlmRunResult): Promise<OutcomeData> {
    const { kind, text = "", value = null } = outcome.data;
    if (kind !== "direct" && kind !== "taskResult") return outcome.data;
    const given = await this.#unlessCancelled(() =>
      this.#node.onResponse(kind === "direct" ? text : value, this.state),
    );
    if (!(given instanceof Outcome)) return typeof given === "string" ? direct(given).data : outcome.data;
    if (given.data.feedback !== undefined || given.data.messages || given.cleanups.length > 0) {
      throw new Error("stay(), tool feedback, attachments and cleanups are for tools, not for onResponse().");
    }
    return given.data;
  }

  #resolve(outcome: OutcomeData): OutcomeData {
    const { kind, value, state } = outcome;
    if (kind === "stay") throw new Error("Only a tool may stay().");
    if (kind === "taskResult") return { kind, value, text: asText(value) };
    if (kind !== "direct") this.#mustOwnConversation(`${kind}()`);
    const targets = [...new Set(outcome.targets?.map((target) => this.#idOf(target)))];
    if (kind === "fanout" && targets.length < 2)
      throw new Error("fanout() needs two or more different targets.");
    if (state) for (const target of targets) this.save(state, target);
    return { ...outcome, targets };
  }

  #idOf(target: NodeAddress): string {
    const [id, another] = this.context.conversation.find(target);
    const name = typeof target === "string" ? `"${target}"` : `of type "${target.type}"`;
    if (id === undefined)
      throw new Error(`The graph has no node ${name} to hand over to, outside its loops.`);
    if (another) throw new Error(`The graph has several nodes ${name}. Name the target by its id.`);
    return id;
  }

  #mustOwnConversation(deed: string): void {
    if (this.#role.mode === "conversation") return;
    throw new Error(
      `"${this.id}" is doing internal work, so it may not ${deed}. Save state or give a result, and leave the rest to the graph or the caller.`,
    );
  }

  async #unlessCancelled<T>(hook: () => T | Promise<T>): Promise<T> {
    this.context.signal.throwIfAborted();
    const result = await hook();
    this.context.signal.throwIfAborted();
    return result;
  }

  #spend(usage: Usage): void {
    const account = this.#toolUsage ?? this.usage;
    account.inputTokens += usage.inputTokens;
    account.outputTokens += usage.outputTokens;
    if (!this.#toolUsage) this.caller?.spend?.(usage);
  }
}

/** JSON has no `undefined`, so a field that is set to it becomes null. */
function asPatch(patch: object): JsonObject {
  return toJson(
    Object.fromEntries(Object.entries(patch).map(([name, value]) => [name, value ?? null])),
  ) as JsonObject;
}

function exitOutcomeOf({ kind, text: response, value, targets }: OutcomeData): LlmNodeExitOutcome<Json> {
  const fields = {
    direct: { kind: "reply", response },
    taskResult: { value },
    go: { targets },
    fanout: { targets },
    directTo: { targets, response },
    finish: { response: response ?? "" },
  };
  return { kind, ...fields[kind as keyof typeof fields] } as LlmNodeExitOutcome<Json>;
}
