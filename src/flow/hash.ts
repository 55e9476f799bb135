/** A message that is frozen is one of a transcript's, which each later request of its conversation repeats. */
const ofFrozen = new WeakMap<object, Hash>();

type Hash = [low: number, high: number];

/** A 64-bit name for some JSON, which reads every character. It is synchronous, as `crypto.subtle` is not. */
export function hashOf(value: unknown): string {
  return digest(value)
    .map((half) => (half >>> 0).toString(16).padStart(8, "0"))
    .join("");
}

function digest(value: unknown): Hash {
  if (typeof value !== "object" || value === null) {
    const text = String(value);
    let low = text.length;
    let high = (typeof value).charCodeAt(0);
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      low = mix(low, code);
      high = mixOtherwise(high, code);
    }
    return [low, high];
  }
  const known = ofFrozen.get(value);
  if (known) return known;
  const parts = Array.isArray(value)
    ? value
    : Object.entries(value)
        .filter(([, part]) => part !== undefined)
        .flat();
  const hash: Hash = [parts.length, Array.isArray(value) ? 1 : 2];
  for (const part of parts) {
    const [low, high] = digest(part);
    hash[0] = mix(mix(hash[0], low), high);
    hash[1] = mixOtherwise(mixOtherwise(hash[1], high), low);
  }
  if (Object.isFrozen(value)) ofFrozen.set(value, hash);
  return hash;
}

export function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x5bd1e995);
  return product ^ (product >>> 15);
}

function mixOtherwise(hash: number, word: number): number {
  const product = Math.imul(hash + word, 0x85ebca6b);
  return product ^ (product >>> 13);
}
