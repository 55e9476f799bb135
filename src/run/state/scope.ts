import { type Json, sameJson } from "../../base/json";
import type { CallAsked, CallEnded, CallStarted, ClockRead, FlowActed, ScopeEvent } from "../events/events";
import type { NodeStarted } from "../events/graph-events";
import type { Agent } from "./agent";
import type { WalkRecord } from "./walks";

/** The call that started an agent or a graph from inside other code. */
export interface Owner {
  scope: string;
  call: number;
}

/** The same, with the scope itself. */
export interface Caller {
  scope: Scope;
  call: number;
}

/** A call or a node that is not repeatable, from its intent on. */
export interface Effect {
  intent: CallStarted | NodeStarted | FlowActed;
  /** Absent while it is under way, and if it was cut off. */
  end?: Pick<CallEnded, "error">;
}

export interface CallRecord {
  asked?: CallAsked;
  answer?: Json;
  /** The person at this store said yes. */
  isApproved?: boolean;
  started?: CallStarted;
  /** The agent or graph that the call started, and how that has ended. */
  work?: Agent | WalkRecord;
  report?: Pick<CallEnded, "value" | "error">;
  ended?: CallEnded;
  /** The call itself, if it is a side effect, or else those of the agents, graphs or Flow that it started. */
  effects?: Effect[];
}

/** All that one piece of code got from outside: enough to run it again to the same point. */
export abstract class Scope {
  readonly calls = new Map<number, CallRecord>();
  readonly results: CallEnded[] = [];
  /** The calls that have ended with `OUTCOME_UNKNOWN`. */
  readonly unknown: CallRecord[] = [];
  readonly clock: ClockRead["readings"] = [];
  readonly browser: string[] = [];
  /** Questions and approvals that nobody has answered. */
  readonly unanswered = new Set<CallAsked>();
  /** The calls that have had an answer or a report, in that order. */
  readonly news: number[] = [];
  /** The agents and graphs that its calls started. */
  readonly nested: (Agent | WalkRecord)[] = [];
  /** How many results the code had taken when it last came to rest, to wait for children or people. */
  restedAt?: number;
  /** The actions that it has been charged. */
  actions = 0;
  /** How many queries it had made when it last made several at once. */
  queries = 0;

  constructor(readonly id: string) {}

  abstract get isOpen(): boolean;

  record(call: number): CallRecord {
    const record = this.calls.get(call) ?? {};
    this.calls.set(call, record);
    return record;
  }

  /** Whether the code has been told of this very call that its outcome is unknown, and may not start it again. */
  isInDoubt({ name, args }: { name: string; args: Json }): boolean {
    return this.unknown.some(({ started }) => started?.name === name && sameJson(started.args, args));
  }

  /** Whether a replay must make this call with the very arguments of its record. */
  protected abstract comparesArgsOf(name: string): boolean;

  /** How a call that replayed code has made differs from the recorded one in its place. */
  departureOf({ id, name, args }: { id: number; name: string; args: Json }): string | undefined {
    const record = this.calls.get(id);
    const recorded = record?.asked ?? record?.started;
    if (!recorded) return undefined;
    if (recorded.name !== name) return `it called ${name} in place of ${recorded.name}`;
    return !this.comparesArgsOf(name) || sameJson(recorded.args, args)
      ? undefined
      : `it called ${name} with other arguments`;
  }

  apply(event: ScopeEvent): void {
    if (event.type === "clock_read") for (const reading of event.readings) this.clock.push(reading);
    else if (event.type === "browser_read") this.browser.push(event.answers);
    else if (event.type === "queries_made") this.queries = event.count;
    else if (event.type === "scope_parked") this.restedAt = this.results.length;
    else if (event.type === "action_charged") this.actions++;
    else this.#applyToCall(event);
  }

  #applyToCall(event: Extract<ScopeEvent, { call: number }>): void {
    const record = this.record(event.call);
    switch (event.type) {
      case "call_asked":
        if (record.asked) this.unanswered.delete(record.asked);
        record.answer = record.isApproved = undefined;
        record.asked = event;
        this.unanswered.add(event);
        break;
      case "call_answered":
        record.answer = event.answer;
        record.isApproved = event.answer === true && !event.imported;
        this.news.push(event.call);
        if (record.asked) this.unanswered.delete(record.asked);
        break;
      case "call_started":
        record.started = event;
        break;
      case "call_ended":
        record.ended = event;
        this.results.push(event);
        if (event.error?.code === "OUTCOME_UNKNOWN") this.unknown.push(record);
        if (record.started?.sideEffect) for (const effect of record.effects ?? []) effect.end = event;
    }
  }
}
