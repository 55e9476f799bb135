// A call from a cell or a node, and the ways to answer one. Tools and builtins make plans, and `Calls` carries them out.

import { messageOf, Refusal, RunFailure } from "../../base/errors";
import type { ModelError } from "../../model/model-error";
import type { Draft } from "../../run/events/events";
import type { CallEnded, CallStarted } from "../../run/events/scope-events";
import type { CallEnding } from "../../run/state/scope";
import { HALTED, UNWANTED } from "../driver/task";
import type { Answer, GatewayCall } from "../models/gateway-call";
import type { Nesting } from "./nesting";

export const UNKNOWN = "OUTCOME_UNKNOWN";

/** A call that some code has made. */
export interface CodeCall
  extends Pick<CallStarted, "name" | "args" | "path" | "key" | "place" | "receipt" | "resumes"> {
  id: number;
  /** It is made from inside another call, whose slot it shares. */
  isInner?: boolean;
  /** It is no call of the outside, but a slice of the node's own code in a sandbox. It runs in the node's slot. */
  isSlice?: boolean;
  /** In a retry: all that the code has been told so far is what the failed try was told. */
  followsRecord?: boolean;
}

/** What a call's `call_ended` event will say. */
export interface CallOutcome extends Omit<Draft<CallEnded>, "type" | "scope" | "call"> {
  /** Whether the files that it was worked out from have changed since, so that it must be worked out again. */
  isStale?(): boolean;
}

/** What must be done to answer a call. */
export type CallPlan = { needsApproval?: boolean } & (
  | { kind: "question"; choices?: string[] }
  | { kind: "timer"; ms: number }
  | NestedPlan
  | WorkPlan
  | ModelPlan
);

/** Makes the plan for a call. What it throws rejects the call. */
export type PlanMaker = (call: CodeCall) => CallPlan | Promise<CallPlan>;

/** A function of the host's, as in `{ kind: "work", repeatable: true, perform: async () => ({ value: 42 }) }`. */
export interface WorkPlan {
  kind: "work";
  /** False for a side effect. An `idempotent` one may be started again with the same key. */
  repeatable: boolean | "idempotent";
  perform(signal: AbortSignal, idempotencyKey?: string): Promise<CallOutcome>;
}

/** Agents or a graph, which run inside the same journal. */
export interface NestedPlan {
  kind: "nested";
  /** The events that start them. `nesting` keeps to the run's limits, and finds ids that are free. */
  start(nesting: Nesting, call: number): Draft[];
  /** For sub-agents, which start together once their cell can do nothing else: the result when they have ended. */
  collect?(): CallEnding;
}

/** One call of a model. */
export interface ModelPlan {
  kind: "model";
  question: Omit<GatewayCall, "scope" | "signal" | "windDown" | "record">;
  /** Makes images for the first user message of the question. */
  images?(signal: AbortSignal): Promise<string[]>;
  /** The result for an answer, or a further question whose answer takes its place. */
  onAnswer(answer: Answer): CallOutcome | ModelPlan;
  /** The result for a failure. It throws what should fail the run instead. */
  onError(error: ModelError): CallOutcome;
}

/** Where a call is among its code's: "2.0" is the first call made inside the third. */
export function pathOf({ id, path }: Pick<CodeCall, "id" | "path">): string {
  return path ?? String(id);
}

/** The result of a side effect that was cut off. */
export function unknownOutcome({ name }: Pick<CodeCall, "name">): CallOutcome {
  const message = `The run stopped while ${name} was under way, so it may or may not have taken effect. It was not started again.`;
  return { error: { code: UNKNOWN, message } };
}

/** What a call throws is its result, unless it says that the run is ending, or no longer wants one. */
export function asOutcome(error: unknown): CallOutcome {
  if (error instanceof RunFailure || error === UNWANTED || error === HALTED) throw error;
  const { code, fault } = Object(error);
  // These codes still hold for the call around the one that they came from.
  const keepsCode = error instanceof Refusal || code === UNKNOWN || code === "LLM_FAILED";
  return { error: { message: messageOf(error), ...(keepsCode && { code, fault }) } };
}
