import { Pacer } from "../../base/async";

/** Bounds the work in flight, first come first served. Taking a slot is also when the page gets its turn. */
export class Slots {
  readonly pacer: Pacer;
  #waiting: (() => void)[] = [];
  /** How many of those have had their turn. Taking each off the front of a long list would be slow. */
  #served = 0;
  #taken = 0;

  /** With `outer`, work also takes one of those slots, once it has one of these. */
  constructor(
    private readonly size: number,
    private readonly outer?: Slots,
  ) {
    this.pacer = outer?.pacer ?? new Pacer();
  }

  async during<T>(work: () => T | Promise<T>): Promise<T> {
    await this.#take();
    const pause = this.pacer.breathe();
    if (pause) await pause;
    try {
      return await (this.outer ? this.outer.during(work) : work());
    } finally {
      this.#give();
    }
  }

  /**
   * Lends out the caller's slot while it only waits. It does not queue to go on, since its
   * own calls may hold every slot and be waiting for it.
   */
  async without<T>(wait: Promise<T>): Promise<T> {
    this.#give();
    try {
      return await (this.outer ? this.outer.without(wait) : wait);
    } finally {
      this.#taken++;
      await this.pacer.breathe();
    }
  }

  #take(): Promise<void> | undefined {
    if (this.#taken >= this.size) return new Promise((resolve) => this.#waiting.push(resolve));
    this.#taken++;
    return undefined;
  }

  #give(): void {
    const next = this.#taken > this.size ? undefined : this.#waiting[this.#served];
    if (!next) {
      this.#taken--;
      return;
    }
    if (++this.#served === this.#waiting.length) {
      this.#waiting = [];
      this.#served = 0;
    }
    next();
  }
}
