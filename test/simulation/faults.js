const ANYWHERE = ["event", "event", "event", "model", "effect", "return", "write", "commit", "slice"];

/** How often each kind is drawn, and the boundaries at which it can strike. Those that cost time are rare. */
const KINDS = {
  crash: [60, ANYWHERE],
  cancel: [40, ANYWHERE],
  pause: [6, ANYWHERE],
  "write fails": [16, ["write"]],
  "store is full": [16, ["write"]],
  "model refuses": [14, ["model"]],
  "model rejects the key": [8, ["model"]],
  "model is busy": [5, ["model"]],
  "model is limited for a while": [8, ["model"]],
  "model is limited for hours": [10, ["model"]],
  "model will not take the prompt": [12, ["model"]],
  "stream breaks": [8, ["model"]],
  "stream ends early": [2, ["model"]],
  "tool fails": [24, ["effect"]],
  "sandbox is lost": [10, ["slice"]],
  "worker is slow": [6, ["slice"]],
  "worker dies": [3, ["slice", "return"]],
};
const WEIGHTS = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, KINDS[kind][0]]));
const { crash, "write fails": once, "store is full": lasting, ...WITHOUT_STORE } = WEIGHTS;

/** Each fault strikes at the first boundary of its sort once so many events have been appended, over all pages. */
export function drawFaults(random, events, isStored) {
  let at = 0;
  return random.list(1, 5, (index) => {
    const kind = random.weighted(isStored ? WEIGHTS : WITHOUT_STORE);
    // Half of them follow hard on the one before, and so fall into its recovery.
    at = index > 0 && random.oneIn(2) ? at + random.below(6) : random.below(events);
    return { kind, at, boundary: random.pick(KINDS[kind][1]), microtasks: random.pick([0, 0, 1, 3, 9]) };
  });
}
