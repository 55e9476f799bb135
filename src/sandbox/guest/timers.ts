// Timers for cells. Each wait is a call like a tool's, so it is recorded, and a replay does not wait again.
import { TIMER } from "../runtime";
import { request, withdraw } from "./open-calls";

type Callback = (...args: unknown[]) => void;

/**
 * The id of the call that each timer waits for. Calls count from 0 in each cell, but a timer's id is never used
 * twice.
 */
const calls = new Map<number, number>();
let lastTimer = 0;

function schedule(repeats: boolean, callback: Callback, delay: unknown, args: unknown[]): number {
  const timer = ++lastTimer;
  const ms = Math.min(Math.max(Number(delay) || 0, 0), 2 ** 31 - 1);
  function arm(): void {
    const id = request(TIMER, ms, () => {
      if (repeats) arm();
      else calls.delete(timer);
      callback(...args);
    });
    calls.set(timer, id);
  }
  arm();
  return timer;
}

function clear(timer: number): void {
  withdraw(calls.get(timer) ?? -1);
  calls.delete(timer);
}

export function forgetTimers(): void {
  calls.clear();
}

export const timers = {
  setTimeout: (callback: Callback, delay?: number, ...args: unknown[]) =>
    schedule(false, callback, delay, args),
  setInterval: (callback: Callback, delay?: number, ...args: unknown[]) =>
    schedule(true, callback, delay, args),
  clearTimeout: clear,
  clearInterval: clear,
  queueMicrotask: (callback: Callback) => void Promise.resolve().then(() => callback()),
};
