const { imul } = Math;

/**
 * `Math.random` from a seed, by the sfc32 generator. QuickJS's own may change in an upgrade, which would break
 * replays.
 */
export function seededRandom(seed: string): () => number {
  let a = 0x9e3779b9;
  let b = 0x243f6a88;
  let c = 0xb7e15162;
  let counter = 1;
  function next(): number {
    const sum = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = imul(c, 9);
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 4294967296;
  }
  for (let i = 0; i < seed.length + 12; i++) {
    c ^= seed.charCodeAt(i);
    next();
  }
  return next;
}
