import type { ClockReadings } from "../runtime";

const realNow = Date.now;

/** A cell's clock: it gives the recorded readings again, then reads the real one and records that. */
export class RecordedClock {
  #fresh: ClockReadings = [];
  #next = 0;

  constructor(private readonly recorded: ClockReadings) {}

  read(): number {
    // A reading is a time, and how often in a row it was read. This counts that down.
    const recorded = this.recorded[this.#next];
    if (recorded) {
      if (--recorded[1] <= 0) this.#next++;
      return recorded[0];
    }
    const time = realNow();
    const last = this.#fresh.at(-1);
    if (last?.[0] === time) last[1]++;
    else this.#fresh.push([time, 1]);
    return time;
  }

  /** The readings that are new since the last call. */
  takeFresh(): ClockReadings {
    return this.#fresh.splice(0);
  }
}

/**
 * QuickJS learns the time and the zone from the worker's `Date`. It gets the given clock, and UTC,
 * so that a run replays the same anywhere.
 */
export function installClock(current: () => RecordedClock | undefined): void {
  Date.now = () => current()?.read() ?? realNow();
  Date.prototype.getTimezoneOffset = () => 0;
}
