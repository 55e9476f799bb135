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

let channel: MessageChannel | undefined;
const awaitingTask: (() => void)[] = [];

/** Resolves in a task of its own, and so after all microtasks. By message, since a hidden tab's timers are throttled. */
export function nextTask(): Promise<void> {
  if (!channel) {
    channel = new MessageChannel();
    channel.port1.onmessage = () => awaitingTask.shift()?.();
  }
  channel.port2.postMessage(null);
  return new Promise((resolve) => awaitingTask.push(resolve));
}

const SLICE_MS = 8;

/** Lets long work share the thread with the page. */
export class Pacer {
  #since = performance.now();
  #pause?: Promise<void>;

  /** A promise to await once the work has had the thread for a slice. */
  breathe(): Promise<void> | undefined {
    if (!this.#pause && performance.now() - this.#since < SLICE_MS) return undefined;
    this.#pause ??= nextTask().then(() => {
      this.#since = performance.now();
      this.#pause = undefined;
    });
    return this.#pause;
  }
}
