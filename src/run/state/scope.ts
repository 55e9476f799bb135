import type { Json } from "../../base/json";
import { sameJson } from "../../base/json";
import { unhandled } from "../events/events";
import type { NodeStarted } from "../events/graph-events";
import type { FlowActed } from "../events/run-events";
import type { CallAsked, CallEnded, CallStarted, ScopeEvent } from "../events/scope-events";

/** How a call, or the agent or graph that it started, has ended. */
export type CallEnding = Pick<CallEnded, "value" | "error">;

/** One call of a piece of code. */
export interface Caller {
  scope: Scope;
  call: number;
}

/** An agent or a graph that a call has started. */
export interface NestedWork {
  readonly id: string;
  /** The call that started it, or that took it over in a retry. Absent if the run is about it. */
  caller?: Caller;
  /** Absent until it has ended. */
  readonly report?: CallEnding;
}

/** A side effect: a call or a node that is not repeatable, from its intent on. */
export interface Effect {
  intent: CallStarted | NodeStarted | FlowActed;
  /** Absent while it is under way, and if it was cut off. */
  end?: Pick<CallEnded, "error">;
}

/** All that the journal says about one call. */
export interface CallRecord {
  asked?: CallAsked;
  answer?: Json;
  /** A person has approved it in this store, and not in one that the run was imported from. */
  isApproved?: boolean;
  started?: CallStarted;
  /** The agent or graph that the call started, and how that has ended. */
  work?: NestedWork;
  report?: CallEnding;
  ended?: CallEnded;
  /** The call itself, if it is a side effect, or else those of the agents, graphs or Flow that it started. */
  effects?: Effect[];
}

/** The record of one piece of code, a cell or a node's try: enough to run it again to the same point. */
export abstract class Scope {
  readonly calls = new Map<number, CallRecord>();
  /** In the order that the code was handed them. */
  readonly results: CallEnded[] = [];
  /** The calls that have ended with `OUTCOME_UNKNOWN`. */
  readonly unknown: CallRecord[] = [];
  readonly clock: [time: number, count: number][] = [];
  readonly browser: string[] = [];
  /** Questions and approvals that nobody has answered. */
  readonly unanswered = new Set<CallAsked>();
  /** The calls whose wait is over, as a person has answered or their nested work has ended, in that order. */
  readonly unblocked: number[] = [];
  /** The agents and graphs that its calls started. */
  readonly nested: NestedWork[] = [];
  /** How many results the code had taken when it last came to rest, to wait for sub-agents or people. */
  restedAt?: number;
  /** The actions that it has been charged. */
  actions = 0;
  /** How many queries it had made when it last made several at once. */
  queries = 0;

  constructor(readonly id: string) {}

  /** The code has begun and not ended. */
  abstract get isOpen(): boolean;

  /** The agent or the walk that the code is part of. */
  abstract get partOf(): NestedWork;

  /** The depth of an agent that this code starts. */
  abstract get nestedDepth(): number;

  /** Whether a replay must make this call with the very arguments of its record. */
  protected abstract comparesArgsOf(name: string): boolean;

  record(call: number): CallRecord {
    const record = this.calls.get(call) ?? {};
    this.calls.set(call, record);
    return record;
  }

  /** Whether the code has been told of this very call that its outcome is unknown, and may not start it again. */
  isInDoubt({ name, args }: { name: string; args: Json }): boolean {
    return this.unknown.some(({ started }) => started?.name === name && sameJson(started.args, args));
  }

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
    switch (event.type) {
      case "call_asked": {
        const record = this.record(event.call);
        if (record.asked) this.unanswered.delete(record.asked);
        Object.assign(record, { asked: event, answer: undefined, isApproved: undefined });
        this.unanswered.add(event);
        break;
      }
      case "call_answered": {
        const record = this.record(event.call);
        record.answer = event.answer;
        record.isApproved = event.answer === true && !event.imported;
        this.unblocked.push(event.call);
        if (record.asked) this.unanswered.delete(record.asked);
        break;
      }
      case "call_started":
        this.record(event.call).started = event;
        if (event.sideEffect) noteEffect({ intent: event }, { scope: this, call: event.call });
        break;
      case "call_ended": {
        const record = this.record(event.call);
        record.ended = event;
        this.results.push(event);
        if (event.error?.code === "OUTCOME_UNKNOWN") this.unknown.push(record);
        if (record.started?.sideEffect) for (const effect of record.effects ?? []) effect.end = event;
        break;
      }
      case "clock_read":
        for (const reading of event.readings) this.clock.push(reading);
        break;
      case "browser_read":
        this.browser.push(event.answers);
        break;
      case "queries_made":
        this.queries = event.count;
        break;
      case "scope_parked":
        this.restedAt = this.results.length;
        break;
      case "action_charged":
        this.actions++;
        break;
      default:
        unhandled(event);
    }
  }
}

/** A call, the call that started the agent or graph that made it, and so on up to the root. */
export function* callersFrom(first?: Caller): Generator<Caller> {
  for (let caller = first; caller; caller = caller.scope.partOf.caller) yield caller;
}

/** Notes a side effect on the call that had it, and on every call that has led there. */
export function noteEffect(effect: Effect, first?: Caller): Effect {
  for (const { scope, call } of callersFrom(first)) {
    const record = scope.record(call);
    record.effects ??= [];
    record.effects.push(effect);
  }
  return effect;
}
