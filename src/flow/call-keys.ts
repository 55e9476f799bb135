/** A longer string is sampled, so that a large input costs no more than a small one. */
const MAX_SAMPLES = 16_384;

/**
 * Names a context's calls in a way that holds from one try of a node to the next: by what each asks for, and by
 * how many like it came before. So a call keeps its key when others come or go around it.
 */
export class CallKeys {
  readonly #counts = new Map<number, number>();

  /** `outer` is the key of the call that these are made inside. */
  constructor(private readonly outer = "") {}

  next(...request: unknown[]): string {
    const hash = mix(mix(0, this.outer), request) >>> 0;
    const count = this.#counts.get(hash) ?? 0;
    this.#counts.set(hash, count + 1);
    return `${hash.toString(36)}-${count}`;
  }
}

function mix(seed: number, value: unknown): number {
  let hash = seed;
  if (typeof value === "object" && value !== null) {
    for (const [name, item] of Object.entries(value)) hash = mix(mix(hash, name), item);
    return step(hash, -1);
  }
  const text = String(value);
  const stride = Math.ceil(text.length / MAX_SAMPLES);
  for (let at = 0; at < text.length; at += stride) hash = step(hash, text.charCodeAt(at));
  return step(hash, text.length);
}

function step(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x5bd1e995);
  return product ^ (product >>> 15);
}
