import { type Remote, wrap } from "comlink";

/** The worker was terminated for taking too long. */
export class WorkerTimeout extends Error {}

/** A worker under a watchdog. It serves until it fails, takes too long or is ended; then it is gone for good. */
export class Thread<Api> {
  readonly #worker: Worker;
  /** Dropped at the end. While this proxy lives, comlink keeps the worker, and through it this thread, in memory. */
  #api?: Remote<Api>;
  /** How to reject each call under way. */
  readonly #waiting = new Set<(error: Error) => void>();
  #endReason?: Error;

  constructor(Kind: new () => Worker) {
    this.#worker = new Kind();
    this.#api = wrap<Api>(this.#worker);
    this.#worker.onerror = ({ message }) =>
      this.end(
        new Error(message || "A worker could not start. The page's CSP must allow `worker-src blob:`."),
      );
  }

  get alive(): boolean {
    return !this.#endReason;
  }

  /** Rejects with `WorkerTimeout`, and ends the worker, if no answer comes in `timeoutMs`. */
  call<T>(request: (api: Remote<Api>) => Promise<T>, timeoutMs?: number): Promise<T> {
    return new Promise((resolve, reject) => {
      if (!this.#api) return reject(this.#endReason);
      const watchdog =
        timeoutMs && setTimeout(() => this.end(new WorkerTimeout()), Math.min(timeoutMs, 2 ** 31 - 1));
      // An ended worker never answers, and the watchdog would keep it in memory until its time.
      const fail = (error: Error): void => {
        clearTimeout(watchdog);
        reject(error);
      };
      this.#waiting.add(fail);
      request(this.#api)
        .then(resolve, reject)
        .finally(() => {
          clearTimeout(watchdog);
          this.#waiting.delete(fail);
        });
    });
  }

  /** Terminates the worker. Calls under way and later ones reject with `reason`. */
  end(reason = new Error("The worker was ended.")): void {
    this.#endReason ??= reason;
    this.#api = undefined;
    this.#worker.terminate();
    for (const reject of this.#waiting) reject(reason);
    this.#waiting.clear();
  }
}
