// What several firings add to. Their changes are taken in the order of `later`, whichever landed first, and a reader
// sees only those in its past. Without a past, all are read.
import type { JsonObject } from "../run/json";
import type { Message } from "../run/model";
import { type Firing, later } from "./firing";
import type { Past, Write } from "./past";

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

export class Fields {
  /** Each with the value that it and all before it leave. */
  readonly #changes: (Change & { apply(old: JsonObject): JsonObject; value: JsonObject })[] = [];

  constructor(private readonly initial: JsonObject = {}) {}

  at(past?: Past): JsonObject {
    const firstUnseen = past ? this.#changes.findIndex(({ write }) => !past.has(write)) : -1;
    if (firstUnseen < 0) return this.#changes.at(-1)?.value ?? this.initial;
    return this.#changes
      .slice(firstUnseen)
      .filter(({ write }) => past?.has(write))
      .reduce((value, { apply }) => apply(value), this.#changes[firstUnseen - 1]?.value ?? this.initial);
  }

  set(change: Change, value: JsonObject): void {
    this.#add(change, () => value);
  }

  merge(change: Change, patch: JsonObject): void {
    this.#add(change, (old) => Object.freeze({ ...old, ...patch }));
  }

  #add({ firing, write }: Change, apply: (old: JsonObject) => JsonObject): void {
    const place = insert(this.#changes, { firing, write, apply, value: this.initial });
    let value = this.#changes[place - 1]?.value ?? this.initial;
    for (const change of this.#changes.slice(place)) {
      value = change.apply(value);
      change.value = value;
    }
  }
}

export class Transcript {
  readonly #additions: (Change & { messages: readonly Message[] })[] = [];
  #all: Message[] = [];

  at(past?: Past): Message[] {
    if (!past) return this.#all.slice();
    return this.#additions.flatMap(({ write, messages }) => (past.has(write) ? messages : []));
  }

  add(change: Change, messages: readonly Message[]): void {
    const isLast = insert(this.#additions, { ...change, messages }) === this.#additions.length - 1;
    if (isLast) for (const message of messages) this.#all.push(message);
    else this.#all = this.#additions.flatMap((added) => added.messages);
  }
}
