/// <reference types="vite-plugin-pwa/vanillajs" />
import { registerSW } from "virtual:pwa-register";
import { isKeptOnUse, type KeepRequest } from "./on-use";

registerSW({
  onNeedRefresh: () => document.getElementById("update")?.showPopover(),
  // The default is to reload, which would stop a run.
  onNeedReload() {},
  onRegisteredSW: keepForOffline,
});

/**
 * The service worker keeps wllama or a reader when it sees it fetched. On a first visit a fetch may begin before the
 * worker has taken control, so the page tells it. An installed application keeps every reader, used or not.
 */
async function keepForOffline(): Promise<void> {
  const { active } = await navigator.serviceWorker.ready;
  const ask = (request: KeepRequest): void => active?.postMessage(request);
  new PerformanceObserver((list) => {
    const entries = list.getEntries() as PerformanceResourceTiming[];
    const used = entries.filter(({ name, workerStart }) => !workerStart && isKeptOnUse(name));
    if (used.length > 0) ask({ used: used.map(({ name }) => name) });
  }).observe({ type: "resource", buffered: true });

  addEventListener("appinstalled", () => ask({ allReaders: true }));
  if (matchMedia("(display-mode: standalone)").matches) ask({ allReaders: true });
}
