import { sleep } from "./async";

/** Where a Flow takes the time from, and how it waits. A test passes one that it moves by hand. */
export interface Clock {
  /** The date, in milliseconds since 1970, as `Date.now()` gives it. */
  now(): number;
  /** Milliseconds that never run backwards, as `performance.now()` gives them. Durations are measured with these. */
  monotonic(): number;
  /** Resolves after `ms`, or rejects with the signal's reason as soon as it aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: Clock = { now: () => Date.now(), monotonic: () => performance.now(), sleep };

/** A browser fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const ignoreCancel = (): void => {};

/** Calls `action` after `ms`, or never if that is over 24 days. Gives the way to cancel it. */
export function setAlarm(clock: Clock, ms: number, action: () => void): () => void {
  if (ms > MAX_TIMER_MS) return ignoreCancel;
  const alarm = new AbortController();
  const ring = (): void => {
    if (!alarm.signal.aborted) action();
  };

  clock.sleep(ms, alarm.signal).then(ring, ignoreCancel);
  return () => alarm.abort("cancelled");
}
