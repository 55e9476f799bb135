// What several firings add to. Their changes are taken in the order of `later`, whichever landed first, and a reader
// sees only those in its seen. Without a seen, all are read.
import type { JsonObject } from "../../base/json";
import type { Message, Summary } from "../../contracts/model";
import { type Firing, later } from "../execute/firing";
import type { VectorClock, Write } from "./vector-clock";

export interface Change {
  firing: Firing;
  write: Write;
}

/** Puts an entry in its place, and gives that place. */
function insert<Entry extends Change>(entries: Entry[], entry: Entry): number {
  const place = entries.findLastIndex((other) => later(other, entry) === entry) + 1;
  entries.splice(place, 0, entry);
  return place;
}

/** The last write of each chain, which shows without a search whether a seen has all of a value's changes. */
class LastWrites {
  readonly #byChain = new Map<Write["chain"], Write>();

  add(write: Write): void {
    this.#byChain.set(write.chain, write);
  }

  areIn(seen?: VectorClock): boolean {
    return !seen || this.#byChain.values().every((write) => seen.has(write));
  }
}

export class Fields {
  readonly #last = new LastWrites();
  /** Each with the value that it and all before it leave. */
  readonly #changes: (Change & { apply(old: JsonObject): JsonObject; value: JsonObject })[] = [];

  constructor(private readonly initial: JsonObject = {}) {}

  at(seen?: VectorClock): JsonObject {
    if (this.#last.areIn(seen)) return this.#changes.at(-1)?.value ?? this.initial;
    const firstUnseen = this.#changes.findIndex(({ write }) => !seen?.has(write));
    return this.#changes
      .slice(firstUnseen)
      .filter(({ write }) => seen?.has(write))
      .reduce((value, { apply }) => apply(value), this.#changes[firstUnseen - 1]?.value ?? this.initial);
  }

  set(change: Change, value: JsonObject): void {
    this.#add(change, () => value);
  }

  merge(change: Change, patch: JsonObject): void {
    this.#add(change, (old) => Object.freeze({ ...old, ...patch }));
  }

  #add({ firing, write }: Change, apply: (old: JsonObject) => JsonObject): void {
    this.#last.add(write);
    const place = insert(this.#changes, { firing, write, apply, value: this.initial });
    let value = this.#changes[place - 1]?.value ?? this.initial;
    for (const change of this.#changes.slice(place)) {
      value = change.apply(value);
      change.value = value;
    }
  }
}

export class Transcript {
  readonly #additions: (Change & { messages: readonly Message[]; summary?: Summary })[] = [];
  readonly #last = new LastWrites();
  #all: Message[] = [];

  at(seen?: VectorClock): Message[] {
    if (this.#last.areIn(seen)) return this.#all.slice();
    return this.#additions.flatMap(({ write, messages }) => (seen?.has(write) ? messages : []));
  }

  summaryAt(seen: VectorClock): Summary | undefined {
    return this.#additions.findLast(({ summary, write }) => summary && seen.has(write))?.summary;
  }

  add(change: Change, messages: readonly Message[], summary?: Summary): void {
    this.#last.add(change.write);
    const isLast = insert(this.#additions, { ...change, messages, summary }) === this.#additions.length - 1;
    if (isLast) for (const message of messages) this.#all.push(message);
    else this.#all = this.#additions.flatMap((added) => added.messages);
  }
}
