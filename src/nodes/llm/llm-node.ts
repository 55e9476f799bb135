import type { JsonObject } from "../../base/json";
import type { GraphState } from "../../contracts/conversation";
import type { Message, ModelReply, Usage } from "../../contracts/model";
import type { ModelCall, NodeContext, NodeType } from "../../contracts/node";
import type { Invocation } from "./invocation";
import type { ModelSwitch, Outcome, OutcomeKind } from "./outcomes";
import type { LlmError, Maybe, Recovery } from "./runner";
import type { NodeTool } from "./tool-round";

export type LlmConfig = Pick<ModelCall, "model" | "temperature" | "maxTokens" | "stop" | "effort">;

export type LlmNodeExitOutcome<Output = string> =
  | { readonly kind: "reply"; readonly response: string }
  | { readonly kind: "taskResult"; readonly value: Output }
  | { readonly kind: "go"; readonly targets: readonly [string] }
  | { readonly kind: "fanout"; readonly targets: readonly [string, string, ...string[]] }
  | { readonly kind: "directTo"; readonly targets: readonly [string]; readonly response: string }
  | { readonly kind: "finish"; readonly response: string };

export interface LlmNodeExitContext<State extends GraphState = GraphState, Output = string> {
  readonly nodeId: string;
  readonly mode: "conversation" | "internal";
  /** With all that the invocation has staged. */
  readonly state: Readonly<State>;
  readonly outcome: LlmNodeExitOutcome<Output>;
  /** Of this invocation, and those nested in it. */
  readonly usage: Usage;
}

/** What `onResponse` may give in place of the accepted output. */
export type ResponseOutcome<Output = string> = string | Outcome<Exclude<OutcomeKind, "stay">, Output, never>;

export interface LlmNodeClass<Output = unknown> {
  readonly type: string;
  new (): { readonly output?: Output };
}

/** What the node types of all `LlmNode`s have in common. */
export const STAGE = { repeatable: true, isModel: true, converses: true, outputs: ["text", "value"] };

export function nodeTypeOf(kind: LlmNodeClass): NodeType {
  return {
    type: kind.type,
    ...STAGE,
    run: (_, context) => context.fireAs(kind),
  };
}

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
    return context.invoke(this, message) as Promise<string | Output>;
  }

  /** The system prompt, built once `onEnter` has ended. */
  abstract getPrompt(state: Readonly<State>): string | Promise<string>;

  /** Tools, or the names of the Flow's. A tool may return an outcome; any other value is its answer to the model. */
  getTools(): readonly NodeTool[] {
    return [];
  }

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
    return this.invocation.context as NodeContext;
  }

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

  /** Gives the invocation's input, or nothing to leave it out. `priorNode` is the caller of a nested invocation. */
  protected onEnter(message: Message | undefined, _priorNode?: string): Maybe<Message | null> {
    return message;
  }

  /** Gets accepted text, `direct` text or a `taskResult`. Giving nothing leaves it as it is. */
  protected onResponse(_response: string | Output, _state: Readonly<State>): Maybe<ResponseOutcome<Output>> {}

  /** Runs once after success, before anything is published. */
  protected onExit(_context: LlmNodeExitContext<State, Output>): void | Promise<void> {}

  protected checkResponse(_candidate: ModelReply): Maybe<boolean | string> {}

  protected shouldRetryLlmError(_error: LlmError, _attempt: number): Maybe<boolean> {}

  protected onLlmBlocked(_error: LlmError): Maybe<Recovery> {}

  protected onEmptyModelResponse(): Maybe<Recovery> {}

  protected onLlmError(_error: LlmError): Maybe<Recovery | ModelSwitch> {}

  /** In JSON mode, after the repair round has failed too. It may give JSON to use in place of the text. */
  protected onInvalidJsonResponse(_text: string, _fault: string): Maybe<string> {}
}
