// What both the model providers and the MCP client need in order to use the AI SDK in a page.
import { basicOf } from "../secrets/credentials";

/** The SDK's schemas would otherwise probe for `eval`, which a strict CSP reports as a violation. */
export async function disableZodCompiler(): Promise<void> {
  (await import("./zod-config")).config({ jitless: true });
}

/**
 * A `fetch` that can reach only one endpoint. It adds the query and user info of the address itself, so the SDK never
 * sees them and cannot quote them in an error. It drops the SDK's user-agent header, which fails some CORS preflights,
 * and follows no redirect, which would take the key to another server.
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
