import type { Remote } from "comlink";
import { abortable } from "../async";
import type { Thread } from "./thread";

const IDLE_MS = 10_000;

/**
 * One worker for the whole page, for work that may never end. It is fetched and started at the first call, and
 * ended when idle. Calls take turns, so one that runs out of time fails alone, and the next one gets a new worker.
 * So it is with a call whose signal aborts.
 */
export function sharedThread<Api>(
  load: () => Promise<{ default: new () => Worker }>,
): <Result>(
  request: (api: Remote<Api>) => Promise<Result>,
  timeoutMs?: number,
  signal?: AbortSignal,
) => Promise<Result> {
  let thread: Thread<Api> | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let idle: ReturnType<typeof setTimeout> | undefined;

  return (request, timeoutMs, signal) => {
    const result = queue.then(async () => {
      signal?.throwIfAborted();
      clearTimeout(idle);
      if (!thread?.alive) {
        const [{ Thread }, worker] = await Promise.all([import("./thread"), load()]);
        thread = new Thread<Api>(worker.default);
      }
      const stop = (): void => thread?.end(signal?.reason);
      if (signal?.aborted) stop();
      signal?.addEventListener("abort", stop);
      return thread.call(request, timeoutMs).finally(() => {
        signal?.removeEventListener("abort", stop);
        idle = setTimeout(() => thread?.end(), IDLE_MS);
      });
    });
    // A failure is for its own caller, and must not stop the queue. Nor may the queue keep a result in memory.
    queue = result.then(
      () => {},
      () => {},
    );
    return signal ? abortable(result, signal) : result;
  };
}
