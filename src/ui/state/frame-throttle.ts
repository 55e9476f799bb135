/** Drawing gets at most this share of the thread, however fast a run's events come. */
const SHARE = 1 / 5;
const MAX_REST_MS = 500;

/**
 * Merges requests to draw into one call in the next frame, and rests after a slow one. If a frame took 20 ms, the next
 * begins no sooner than 100 ms after it began.
 */
export class FrameThrottle {
  #isDue = false;
  #restsUntil = 0;

  constructor(private readonly draw: () => void) {}

  request(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    this.#awaitFrame();
  }

  #awaitFrame(): void {
    requestAnimationFrame(() =>
      performance.now() < this.#restsUntil ? this.#awaitFrame() : this.#inFrame(),
    );
  }

  #inFrame(): void {
    const began = performance.now();
    this.#isDue = false;
    this.#restsUntil = began + MAX_REST_MS;
    this.draw();
    // The timer fires after the frame has been laid out and painted, so it measures the whole cost.
    setTimeout(() => {
      this.#restsUntil = began + Math.min((performance.now() - began) / SHARE, MAX_REST_MS);
    });
  }
}
