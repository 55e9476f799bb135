// The worker's side of the web functions that QuickJS lacks. The guest's side is in ../guest/.
import { fromCharCodes, writeCharCodes } from "../char-codes";
import type { BrowserServices, StandardServices } from "../protocol";

/** The fallback is en-US, since the device's own locale would make a run depend on where it is made. */
const localesOf = (locales: unknown): string | string[] => [(locales ?? []) as string[], "en-US"].flat();

/** Each browser words its errors in its own way, so these get one wording. */
function failingWith<Result>(message: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw Object.assign(new Error(message), { name: (error as Error).name });
  }
}

export const standardServices: StandardServices = {
  atob: (text) => failingWith("The string to be decoded is not correctly encoded.", () => atob(text)),
  btoa: (text) =>
    failingWith("The string to be encoded contains characters outside of the Latin1 range.", () =>
      btoa(text),
    ),
  encode: (text) => fromCharCodes(new TextEncoder().encode(text)),
  decode(bytes, encoding, options) {
    const decoder = failingWith(
      `There is no encoding "${encoding}".`,
      () => new TextDecoder(encoding, options),
    );
    const codes = writeCharCodes(bytes, new Uint8Array(bytes.length));
    return failingWith("The encoded data was not valid.", () => decoder.decode(codes));
  },
  parseQuery: (query) => [...new URLSearchParams(query)],
  formatQuery: (pairs) => String(new URLSearchParams(pairs)),
};

export const browserServices: BrowserServices = {
  url: (href, base, change) =>
    failingWith("Invalid URL", () => Object.assign(new URL(href, base ?? undefined), change).href),
  compare: (a, b, locales, options) =>
    locales || options ? a.localeCompare(b, localesOf(locales), options ?? {}) : a.localeCompare(b, "en-US"),
  formatNumber: (digits, isBigInt, locales, options) =>
    (isBigInt ? BigInt(digits) : Number(digits)).toLocaleString(localesOf(locales), options ?? {}),
  formatDate: (time, method, locales, options) =>
    new Date(Number(time))[method](localesOf(locales), { timeZone: "UTC", ...(options ?? {}) }),
  changeCase: (text, method, locales) => text[method](localesOf(locales)),
};
