/// <reference types="vite-plugin-pwa/vanillajs" />
import { registerSW } from "virtual:pwa-register";
import wasmUrl from "@wllama/wllama/esm/wasm/wllama.wasm?url&no-inline";

registerSW({
  onNeedRefresh: () => document.getElementById("update")?.showPopover(),
  // The default is to reload, which would stop a run.
  onNeedReload() {},
  onRegisteredSW: () => navigator.serviceWorker.addEventListener("controllerchange", keepWllama),
});

/**
 * The service worker caches wllama's WebAssembly when it sees it fetched. On a first visit that may have happened before
 * the worker took control, so it is fetched once more.
 */
async function keepWllama(): Promise<void> {
  if (performance.getEntriesByName(wasmUrl).length > 0) await fetch(wasmUrl);
}
