// The types that the hooks of the model loop and of `LlmNode` take and give.

import type { GraphState } from "../../contracts/conversation";
import type { ModelReply, Usage } from "../../contracts/model";
import type { AnyNodeType } from "../../contracts/node";
import type { ModelCall } from "../../contracts/node-context";
import type { ModelSwitch, Outcome, OutcomeKind } from "./outcomes";

export type Awaitable<T> = T | Promise<T>;
/** What a hook gives: a value or nothing, at once or as a promise. */
// biome-ignore lint/suspicious/noConfusingVoidType: a hook that has nothing to say need not return.
export type Maybe<T> = Awaitable<T | void>;

/** A model call that failed for good. */
export interface LlmError extends Error {
  code: "LLM_FAILED";
  /** Such as `key`, `rate_limit`, `server`, `timeout`, `blocked`, `truncated`, `empty` or `rejected`. */
  fault: string;
}

/** Text or an outcome that stands in for the model's reply. */
export type Recovery = string | Outcome;

/** Hooks that judge the model's replies, and recover from its faults. */
export interface LlmLifecycle {
  /** Gives false, or the reason, to reject a reply. It is asked for again, and never enters the history. */
  checkResponse?(candidate: ModelReply): Maybe<boolean | string>;
  /** Whether to make a failed call again. Rate limits and outages have been waited out already. */
  shouldRetryLlmError?(error: LlmError, attempt: number): Maybe<boolean>;
  onLlmBlocked?(error: LlmError): Maybe<Recovery>;
  /** The model has given nothing, however often it was asked. */
  onEmptyModelResponse?(): Maybe<Recovery>;
  /** The last resort, for any fault that the hooks above leave. */
  onLlmError?(error: LlmError): Maybe<Recovery | ModelSwitch>;
}

/** The model that an `LlmNode` calls, and its options. */
export type LlmConfig = Pick<ModelCall, "model" | "temperature" | "maxTokens" | "stop" | "effort">;

/** How an invocation has ended. */
export type LlmNodeExitOutcome<Output = string> =
  | { readonly kind: "reply"; readonly response: string }
  | { readonly kind: "taskResult"; readonly value: Output }
  | { readonly kind: "go"; readonly targets: readonly [string] }
  | { readonly kind: "fanout"; readonly targets: readonly [string, string, ...string[]] }
  | { readonly kind: "directTo"; readonly targets: readonly [string]; readonly response: string }
  | { readonly kind: "finish"; readonly response: string };

/** What `onExit` is told. */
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

/** A subclass of `LlmNode`. Its static fields are those of a node type. */
export interface LlmNodeClass<Output = unknown>
  extends Pick<AnyNodeType, "configSchema" | "fields" | "palette" | "check"> {
  readonly type: string;
  new (): { readonly output?: Output };
}
