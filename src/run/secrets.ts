/** Shorter values are placeholders such as "ollama", and hiding them would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** Headers and parameters whose values are no secret, and may well turn up in a reply. */
const PUBLIC_NAMES = /(version|beta|referer|title|content-type|accept|region|browser-access)$/i;

interface Credentials {
  apiKey?: string;
  headers?: Record<string, string>;
  baseUrl?: string;
}

/** Keeps an endpoint's credentials out of whatever it sends back. */
export class Secrets {
  readonly #values: string[];

  constructor({ apiKey = "", headers = {}, baseUrl = "" }: Credentials = {}) {
    const url = URL.parse(baseUrl);
    const named = [...Object.entries(headers), ...(url?.searchParams ?? [])].filter(
      ([name]) => !PUBLIC_NAMES.test(name),
    );
    const inHeaders = named.map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""));
    const inUrl = url ? [url.username, url.password] : [];
    this.#values = [apiKey, ...inHeaders, ...inUrl]
      .map((value) => value.trim())
      .filter((value) => value.length >= MIN_SECRET_LENGTH)
      .flatMap((value) => [...new Set([value, encodeURIComponent(value.toWellFormed())])]);
  }

  hide(text: string): string {
    return this.#values.reduce((hidden, secret) => hidden.replaceAll(secret, "[redacted]"), text);
  }

  hideIn<Value>(value: Value): Value {
    if (this.#values.length === 0 || value === undefined) return value;
    return JSON.parse(
      JSON.stringify(value, (_, part) => (typeof part === "string" ? this.hide(part) : part)),
    );
  }

  /** Filters a stream. What may be the start of a secret is held back until the next piece, or `end`. */
  filter(emit: (text: string) => void): { write(text: string): void; end(): void } {
    let held = "";
    const release = (length: number): void => {
      if (length > 0) emit(held.slice(0, length));
      held = held.slice(length);
    };
    return {
      write: (text) => {
        held = this.hide(held + text);
        release(Math.min(held.length, ...this.#values.map((secret) => startOfPrefix(held, secret))));
      },
      end: () => release(held.length),
    };
  }
}

/** Where the text's tail begins to spell the secret. */
function startOfPrefix(text: string, secret: string): number {
  let start = Math.max(0, text.length - secret.length);
  while (!secret.startsWith(text.slice(start))) start++;
  return start;
}
