import { type Remote, wrap } from "comlink";

/** The worker was terminated for taking too long. */
export class Overdue extends Error {}

/** A worker under a watchdog. It serves until it fails, is overdue or is ended; then it is gone for good. */
export class Thread<Api> {
  readonly #worker: Worker;
  /** comlink holds the worker for as long as this lives, and the worker's listeners hold this thread. */
  #api?: Remote<Api>;
  readonly #waiting = new Set<(error: Error) => void>();
  #end?: Error;

  constructor(Kind: new () => Worker) {
    this.#worker = new Kind();
    this.#api = wrap<Api>(this.#worker);
    this.#worker.onerror = ({ message }) =>
      this.end(
        new Error(message || "A worker could not start. The page's CSP must allow `worker-src blob:`."),
      );
  }

  get alive(): boolean {
    return !this.#end;
  }

  call<T>(request: (api: Remote<Api>) => Promise<T>, timeoutMs?: number): Promise<T> {
    return new Promise((resolve, reject) => {
      if (!this.#api) return reject(this.#end);
      const watchdog =
        timeoutMs && setTimeout(() => this.end(new Overdue()), Math.min(timeoutMs, 2 ** 31 - 1));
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

  end(reason = new Error("The worker was ended.")): void {
    this.#end ??= reason;
    this.#api = undefined;
    this.#worker.terminate();
    for (const reject of this.#waiting) reject(reason);
    this.#waiting.clear();
  }
}
