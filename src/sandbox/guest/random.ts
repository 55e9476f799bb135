const { imul } = Math;

/** A seeded sfc32. It is written out, not QuickJS's own, so that saved runs outlive an upgrade of QuickJS. */
export function seededRandom(seed: string): () => number {
  let [a, b, c, counter] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1];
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
