// Values that several firings add to. Each keeps its changes in the merge order, whichever landed first, and shows a
// reader only the changes that its `seen` has. A reader with no `seen`, such as `flow.inspect`, is shown them all.
import type { JsonObject } from "../../base/json";
import type { Message, Summary } from "../../contracts/model";
import { type Author, byAuthor } from "./merge-order";
import type { VectorClock, Write } from "./vector-clock";

/** Where a change comes from: `author` says how it is ordered, and `write` who can see it. */
export interface Source {
  author: Author;
  write: Write;
}

/** The changes to one value, in the merge order. */
class ChangeLog<Change extends Source> {
  readonly changes: Change[] = [];
  /** Whoever has seen the last write of each chain has seen them all, so the usual read takes no search. */
  readonly #lastOfChain = new Map<Write["chain"], Write>();

  /** Puts a change in its place, and gives that place. */
  insert(change: Change): number {
    this.#lastOfChain.set(change.write.chain, change.write);
    const place = this.changes.findLastIndex((other) => byAuthor(other, change) <= 0) + 1;
    this.changes.splice(place, 0, change);
    return place;
  }

  isAllIn(seen: VectorClock): boolean {
    return this.#lastOfChain.values().every((write) => seen.has(write));
  }
}

interface FieldsChange extends Source {
  apply(old: JsonObject): JsonObject;
  /** The object after this change and all those before it. */
  result: JsonObject;
}

/** An object that firings replace or patch. */
export class MergedFields {
  readonly #log = new ChangeLog<FieldsChange>();

  constructor(private readonly initial: JsonObject = {}) {}

  read(seen?: VectorClock): JsonObject {
    const { changes } = this.#log;
    if (!seen || this.#log.isAllIn(seen)) return this.#before(changes.length);
    const firstUnseen = changes.findIndex(({ write }) => !seen.has(write));
    return changes
      .slice(firstUnseen)
      .filter(({ write }) => seen.has(write))
      .reduce((value, { apply }) => apply(value), this.#before(firstUnseen));
  }

  set(source: Source, value: JsonObject): void {
    this.#add(source, () => value);
  }

  patch(source: Source, fields: JsonObject): void {
    this.#add(source, (old) => Object.freeze({ ...old, ...fields }));
  }

  #add({ author, write }: Source, apply: FieldsChange["apply"]): void {
    const place = this.#log.insert({ author, write, apply, result: this.initial });
    let value = this.#before(place);
    for (const change of this.#log.changes.slice(place)) {
      value = change.apply(value);
      change.result = value;
    }
  }

  #before(place: number): JsonObject {
    return this.#log.changes[place - 1]?.result ?? this.initial;
  }
}

/** A list of messages that firings append to, with summaries of its older ones. */
export class MergedTranscript {
  readonly #log = new ChangeLog<Source & { messages: readonly Message[]; summary?: Summary }>();
  #all: Message[] = [];

  read(seen?: VectorClock): Message[] {
    if (!seen || this.#log.isAllIn(seen)) return this.#all.slice();
    return this.#log.changes.flatMap(({ write, messages }) => (seen.has(write) ? messages : []));
  }

  latestSummary(seen: VectorClock): Summary | undefined {
    return this.#log.changes.findLast(({ summary, write }) => summary && seen.has(write))?.summary;
  }

  add(source: Source, messages: readonly Message[], summary?: Summary): void {
    const { changes } = this.#log;
    const place = this.#log.insert({ ...source, messages, summary });
    if (place === changes.length - 1) for (const message of messages) this.#all.push(message);
    else this.#all = changes.flatMap((change) => change.messages);
  }
}
