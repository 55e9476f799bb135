import { newId } from "../base/hash";
import type { Draft, RunEvent } from "./events/events";
import { isAgentEvent } from "./events/guards";
import { State } from "./state/state";

/** Equal strings from this length on are kept in memory once. */
const SHARED_LENGTH = 2 ** 16;

/** Where a branch left the run that it came from. */
export interface Origin {
  id: string;
  step: number;
}

/** A run's events, which only ever grow, and the state at their end. */
export class Journal {
  readonly events: RunEvent[] = [];
  readonly state: State;
  /** The journal that this one shares its first events with. */
  base?: { journal: Journal; length: number };
  /** While the journal is being driven, its length when that began. */
  drivenFrom?: number;
  /** Asks its driver to start nothing more. */
  paused = false;
  readonly #listeners = new Set<(events: readonly RunEvent[]) => void>();
  #texts = new Map<string, string>();

  constructor(
    readonly id = newId(),
    readonly origin?: Origin,
    /** The bytes of its files, by `blobKey`. A branch has the same map, so it may hold more than this journal needs. */
    readonly blobs = new Map<string, Blob>(),
  ) {
    this.state = new State(blobs);
  }

  /** It is a branch in which no agent has moved or been steered since its fork. */
  get isUntouched(): boolean {
    return this.base !== undefined && !this.events.slice(this.base.length).some(isAgentEvent);
  }

  /** Appends a group of events, which nobody sees or stores in part. The journal takes over their values. */
  append(drafts: readonly Draft[], elapsed = this.state.elapsed): void {
    if (drafts.length === 0) return;
    const at = Date.now();
    const events = drafts.map((draft) => this.#add(this.#stamp(draft, at, elapsed)));
    for (const listener of this.#listeners) listener(events);
  }

  /** Adds an event that was stamped before. */
  restore(event: RunEvent): void {
    this.#add(this.#freeze(event));
  }

  subscribe(listener: (events: readonly RunEvent[]) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The state after the first events. For an earlier point it is worked out afresh. */
  stateAt(length: number): State {
    if (length === this.events.length) return this.state;
    const state = new State(this.blobs);
    for (const event of this.events.slice(0, length)) state.apply(event);
    return state;
  }

  /** A new run with this one's first events. */
  fork(length: number): Journal {
    const step = this.state.steps.findLastIndex((snapshot) => snapshot.length <= length);
    const fork = new Journal(newId(), { id: this.id, step: Math.max(step, 0) }, this.blobs);
    fork.base = { journal: this, length };
    fork.#texts = this.#texts;
    for (const event of this.events.slice(0, length)) fork.#add(event);
    return fork;
  }

  #add(event: RunEvent): RunEvent {
    this.state.apply(event);
    this.events.push(event);
    return event;
  }

  /** Fields are copied, and not deleted where they are undefined: that would make each later look at the event slow. */
  #stamp(draft: Draft, at: number, elapsed: number): RunEvent {
    const event: Record<string, unknown> = {};
    for (const field in draft) {
      const value = draft[field as keyof Draft];
      if (value !== undefined) event[field] = this.#freeze(value);
    }
    event.id = `e${this.events.length}`;
    event.at = at;
    event.elapsed = elapsed;
    if (isAgentEvent(draft as RunEvent))
      event.seq = this.state.agents.get(draft.agentId ?? "")?.events.length ?? 0;
    return Object.freeze(event) as unknown as RunEvent;
  }

  #freeze<Value>(value: Value): Value {
    if (typeof value === "string")
      return value.length < SHARED_LENGTH ? value : (this.#shared(value) as Value);
    if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
    for (const key of (Array.isArray(value) ? value.keys() : Object.keys(value)) as Iterable<keyof Value>) {
      const part = value[key];
      if (part === undefined) delete value[key];
      else if (typeof part === "object") this.#freeze(part);
      else if (typeof part === "string" && part.length >= SHARED_LENGTH) value[key] = this.#freeze(part);
    }
    return Object.freeze(value);
  }

  /** The copy that is kept of a long text. It is found by a sample, since a Map would read the whole text to look it up. */
  #shared(text: string): string {
    const key = text.length + text.slice(text.length / 2, text.length / 2 + 256);
    const known = this.#texts.get(key);
    if (known === undefined) this.#texts.set(key, text);
    return known === text ? known : text;
  }
}
