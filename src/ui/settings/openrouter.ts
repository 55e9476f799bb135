// OpenRouter's login (OAuth with PKCE). It runs in a second window, which comes back to this page with a code.
const SITE = "https://openrouter.ai";
const CHANNEL = "tabloom:openrouter";
const MARK = "openrouter";

const encoded = (bytes: Uint8Array): string => bytes.toBase64({ alphabet: "base64url", omitPadding: true });

/** Resolves to a new API key. */
export async function logIn(signal: AbortSignal): Promise<string> {
  const verifier = encoded(crypto.getRandomValues(new Uint8Array(32)));
  const challenge = encoded(
    new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))),
  );
  const query = new URLSearchParams({
    callback_url: new URL(`?${MARK}`, location.href).href,
    code_challenge: challenge,
    code_challenge_method: "S256",
  });
  if (!open(`${SITE}/auth?${query}`, "_blank", "popup,width=520,height=720"))
    throw new Error("The browser blocked the login window. Allow pop-ups for this page.");
  const channel = new BroadcastChannel(CHANNEL);
  signal.addEventListener("abort", () => channel.close());
  const { data: code } = await new Promise<MessageEvent<string>>((resolve) =>
    channel.addEventListener("message", resolve),
  );
  channel.close();
  const response = await fetch(`${SITE}/api/v1/auth/keys`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code, code_verifier: verifier, code_challenge_method: "S256" }),
    signal,
  });
  if (!response.ok)
    throw new Error(`OpenRouter refused the login (status ${response.status}). Try it again.`);
  return (await response.json()).key;
}

/** In the window that has come back, hands the code to the one that asked. */
export function finishLogin(): void {
  const query = new URLSearchParams(location.search);
  if (!query.has(MARK) || !query.has("code")) return;
  new BroadcastChannel(CHANNEL).postMessage(query.get("code"));
  close();
}
