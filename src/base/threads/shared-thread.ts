import type { Remote } from "comlink";
import type { Thread } from "./thread";

const IDLE_MS = 10_000;

/**
 * One worker for the whole page, for work that may never end. It is fetched and started at the first call, and
 * ended when idle. Calls take turns, so one that runs out of time fails alone, and the next one gets a new worker.
 */
export function sharedThread<Api>(
  load: () => Promise<{ default: new () => Worker }>,
): <Result>(request: (api: Remote<Api>) => Promise<Result>, timeoutMs: number) => Promise<Result> {
  let thread: Thread<Api> | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let idle: ReturnType<typeof setTimeout> | undefined;

  return (request, timeoutMs) => {
    const result = queue.then(async () => {
      clearTimeout(idle);
      if (!thread?.alive) {
        const [{ Thread }, worker] = await Promise.all([import("./thread"), load()]);
        thread = new Thread<Api>(worker.default);
      }
      return thread.call(request, timeoutMs).finally(() => {
        idle = setTimeout(() => thread?.end(), IDLE_MS);
      });
    });
    // A failure is for its own caller, and must not stop the queue.
    queue = result.catch(() => {});
    return result;
  };
}
