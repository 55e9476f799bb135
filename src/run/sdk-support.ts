/** The SDK's schemas would otherwise probe for `eval`, which a strict CSP reports as a violation. */
export async function disableZodCompiler(): Promise<void> {
  (await import("./zod-config")).config({ jitless: true });
}

/** Without the SDK's user agent, which fails some preflights, and without redirects, which would carry the key on. */
export const browserFetch: typeof fetch = (url, init) => {
  const headers = new Headers(init?.headers);
  headers.delete("user-agent");
  return fetch(url, { ...init, headers, redirect: "error" });
};
