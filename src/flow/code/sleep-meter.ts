import type { Call, Progress, Slice } from "../../sandbox/runtime";
import { TIMER } from "../../sandbox/runtime";

/**
 * Measures how long a cell does nothing but wait for timers. It goes by their delays and not by a clock, so that
 * `await sleep(aDay)` is refused at once.
 */
export class SleepMeter {
  readonly #dueAt = new Map<number, number>();
  #now = 0;
  /** When the cell last made a call that is no timer. */
  #busyAt = 0;

  note({ results }: Slice, { calls, withdrawn }: Progress): void {
    for (const { id } of results) this.#now = Math.max(this.#now, this.#dueAt.get(id) ?? 0);
    for (const { id, name, args } of calls) {
      if (name === TIMER) this.#dueAt.set(id, this.#now + Math.max(1, Number(args)));
      else this.#busyAt = this.#now;
    }
    for (const id of [...withdrawn, ...results.map((result) => result.id)]) this.#dueAt.delete(id);
  }

  /** How long the cell will have slept when the first of these calls ends. It is 0 unless all of them are timers. */
  sleptMs(open: ReadonlyMap<number, Call>): number {
    if (open.size > this.#dueAt.size) return 0;
    return this.#dueAt.values().reduce((first, dueAt) => Math.min(first, dueAt), Infinity) - this.#busyAt;
  }
}
