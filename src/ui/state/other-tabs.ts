import type { OpenRun } from "./open-run";

/** Keeps a run that this page is not driving current with what other tabs do to it. Gives the way to stop. */
export function followOtherTabs({ id, frontend, run, driver }: OpenRun): (() => void) | undefined {
  const { store } = frontend;
  if (!store || frontend.live.value.has(id)) return undefined;
  const ended = new AbortController();
  const showDriver = async (): Promise<void> => {
    if (!(await store.isDrivenElsewhere(id)) || driver.value || ended.signal.aborted) return;
    driver.value = "elsewhere";
    await store.whenIdle(id, ended).catch(() => {
      // It rejects when the following is stopped.
    });
    if (driver.value === "elsewhere") driver.value = undefined;
  };
  const catchUp = (): Promise<void> =>
    frontend.attempt(async () => {
      const fresh = await store.refresh(run.value);
      if (!ended.signal.aborted) run.value = fresh;
      await showDriver();
    });
  const unsubscribe = store.subscribe((changedId) => {
    if (changedId === id) catchUp();
  });
  catchUp();
  return () => {
    ended.abort();
    unsubscribe();
  };
}
