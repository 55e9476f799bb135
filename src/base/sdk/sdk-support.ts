import { basicOf } from "../secrets/credentials";

/** The SDK's schemas would otherwise probe for `eval`, which a strict CSP reports as a violation. */
export async function disableZodCompiler(): Promise<void> {
  (await import("./zod-config")).config({ jitless: true });
}

/**
 * A `fetch` for one endpoint. It adds the query and user info of its address, so that no SDK gets to mangle or quote them.
 * It sends no user agent, which fails some preflights, and follows no redirect, which would carry the key on.
 */
export function fetchFor(address: URL): typeof fetch {
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (url.origin !== address.origin) throw new Error("A request was about to leave for another server.");
    url.search = [url.search.slice(1), address.search.slice(1)].filter(Boolean).join("&");
    const headers = new Headers(init?.headers);
    const basic = basicOf(address);
    headers.delete("user-agent");
    if (basic && !headers.has("authorization")) headers.set("authorization", `Basic ${basic}`);
    return fetch(url, { ...init, headers, redirect: "error" });
  };
}
