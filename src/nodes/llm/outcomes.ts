// What a tool or a hook may ask for. A chat node's sandbox gets these builders too, so this imports only types.

import type { Json, JsonObject } from "../../base/json";
import type { NodeAddress, Patch } from "../../contracts/conversation";
import type { Message, Usage } from "../../contracts/model";
import type { StateChange } from "../../run/events/graph-events";

export type OutcomeKind = "stay" | "direct" | "taskResult" | "go" | "directTo" | "fanout" | "finish";

/** An outcome as the journal keeps it. */
export interface OutcomeData {
  kind: OutcomeKind;
  text?: string;
  value?: Json;
  targets?: NodeAddress[];
  message?: Message;
  state?: JsonObject;
  feedback?: string;
  /** The call did not run, or its outcome is not known. The feedback says why. */
  refused?: true;
  messages?: Message[];
  /** What the tool saved, wrote to containers and spent while it ran, which count again in a replay that does not run it. */
  patches?: Patch[];
  writes?: StateChange[];
  usage?: Usage;
}

/** A node's id, or a class that one node of the graph has. */
type Target<Local = JsonObject> =
  string | { readonly type: string; prototype: { getState(): Readonly<Partial<Local>> } };

type Cleanup = () => void | Promise<void>;

const asMessage = (message: string | Message): Message =>
  typeof message === "string" ? { role: "user", content: message } : message;

/** What a tool or a hook asks for: another round, a reply, or a handover. Make one with `stay`, `go` and the like. */
export class Outcome<Kind extends OutcomeKind = OutcomeKind, Value = unknown, Local = JsonObject> {
  /** For the compiler alone. */
  declare readonly value?: Value;

  constructor(
    readonly data: OutcomeData & { kind: Kind },
    readonly cleanups: readonly Cleanup[] = [],
  ) {}

  /** The message that the target takes as its input. */
  withMessage(
    this: Outcome<"go" | "fanout", Value, Local>,
    message: string | Message,
  ): Outcome<Kind, Value, Local> {
    return this.with({ message: asMessage(message) }) as Outcome<Kind, Value, Local>;
  }

  /** A patch for the target's own state. */
  withState(
    this: Outcome<"go" | "directTo" | "fanout", Value, Local>,
    patch: Partial<Local>,
  ): Outcome<Kind, Value, Local> {
    return this.with({ state: { ...this.data.state, ...patch } as JsonObject }) as Outcome<
      Kind,
      Value,
      Local
    >;
  }

  /** From a tool: the answer that the model sees. */
  withToolFeedback(feedback: string): Outcome<Kind, Value, Local> {
    return this.with({ feedback });
  }

  /** From a tool: messages, with attachments perhaps, for this node's history. */
  withMessages(...messages: (string | Message)[]): Outcome<Kind, Value, Local> {
    return this.with({ messages: [...(this.data.messages ?? []), ...messages.map(asMessage)] });
  }

  /** From a tool: something to do when the invocation ends, however it ends. It does not outlive the page. */
  withCleanup(cleanup: Cleanup): Outcome<Kind, Value, Local> {
    return new Outcome(this.data, [...this.cleanups, cleanup]);
  }

  /** @internal */
  with(more: Partial<Omit<OutcomeData, "kind">>): Outcome<Kind, Value, Local> {
    return new Outcome({ ...this.data, ...more }, this.cleanups);
  }
}

const addressOf = (target: Target<unknown>): NodeAddress =>
  typeof target === "string" ? target : { type: target.type };

/** Another round, in which the model sees this as the tool's answer. */
export const stay = (feedback = "Done."): Outcome<"stay", never> => new Outcome({ kind: "stay", feedback });

/** This text, in place of a reply from the model. */
export const direct = (text: string): Outcome<"direct", never> => new Outcome({ kind: "direct", text });

/** Typed data for `onResponse`. */
export const taskResult = <Value>(value: Value): Outcome<"taskResult", Value> =>
  new Outcome({ kind: "taskResult", value: value as Json });

/** The target runs in this turn. */
export const go = <Local = JsonObject>(target: Target<Local>): Outcome<"go", never, Local> =>
  new Outcome({ kind: "go", targets: [addressOf(target)] });

/** The user is told this text, and the target takes the next turn. */
export const directTo = <Local = JsonObject>(
  target: Target<Local>,
  text: string,
): Outcome<"directTo", never, Local> => new Outcome({ kind: "directTo", targets: [addressOf(target)], text });

/** The targets run side by side. */
export const fanout = (
  ...targets: [Target<unknown>, Target<unknown>, ...Target<unknown>[]]
): Outcome<"fanout", never> => new Outcome({ kind: "fanout", targets: targets.map(addressOf) });

/** The run completes with this text. */
export const finish = (text: string): Outcome<"finish", never> => new Outcome({ kind: "finish", text });

/** What `retryWithModel` gives. */
export interface ModelSwitch {
  retryWithModel: string;
}

/** From `onLlmError`: goes on with another of the Flow's models, for the rest of the invocation. */
export const retryWithModel = (name: string): ModelSwitch => ({ retryWithModel: name });
