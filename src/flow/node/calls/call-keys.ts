import { hashOf, mix } from "../../../base/hash";

/** A longer string is sampled, so that a large input costs no more than a small one. */
const MAX_SAMPLES = 16_384;

/** What a call is known by from one try of a node to the next. */
export interface CallIdentity {
  /** From what it asks for, and how many like it came before: "the second `look({ id: 1 })`". Other calls do not change it. */
  key: string;
  /** From the result that it was made after: "the first `look` after that reply". Its own arguments do not change it. */
  place: string;
}

/** Names the calls of one context. */
export class CallKeys {
  readonly #counts = new Map<number, number>();
  /** The place of the call whose result came last, and how many calls of each name have been made since. */
  #after: string;
  readonly #since = new Map<string, number>();

  /** `outer` is the call that these are made inside. */
  constructor(private readonly outer: CallIdentity = { key: "", place: "" }) {
    this.#after = outer.place;
  }

  next(name: string, ...request: unknown[]): CallIdentity {
    const hash = sample(sample(0, this.outer.key), name ? [name, ...request] : []) >>> 0;
    return {
      key: `${hash.toString(36)}-${countIn(this.#counts, hash)}`,
      place: hashOf([this.#after, name, countIn(this.#since, name)]),
    };
  }

  answered({ place }: CallIdentity): void {
    this.#after = `after ${place}`;
    this.#since.clear();
  }
}

/** The part of a key that calls which ask for the same have in common. */
export function requestIn(key: string): string {
  return key.slice(0, key.indexOf("-"));
}

/** Counts one more, and gives how many came before. */
function countIn<Key>(counts: Map<Key, number>, key: Key): number {
  const count = counts.get(key) ?? 0;
  counts.set(key, count + 1);
  return count;
}

/** Stored runs have these keys, so how they are made must not change. */
function sample(seed: number, value: unknown): number {
  let hash = seed;
  if (typeof value === "object" && value !== null) {
    for (const [name, item] of Object.entries(value)) hash = sample(sample(hash, name), item);
    return mix(hash, -1);
  }
  const text = String(value);
  const stride = Math.ceil(text.length / MAX_SAMPLES);
  for (let at = 0; at < text.length; at += stride) hash = mix(hash, text.charCodeAt(at));
  return mix(hash, text.length);
}
