import type { CallAsked, CallEnded, CallStarted, ClockRead, ScopeEvent } from "./events";
import type { Json } from "./json";

export interface CallRecord {
  asked?: CallAsked;
  answer?: Json;
  started?: CallStarted;
  ended?: CallEnded;
}

/** All that one piece of code got from outside: enough to run it again to the same point. */
export class Scope {
  readonly calls = new Map<number, CallRecord>();
  readonly results: CallEnded[] = [];
  readonly clock: ClockRead["readings"] = [];
  /** Questions and approvals that nobody has answered. */
  readonly unanswered = new Set<CallAsked>();
  /** How many results the code had taken when it last came to rest, to wait for children or people. */
  restedAt?: number;

  constructor(readonly id: string) {}

  apply(event: ScopeEvent): void {
    if (event.type === "clock_read") for (const reading of event.readings) this.clock.push(reading);
    else if (event.type === "scope_parked") this.restedAt = this.results.length;
    else this.#applyToCall(event);
  }

  #applyToCall(event: Extract<ScopeEvent, { call: number }>): void {
    const record = this.calls.get(event.call) ?? {};
    this.calls.set(event.call, record);
    switch (event.type) {
      case "call_asked":
        record.asked = event;
        this.unanswered.add(event);
        break;
      case "call_answered":
        record.answer = event.answer;
        if (record.asked) this.unanswered.delete(record.asked);
        break;
      case "call_started":
        record.started = event;
        break;
      case "call_ended":
        record.ended = event;
        this.results.push(event);
    }
  }
}
