/** When the control that has the focus goes away, gives it to the next one to type in, and not to the host's page. */
export function keepFocus(root: ShadowRoot, signal: AbortSignal): void {
  let held: Element | undefined;
  const isGone = (element: Element): boolean => !element.isConnected || element.matches("[inert] *");
  root.addEventListener(
    "focusin",
    ({ target }) => {
      held = target as Element;
    },
    { signal },
  );
  root.addEventListener(
    "focusout",
    ({ target }) =>
      queueMicrotask(() => {
        if (held === target && !isGone(held)) held = undefined;
      }),
    { signal },
  );
  const observer = new MutationObserver(() => {
    const frame = root.querySelector<HTMLElement>(".widget");
    if (!held || !(isGone(held) || held === frame)) return;
    const next = root.querySelector<HTMLElement>(".cover select, .widget > :not([inert]) textarea") ?? frame;
    next?.focus({ preventScroll: true });
  });
  observer.observe(root, { childList: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
