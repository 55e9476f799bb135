/** The hashes of frozen objects, which cannot change. A long history's messages come again in every request. */
const ofFrozen = new WeakMap<object, Hash>();

type Hash = [low: number, high: number];

/** A 64-bit name for some JSON, which reads every character. It is synchronous, as `crypto.subtle` is not. */
export function hashOf(value: unknown): string {
  return digest(value)
    .map((half) => (half >>> 0).toString(16).padStart(8, "0"))
    .join("");
}

function digestText(text: string, seed: number): Hash {
  let low = text.length;
  let high = seed;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    low = mix(low, code);
    high = mixHigh(high, code);
  }
  return [low, high];
}

function digest(value: unknown): Hash {
  if (typeof value !== "object" || value === null)
    return digestText(String(value), (typeof value).charCodeAt(0));
  const known = ofFrozen.get(value);
  if (known) return known;
  const hash: Hash = [0, Array.isArray(value) ? 1 : 2];
  if (Array.isArray(value)) for (const item of value) absorb(hash, item);
  else
    for (const [name, part] of Object.entries(value)) {
      if (part === undefined) continue;
      absorb(hash, name);
      absorb(hash, part);
    }
  if (Object.isFrozen(value)) ofFrozen.set(value, hash);
  return hash;
}

function absorb(hash: Hash, part: unknown): void {
  const [low, high] = digest(part);
  hash[0] = mix(mix(hash[0], low), high);
  hash[1] = mixHigh(mixHigh(hash[1], high), low);
}

export function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x5bd1e995);
  return product ^ (product >>> 15);
}

function mixHigh(hash: number, word: number): number {
  const product = Math.imul(hash + word, 0x85ebca6b);
  return product ^ (product >>> 13);
}

/** A random id, for a run, a graph or a segment of the database. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(10));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
