// The site's service worker. It never skips waiting, so a tab keeps the files of the version that it began with.
import { cacheNames, clientsClaim } from "workbox-core";
import { precacheAndRoute } from "workbox-precaching";
import { registerRoute } from "workbox-routing";
import { CacheFirst } from "workbox-strategies";
import { isKeptOnUse, type KeepRequest } from "./on-use";

// TypeScript's library for workers cannot share a program with the DOM's.
declare const self: {
  __WB_MANIFEST: { url: string; revision: string | null }[];
  addEventListener(
    type: string,
    listener: (event: { data?: KeepRequest; waitUntil(work: Promise<void>): void }) => void,
  ): void;
};

const { always = [], onUse = [] } = Object.groupBy(self.__WB_MANIFEST, ({ url }) =>
  isKeptOnUse(url) ? "onUse" : "always",
);
const onUseUrls = onUse.map(({ url }) => new URL(url, location.href).href);

precacheAndRoute(always, { ignoreURLParametersMatching: [/./] });
registerRoute(({ url }) => onUseUrls.includes(url.href), new CacheFirst());
clientsClaim();

self.addEventListener("install", (event) => event.waitUntil(renewUsed()));
self.addEventListener("activate", (event) => event.waitUntil(dropOutdated()));
self.addEventListener("message", (event) => {
  const { used = [], allReaders = false } = event.data ?? {};
  event.waitUntil(keep((url) => used.includes(url) || (allReaders && url.includes("/readers/"))));
});

async function keptUrls(): Promise<string[]> {
  return (await (await caches.open(cacheNames.runtime)).keys()).map(({ url }) => url);
}

async function keep(isWanted: (url: string) => boolean): Promise<void> {
  const kept = await keptUrls();
  const cache = await caches.open(cacheNames.runtime);
  await cache.addAll(onUseUrls.filter((url) => isWanted(url) && !kept.includes(url)));
}

/** A file's name without its hash, which is the same in every version. */
const lastingName = (url: string): string => url.replace(/^.*\/|-[\w-]{8}(?=\.\w+$)/g, "");

/** Fetches this version of each file that was kept: what worked offline before an update must do so after it. */
async function renewUsed(): Promise<void> {
  const used = (await keptUrls()).map(lastingName);
  await keep((url) => used.includes(lastingName(url)));
}

async function dropOutdated(): Promise<void> {
  const cache = await caches.open(cacheNames.runtime);
  for (const url of await keptUrls()) if (!onUseUrls.includes(url)) await cache.delete(url);
}
