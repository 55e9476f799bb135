import type { JsonObject } from "../../base/json";
import type { GraphState } from "../../contracts/conversation";
import type { Message, ModelReply } from "../../contracts/model";
import type { AnyNodeType, NodeType } from "../../contracts/node";
import type { NodeContext } from "../../contracts/node-context";
import type {
  LlmConfig,
  LlmError,
  LlmNodeClass,
  LlmNodeExitContext,
  Maybe,
  Recovery,
  ResponseOutcome,
} from "./hooks";
import { Invocation } from "./invocation";
import type { LoopContext } from "./loop-context";
import type { ModelSwitch } from "./outcomes";
import { evaluateHook } from "./sandboxed-hook";
import type { NodeTool } from "./tool-round";

/** The node type that a subclass of `LlmNode` stands for. */
export function nodeTypeOf(kind: LlmNodeClass): AnyNodeType {
  const { type, configSchema, fields, palette, check } = kind;
  const run: NodeType["run"] = (_, context) => Invocation.fire(context as LoopContext, kind);
  return { type, configSchema, fields, palette, check, run, ...CONVERSING };
}

const CONVERSING = { repeatable: true, isModel: true, converses: true, outputs: ["text", "value"] };

/**
 * A stage of a conversation, a worker, or a nested call: the graph or the caller decides which. Each
 * invocation has an instance of its own. Hooks may run again in a replay, so their I/O goes through `context`.
 */
export abstract class LlmNode<
  State extends GraphState = GraphState,
  LocalState = Record<string, unknown>,
  Output = string,
> {
  /** For the compiler alone. */
  declare readonly output?: Output;
  /** @internal */
  declare invocation: Invocation;

  /** Runs the node as internal work of a custom node type. */
  static invoke<Output>(
    this: LlmNodeClass<Output>,
    context: NodeContext<unknown>,
    message?: string | Message,
  ): Promise<string | Output> {
    // biome-ignore lint/complexity/noThisInStatic: it is the subclass that is invoked.
    return Invocation.within((context as LoopContext).fork(), this, message) as Promise<string | Output>;
  }

  /** The system prompt, built once `onEnter` has ended. */
  abstract getPrompt(state: Readonly<State>): string | Promise<string>;

  /** Tools, or the names of the Flow's. A tool may return an outcome; any other value is its answer to the model. */
  getTools(): readonly NodeTool[] {
    return [];
  }

  /** Which model to call, and how. */
  getLlmConfig(): LlmConfig {
    return {};
  }

  /** The node's own state, with what has been saved so far. */
  getState(): Readonly<Partial<LocalState>> {
    return this.invocation.localState as Partial<LocalState>;
  }

  /** Merges into the node's own state. It is published only if the invocation succeeds. */
  saveState(patch: Partial<LocalState>): void {
    this.invocation.save(patch);
  }

  /** Merges into the graph's context. Internal work may not. */
  saveContext(patch: Partial<State["context"]>): void {
    this.invocation.saveContext(patch);
  }

  /** The graph's state, with what has been saved so far. */
  get graphState(): Readonly<State> {
    return this.invocation.state as unknown as State;
  }

  /** For recorded calls: models, tools, `record` and the rest. */
  get context(): NodeContext<JsonObject> {
    return this.invocation.context;
  }

  /** Aborts when the run stops. */
  get signal(): AbortSignal {
    return this.context.signal;
  }

  /** Runs another node as internal work, and gives its output. Its state and usage are published with this node's. */
  invoke<ChildOutput>(
    child: LlmNodeClass<ChildOutput>,
    message?: string | Message,
  ): Promise<string | ChildOutput> {
    return this.invocation.invoke(child, message) as Promise<string | ChildOutput>;
  }

  /**
   * Runs code in the sandbox, as a hook or a tool of this node: the body of an async function of `args`, with `state`,
   * `getState`, `saveState`, `saveContext` and the outcome builders. Gives what it returns, which may be an outcome.
   */
  evaluate(code: string, args: object = {}): Promise<unknown> {
    return evaluateHook(this.invocation, code, args);
  }

  /** Gives the invocation's input, or nothing to leave it out. `priorNode` is the caller of a nested invocation. */
  protected onEnter(message: Message | undefined, _priorNode?: string): Maybe<Message | null> {
    return message;
  }

  /** Gets accepted text, `direct` text or a `taskResult`. Giving nothing leaves it as it is. */
  protected onResponse(_response: string | Output, _state: Readonly<State>): Maybe<ResponseOutcome<Output>> {}

  /** Runs once after success, before anything is published. */
  protected onExit(_context: LlmNodeExitContext<State, Output>): void | Promise<void> {}

  /** Gives false, or the reason, to reject a reply and have it asked for again. */
  protected checkResponse(_candidate: ModelReply): Maybe<boolean | string> {}

  /** Gives true to make a failed call again. Rate limits and outages have been waited out already. */
  protected shouldRetryLlmError(_error: LlmError, _attempt: number): Maybe<boolean> {}

  /** A content filter has withheld the reply. */
  protected onLlmBlocked(_error: LlmError): Maybe<Recovery> {}

  /** The model has given nothing, however often it was asked. */
  protected onEmptyModelResponse(): Maybe<Recovery> {}

  /** The last resort, for any fault that the hooks above leave. */
  protected onLlmError(_error: LlmError): Maybe<Recovery | ModelSwitch> {}

  /** In JSON mode, after the repair round has failed too. It may give JSON to use in place of the text. */
  protected onInvalidJsonResponse(_text: string, _fault: string): Maybe<string> {}
}
