// The site's service worker. It never skips waiting, so a tab keeps the files of the version that it began with.
import { cacheNames, clientsClaim } from "workbox-core";
import { precacheAndRoute } from "workbox-precaching";
import { registerRoute } from "workbox-routing";
import { CacheFirst } from "workbox-strategies";

// TypeScript's library for workers cannot share a program with the DOM's.
declare const self: {
  __WB_MANIFEST: { url: string; revision: string | null }[];
  addEventListener(type: string, listener: (event: { waitUntil(work: Promise<void>): void }) => void): void;
};

// wllama's 10 MB are kept only for those who have used them.
const { always = [], onUse = [] } = Object.groupBy(self.__WB_MANIFEST, ({ url }) =>
  /\/wllama[^/]*\.wasm$/.test(url) ? "onUse" : "always",
);
const onUseUrls = onUse.map(({ url }) => new URL(url, location.href).href);

precacheAndRoute(always, { ignoreURLParametersMatching: [/./] });
registerRoute(({ url }) => onUseUrls.includes(url.href), new CacheFirst());
clientsClaim();

self.addEventListener("install", (event) => event.waitUntil(renewUsed()));
self.addEventListener("activate", (event) => event.waitUntil(dropOutdated()));

/** If wllama was cached, fetches this version's too: what worked offline before an update must do so after it. */
async function renewUsed(): Promise<void> {
  const cache = await caches.open(cacheNames.runtime);
  const kept = (await cache.keys()).map(({ url }) => url);
  if (kept.length > 0) await cache.addAll(onUseUrls.filter((url) => !kept.includes(url)));
}

async function dropOutdated(): Promise<void> {
  const cache = await caches.open(cacheNames.runtime);
  for (const { url } of await cache.keys()) if (!onUseUrls.includes(url)) await cache.delete(url);
}
