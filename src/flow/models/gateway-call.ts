import type { Compacts, ModelReply, Prompt, Usage } from "../../contracts/model";
import type { CallAddress, ReplyMarks } from "../../run/events/event-fields";

/** One call of a model. */
export interface GatewayCall {
  /** A name in the Flow's `models`. */
  model: string;
  request: Prompt;
  /** The same for this call in every try at it, and for no other call of the run. */
  callId: string;
  /** The cell or the node's try that asks, unless it is an agent's turn. */
  scope?: string;
  /** The call that it is, or for an agent's turn, the one that started the agent. */
  owner?: CallAddress;
  isQuery?: boolean;
  /** Its reply is for Tabloom's own use, and is not streamed. */
  isAside?: boolean;
  compacts?: Compacts;
  /** For the whole call, its waits included. */
  timeoutMs?: number;
  /** A ceiling on the reply's tokens, which is lowered to what the budget has left. */
  tokenCap?: number;
  /** Cuts the call off. */
  signal: AbortSignal;
  /** Keeps any further request from being sent, and lets one that is under way finish. */
  windDown: AbortSignal;
  /** Looks at the reply's text before it is recorded. */
  review?(text: string): Promise<void>;
  /** Puts the answer in the journal, before anything else can happen. */
  record(answer: Answer): void;
}

/** A model's reply, with what is noted beside it in the journal. */
export interface Answer extends ReplyMarks {
  reply: ModelReply & { model: string; usage: Usage };
  /** What the event that records it must add to the run's usage. */
  usage: Usage;
}

/** The way to a run's models. */
export interface Gateway {
  /** Resolves once the answer is recorded. Rejects with a `ModelError`, a `RunFailure`, or a signal's reason. */
  ask(call: GatewayCall): Promise<void>;
  /** Puts what is known of all the models in the run's settings, for prompts to tell. */
  describeModels(): Promise<void>;
}
