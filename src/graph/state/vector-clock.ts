// Which writes a firing can see: those of the firings that led to it, and never those of a parallel branch, however
// early they landed. With `a -> b -> d` and `a -> c -> d`, `b` and `c` each see only `a`, and `d` sees all three.
//
// Writes are sorted into chains, in which each came after the one before it. Here `a, b` is one chain and `c` begins
// another. Whoever has seen a write has seen all of its chain up to there, so one count a chain says what is seen.

interface Chain {
  /** How many writes it has so far. */
  length: number;
}

/** One firing's write. */
export interface Write {
  chain: Chain;
  /** Its place in the chain, from 1. */
  position: number;
}

/** How many writes of each chain are seen. */
type Counts = Map<Chain, number>;

/** A set of writes, which never changes. Most firings read nothing, so a join is worked out only when it is read. */
export class VectorClock {
  static readonly EMPTY = new VectorClock(new Map());

  /** Its counts, or else the two clocks of a join that has not been worked out. */
  #content: Counts | [VectorClock, VectorClock];
  /** A read of some later clock has passed through this one. */
  #wasVisited = false;

  private constructor(content: Counts | [VectorClock, VectorClock]) {
    this.#content = content;
  }

  /** How many writes it has. */
  get size(): number {
    return this.#counts.values().reduce((sum, count) => sum + count, 0);
  }

  has({ chain, position }: Write): boolean {
    return position <= (this.#counts.get(chain) ?? 0);
  }

  /** The writes of both clocks. */
  join(other: VectorClock): VectorClock {
    if (other === this || other === VectorClock.EMPTY) return this;
    return this === VectorClock.EMPTY ? other : new VectorClock([this, other]);
  }

  /** Gives a new write that follows all of these, and the clock that includes it. */
  write(): [Write, VectorClock] {
    const counts = new Map(this.#counts);
    // It continues a chain that this clock has seen to its end, or else begins a new one.
    const chain = counts.keys().find((known) => counts.get(known) === known.length) ?? { length: 0 };
    chain.length++;
    counts.set(chain, chain.length);
    return [{ chain, position: chain.length }, new VectorClock(counts)];
  }

  get #counts(): Counts {
    return this.#resolve(true);
  }

  /**
   * Works out a join by visiting the clocks behind it, and keeps the result. With `keepsShared`, an earlier join that
   * is visited for the second time is worked out too. Otherwise each iteration of a loop would visit all before it.
   */
  #resolve(keepsShared: boolean): Counts {
    if (this.#content instanceof Map) return this.#content;
    const counts: Counts = new Map();
    const parts = new Set<VectorClock>(this.#content);
    for (const part of parts) {
      const content = keepsShared && part.#wasVisited ? part.#resolve(false) : part.#content;
      part.#wasVisited = true;
      if (Array.isArray(content)) for (const joined of content) parts.add(joined);
      else for (const [chain, count] of content) counts.set(chain, Math.max(count, counts.get(chain) ?? 0));
    }
    this.#content = counts;
    return counts;
  }
}
