/** A series of writes, each of which came after the one before it in the graph. */
interface Chain {
  length: number;
}

/** One firing's write, as the nth of a chain. */
export interface Write {
  chain: Chain;
  position: number;
}

/**
 * The writes that came before some point in a graph, as a vector clock. What a parallel branch has written is never
 * among them, however early it landed. Joining is put off until someone reads, since most firings never do.
 */
export class VectorClock {
  static readonly EMPTY = new VectorClock(new Map());

  /** How much of each chain it has, or else the two pasts that it joins. */
  #content: Map<Chain, number> | [VectorClock, VectorClock];
  #wasSearched = false;

  private constructor(content: Map<Chain, number> | [VectorClock, VectorClock]) {
    this.#content = content;
  }

  /** How many writes it has. */
  get size(): number {
    return this.#lengths.values().reduce((sum, length) => sum + length, 0);
  }

  has({ chain, position }: Write): boolean {
    return position <= (this.#lengths.get(chain) ?? 0);
  }

  join(other: VectorClock): VectorClock {
    if (other === this || other === VectorClock.EMPTY) return this;
    return this === VectorClock.EMPTY ? other : new VectorClock([this, other]);
  }

  /** A new write that follows all of this, and the seen that includes it. */
  write(): [Write, VectorClock] {
    const lengths = new Map(this.#lengths);
    const chain = lengths.keys().find((known) => lengths.get(known) === known.length) ?? { length: 0 };
    lengths.set(chain, ++chain.length);
    return [{ chain, position: chain.length }, new VectorClock(lengths)];
  }

  get #lengths(): Map<Chain, number> {
    // A join that a second reader comes to keeps its result, or each lap of a loop would search all the laps before it.
    return this.#resolve((join) => join.#wasSearched);
  }

  /** Merges the joined pasts, and keeps the result. So does each join on the way that `shouldKeep` picks. */
  #resolve(shouldKeep: (join: VectorClock) => boolean): Map<Chain, number> {
    if (this.#content instanceof Map) return this.#content;
    const lengths = new Map<Chain, number>();
    const parts = new Set<VectorClock>(this.#content);
    for (const part of parts) {
      const content = shouldKeep(part) ? part.#resolve(() => false) : part.#content;
      part.#wasSearched = true;
      if (Array.isArray(content)) for (const joined of content) parts.add(joined);
      else
        for (const [chain, length] of content) lengths.set(chain, Math.max(length, lengths.get(chain) ?? 0));
    }
    this.#content = lengths;
    return lengths;
  }
}
