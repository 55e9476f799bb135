import { fromCharCodes, writeCharCodes } from "../char-codes";
import { type Services, URL_PARTS, type UrlParts } from "../protocol";

/** The machine's own locale would make a replay depend on where it runs. */
const localesOf = (locales: unknown): string | string[] => [(locales ?? []) as string[], "en-US"].flat();

export const services: Services = {
  atob: (text) => atob(text),
  btoa: (text) => btoa(text),
  encode: (text) => fromCharCodes(new TextEncoder().encode(text)),
  decode: (bytes, encoding, options) =>
    new TextDecoder(encoding, options).decode(writeCharCodes(bytes, new Uint8Array(bytes.length))),
  url(href, base, change) {
    const url = Object.assign(new URL(href, base ?? undefined), change);
    return Object.fromEntries(URL_PARTS.map((part) => [part, url[part]])) as UrlParts;
  },
  parseQuery: (query) => [...new URLSearchParams(query)],
  formatQuery: (pairs) => String(new URLSearchParams(pairs)),
  compare: (a, b, locales, options) =>
    locales || options ? a.localeCompare(b, localesOf(locales), options ?? {}) : a.localeCompare(b, "en-US"),
  formatNumber: (digits, isBigInt, locales, options) =>
    (isBigInt ? BigInt(digits) : Number(digits)).toLocaleString(localesOf(locales), options ?? {}),
  formatDate: (time, method, locales, options) =>
    new Date(Number(time))[method](localesOf(locales), { timeZone: "UTC", ...(options ?? {}) }),
  changeCase: (text, method, locales) => text[method](localesOf(locales)),
};
