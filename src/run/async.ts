/** Settles as `work` does, or rejects as soon as the signal aborts, whether or not the work heeds it. */
export function abortable<T>(work: T | PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const slept = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  return abortable(slept, signal).finally(() => clearTimeout(timer));
}

/** Lets long work share the thread with the page. */
export class Pacer {
  static readonly SLICE_MS = 8;
  #since = performance.now();
  #pause?: Promise<void>;

  /** A promise to await once the work has had the thread for a slice. */
  breathe(): Promise<void> | undefined {
    if (!this.#pause && performance.now() - this.#since < Pacer.SLICE_MS) return undefined;
    // By message, since a background tab's timers are throttled.
    this.#pause ??= new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => {
        port1.close();
        this.#since = performance.now();
        this.#pause = undefined;
        resolve();
      };
      port2.postMessage(null);
    });
    return this.#pause;
  }
}
