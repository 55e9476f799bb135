// Ways for a test to put things in an order, without waiting for time to pass.
import { quickJs } from "tabloom";

/**
 * Gives `value` after so many turns of the event loop. Of two that begin together, the smaller count ends first on
 * any machine, and whatever needs only promises ends before either. It does not outlast a worker or the disk.
 */
export function afterTicks(count, value) {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = ({ data: left }) => {
      if (left > 1) return port2.postMessage(left - 1);
      port1.close();
      resolve(value);
    };
    port2.postMessage(count);
  });
}

/** Resolves at the first event of this Flow that passes the test. */
export function nextEvent(flow, isWanted) {
  return new Promise((resolve) => flow.subscribe(({ event }) => event && isWanted(event) && resolve(event)));
}

const workers = quickJs();

/** A Flow's `runtime`, and a promise that the code of its first cell has ended and the engine has had its turn. */
export function watchCells() {
  const ended = Promise.withResolvers();
  function open(agent) {
    const sandbox = workers.open(agent);
    async function run(slices) {
      const all = await sandbox.run(slices);
      if (all.some(({ ending }) => ending)) ended.resolve();
      return all;
    }
    return { run, close: () => sandbox.close() };
  }
  return { runtime: { open }, cellEnded: ended.promise.then(() => afterTicks(20)) };
}

/** Really waits. Only for what no Flow's clock governs: a worker's own time, and when the store writes. */
export const realDelay = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));
