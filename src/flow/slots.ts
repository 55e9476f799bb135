import { Pacer } from "../run/async";

/** Bounds the work in flight, first come first served. Taking a slot is also when the page gets its turn. */
export class Slots {
  readonly #pacer = new Pacer();
  #waiting: (() => void)[] = [];
  #served = 0;

  constructor(private free: number) {}

  async take(): Promise<void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    await this.#pacer.breathe();
  }

  give(): void {
    const next = this.#waiting[this.#served++];
    if (next) next();
    else [this.#waiting, this.#served, this.free] = [[], 0, this.free + 1];
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    await this.take();
    try {
      return await work();
    } finally {
      this.give();
    }
  }

  /** Lends out the caller's slot while it only waits. */
  async without<T>(wait: Promise<T>): Promise<T> {
    this.give();
    try {
      return await wait;
    } finally {
      await this.take();
    }
  }
}
