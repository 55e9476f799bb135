/** A Flow's `clock` that stands still until the test moves it. */
export function manualClock(startsAt = Date.now()) {
  let passed = 0;
  const sleepers = new Set();
  const nextDue = () => [...sleepers].sort((a, b) => a.dueAt - b.dueAt)[0];
  return {
    now: () => startsAt + passed,
    monotonic: () => passed,
    sleep: (ms, signal) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const sleeper = { dueAt: passed + ms, resolve };
        sleepers.add(sleeper);
        signal.addEventListener("abort", () => {
          sleepers.delete(sleeper);
          reject(signal.reason);
        });
      }),
    /** Moves the time on at one stroke, and ends the sleeps that are then due, the earliest first. */
    advance(ms) {
      passed += ms;
      for (let due = nextDue(); due?.dueAt <= passed; due = nextDue()) {
        sleepers.delete(due);
        due.resolve();
      }
    },
  };
}
