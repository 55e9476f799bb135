import type { Remote } from "comlink";
import type { Patterns } from "./patterns.worker";
import { sharedThread } from "./shared-thread";

const TIMEOUT_MS = 5000;

const inWorker = sharedThread<Patterns>(() => import("./patterns.worker?worker&inline"));

/**
 * A regular expression from a model, or in its schema, may backtrack for ever. So it runs in a worker that can be
 * ended.
 */
export async function withPatterns<T>(use: (patterns: Remote<Patterns>) => Promise<T>): Promise<T> {
  try {
    return await inWorker(use, TIMEOUT_MS);
  } catch (error) {
    const { WorkerTimeout } = await import("./thread");
    throw error instanceof WorkerTimeout
      ? new Error("The pattern took too long to match. Simplify it.")
      : error;
  }
}
