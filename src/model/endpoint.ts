import type { Clock } from "../base/clock";
import { ModelError } from "./model-error";

/** How long a call goes on trying an endpoint that is known to work. */
const MAX_TROUBLE_MS = 5 * 60_000;
/** How often it tries again where nothing has ever answered, since then the address is probably wrong. */
const RETRIES_IF_NEVER_ANSWERED = 4;
const FIRST_BACKOFF_MS = 500;
/** The longest backoff that all of an endpoint's calls share. */
const MAX_PAUSE_MS = 10_000;
/** The longest for one call whose own request keeps failing, and may be billed each time. */
const MAX_OWN_PAUSE_MS = 60_000;

/** A time in which no request is sent, and the failure that it is for. */
export interface Pause {
  error: ModelError;
  /** In milliseconds since 1970. */
  until: number;
}

interface Caller {
  clock: Clock;
  maxRetries?: number;
  /** Ends a wait, but not a try that is under way. */
  signal: AbortSignal;
  /** Told when the call begins to wait. Gives what to call when that is over. */
  onWait(pause: Pause, waitMs: number): () => void;
}

const byAddress = new Map<string, Endpoint>();
const byModel = new WeakMap<object, Endpoint>();

/** Where a model's calls go, shared by all Flows of the page. When one call is told to wait, they all wait. */
export class Endpoint {
  /** A reply, or a request to wait, has shown that the address is right. */
  #hasAnswered = false;
  #repliedAt = -Infinity;
  /** How many times in a row the calls have failed. Each round doubles the backoff. */
  #failedRounds = 0;
  #pause?: Pause;
  #wakeUp = new AbortController();

  /** By its address, or for a model that has none, by the function or object itself. */
  static of(key: string | object): Endpoint {
    const known = typeof key === "string" ? byAddress.get(key) : byModel.get(key);
    const endpoint = known ?? new Endpoint();
    if (typeof key === "string") byAddress.set(key, endpoint);
    else byModel.set(key, endpoint);
    return endpoint;
  }

  /** Ends every wait at once. */
  readonly tryNow = (): void => {
    const wakeUp = this.#wakeUp;
    this.#pause = undefined;
    this.#wakeUp = new AbortController();
    wakeUp.abort();
  };

  /** Tries a call until it succeeds, fails in a way that will not pass, or has been tried for long enough. */
  async persist<Reply>(tryOnce: () => Promise<Reply>, caller: Caller): Promise<Reply> {
    const { clock } = caller;
    let troubledSince: number | undefined;
    let ownFailures = 0;
    if (this.#pause) await this.#waitOut(undefined, caller);
    for (let failures = 1; ; failures++) {
      const roundsBefore = this.#failedRounds;
      try {
        const reply = await tryOnce();
        this.#hasAnswered = true;
        this.#repliedAt = clock.monotonic();
        this.#failedRounds = 0;
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError) || !error.transient) throw error;
        const { fault, retryAfterMs, isOffline } = error;
        this.#hasAnswered ||= fault === "rate_limit" || (fault === "server" && retryAfterMs !== undefined);
        // Time does not count while the device is offline, nor while other calls get past a rate limit.
        if (troubledSince === undefined || isOffline) troubledSince = clock.monotonic();
        if (fault === "rate_limit") troubledSince = Math.max(troubledSince, this.#repliedAt);

        const maxRetries =
          caller.maxRetries ?? (this.#hasAnswered || isOffline ? Infinity : RETRIES_IF_NEVER_ANSWERED);
        if (
          failures > maxRetries ||
          clock.monotonic() + (retryAfterMs ?? 0) - troubledSince > MAX_TROUBLE_MS
        ) {
          this.#failedRounds = 0;
          throw error;
        }
        const now = clock.now();
        // These two may be caused by the request itself, so the call backs off further than the others do.
        const isOwn = fault === "cut" || fault === "server";
        const own = {
          error,
          until: now + (retryAfterMs ?? (isOwn ? backoff(ownFailures++, MAX_OWN_PAUSE_MS) : 0)),
        };
        // One reply that is cut off is no reason to hold up the other calls.
        if (fault !== "cut") {
          // Calls that were sent together and fail together count as one round.
          this.#failedRounds = Math.min(this.#failedRounds, roundsBefore) + 1;
          const until = now + (retryAfterMs ?? backoff(this.#failedRounds - 1, MAX_PAUSE_MS));
          this.#pause = longer(this.#pause, { error, until });
        }
        await this.#waitOut(own, caller, now);
      }
    }
  }

  /** Waits for the end of the shared pause, or of the call's own if that is later. */
  async #waitOut(own: Pause | undefined, caller: Caller, now = caller.clock.now()): Promise<void> {
    const { clock, signal, onWait } = caller;
    const pause = longer(this.#pause, own);
    if (!pause || pause.until <= now) return;
    const wakeUp = this.#wakeUp.signal;
    const onEnd = onWait(pause, pause.until - now);
    addEventListener("online", this.tryNow, { signal: wakeUp });
    await clock
      .sleep(pause.until - now, AbortSignal.any([signal, wakeUp]))
      .catch(() => signal.throwIfAborted())
      .finally(onEnd);
    // Another call may have been told to wait longer meanwhile.
    if (this.#pause && this.#pause.until > pause.until) await this.#waitOut(undefined, caller);
  }
}

function longer(a?: Pause, b?: Pause): Pause | undefined {
  return !a || (b && b.until > a.until) ? b : a;
}

function backoff(doublings: number, maxMs: number): number {
  return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** doublings, maxMs) * (0.75 + Math.random() / 2));
}
