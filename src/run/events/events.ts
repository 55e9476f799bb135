import type { Failure } from "../../base/errors";
import type { Json } from "../../base/json";
import type { Settings } from "../../contracts/limits";
import type { ModelReply, Summary, Usage } from "../../contracts/model";
import type { FileChange } from "../../contracts/workspace";
import type { Owner } from "../state/scope";
import type { FailedItem } from "../views/items";
import type { AgentEvent, ReplyMarks, Stamp } from "./agent-events";
import type { GraphEvent } from "./graph-events";

interface Scoped extends Stamp {
  /** The piece of code that this belongs to. It is the `id` of a cell's `exec_action`, or of a `node_started`. */
  scope: string;
}

interface OfCall extends Scoped {
  /** Counts from 0 in each scope. */
  call: number;
}

interface Made extends OfCall {
  name: string;
  args: Json;
  /** Where a node's code made it, if that is not simply `call`: "2.0" is the first call inside its third. */
  path?: string;
}

/** A call waits for a person: for an answer, or for approval. */
export interface CallAsked extends Made {
  type: "call_asked";
  kind: "question" | "approval";
  /** The answers to pick from. */
  choices?: string[];
}

export interface CallAnswered extends OfCall {
  type: "call_answered";
  answer: Json;
  /** It came in an archive, so it is not this person's approval. */
  imported?: true;
}

/** The intent to make a call. For a side effect, it is on disk before the call starts. */
export interface CallStarted extends Made {
  type: "call_started";
  /** From a node: what the same call is known by in each try. One follows from what it asks, one from what led to it. */
  key?: string;
  place?: string;
  /** The call takes over the agent or graph of this call in a failed try. */
  resumes?: Owner;
  /** The call's effect is stored under this, so that making it again changes nothing. */
  receipt?: string;
  /** The call starts agents or a graph, whose own events follow. */
  nested?: true;
  /** The call is not repeatable. */
  sideEffect?: true;
}

/** Code is handed its results in the order of these events, live and in every replay. */
export interface CallEnded extends OfCall, ReplyMarks {
  type: "call_ended";
  value?: Json;
  /** For a model call, `fault` is the kind of failure, and `room` the size to compact a history to. */
  error?: { message: string; code?: string; fault?: string; room?: number };
  usage?: Usage;
  changes?: FileChange[];
  /** For a model call, the model that answered. */
  model?: string;
  /** For a query: the text of the reply where `value` is not that, and what the model thought first. */
  reply?: string;
  reasoning?: string;
  /** The parts of a tool's result that are not JSON, and were replaced by text. */
  refused?: string[];
}

export interface ClockRead extends Scoped {
  type: "clock_read";
  readings: [time: number, count: number][];
}

/** What the browser told a cell about locales and URLs, so that a replay in another one is told the same. */
export interface BrowserRead extends Scoped {
  type: "browser_read";
  answers: string;
}

/** A cell has made queries side by side. `count` is of all that it has made, started or not. */
export interface QueriesMade extends Scoped {
  type: "queries_made";
  count: number;
}

/** The code can go no further until a person answers, or an agent or graph that it started ends. */
export interface ScopeParked extends Scoped {
  type: "scope_parked";
}

/** A `prompt` hop has taken one action from its budget. */
export interface ActionCharged extends Scoped {
  type: "action_charged";
}

/** Tokens that may be billed with no reply to show for them, or that a Flow used as a model has spent. */
export interface TokensSpent extends Stamp {
  type: "tokens_spent";
  usage: Usage;
  dollars?: number;
  model?: string;
  /** The code that made the call, and the call's number there, unless it was an agent's turn. */
  scope?: string;
  call?: number;
}

/** An agent's history has outgrown its model's context. From here on its prompts have this summary. */
export interface HistorySummarised extends Stamp, ReplyMarks {
  type: "history_summarised";
  agentId: string;
  summary: Summary;
  /** The call for the summary's notes, unless it has failed. */
  model?: string;
  reply?: string;
  usage?: Usage;
}

/** A reply that has been paid for. The next request with its hash takes it. */
export interface SpareReply {
  hash: string;
  /** The agent or node that asked. */
  agentId: string;
  reply: ModelReply & { model: string };
  /** Set where it is kept for this one call, which has yet to repair it. */
  callId?: string;
  lacks?: FailedItem[];
}

export interface RepliesOffered extends Stamp {
  type: "replies_offered";
  replies: SpareReply[];
}

/** The intent to call a Flow as a model, where its tools have side effects. */
export interface FlowCalled extends Stamp {
  type: "flow_called";
  callId: string;
}

/** A side effect inside a Flow that serves as a model has started or, with `end`, has ended. */
export interface FlowActed extends Stamp, Pick<CallStarted, "name" | "args"> {
  type: "flow_acted";
  /** The model call that it is part of. */
  owner: Owner;
  key: string;
  end?: Pick<CallEnded, "error">;
}

export interface RunConfigured extends Stamp {
  type: "run_configured";
  settings: Settings;
}

/** The run was stopped from outside its agents: by a fault, a limit or a person. */
export interface RunHalted extends Stamp {
  type: "run_halted";
  failure: Failure;
  /** What failed, where that is known: the scope of a node's try, or the `callId` of a call to a Flow. */
  about?: string;
  /** The kind of a model's failure, where that is the cause. */
  fault?: string;
}

export interface RunResumed extends Stamp {
  type: "run_resumed";
  /** A person has retried after `OUTCOME_UNKNOWN`, so the side effect that it was about may start again. */
  repeats?: string;
}

/** No graph in the run can move until a person does something. */
export interface RunWaiting extends Stamp {
  type: "run_waiting";
}

export type ScopeEvent =
  | CallAsked
  | CallAnswered
  | CallStarted
  | CallEnded
  | ClockRead
  | BrowserRead
  | QueriesMade
  | ScopeParked
  | ActionCharged;
export type RunEvent =
  | AgentEvent
  | GraphEvent
  | ScopeEvent
  | TokensSpent
  | HistorySummarised
  | RepliesOffered
  | FlowCalled
  | FlowActed
  | RunWaiting
  | RunConfigured
  | RunHalted
  | RunResumed;

/** An event before the journal has stamped it. */
export type Draft<Event = RunEvent> = Event extends RunEvent
  ? Omit<Event, "id" | "at" | "elapsed" | "seq">
  : never;
