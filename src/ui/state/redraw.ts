/** Drawing gets at most this share of the thread, however fast a run's events come. */
const SHARE = 1 / 5;
const MAX_REST_MS = 500;

/** Draws in the next frame, or later if drawing has been taking long. */
export class Redraw {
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
    // By then the frame has been laid out and painted.
    setTimeout(() => {
      this.#restsUntil = began + Math.min((performance.now() - began) / SHARE, MAX_REST_MS);
    });
  }
}
