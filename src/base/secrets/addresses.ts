// Takes keys out of a URL before it is stored.
import { isSecret, looksRandom } from "./credentials";

/** What `withoutCredentials` puts where a key was. A URL that has it cannot be used until the key is put back. */
export const KEY_PLACEHOLDER = "YOUR-KEY";

/** Lower-case words, or a small number. */
const PLAIN_VALUE = /^([a-z_,]*|\d{1,4})$/;

/**
 * A URL that is safe to store: its user info, and each part of its path or query that may be a key, becomes
 * `KEY_PLACEHOLDER`. It also takes a half-typed URL. `keepPath` is for a file's URL, whose name may look like a key.
 *
 * @example withoutCredentials("https://example.com/v1?key=abc") // "https://example.com/v1?key=YOUR-KEY"
 */
export function withoutCredentials(url: string, { keepPath = false }: { keepPath?: boolean } = {}): string {
  const [, site = "", path = "", query] = /^((?:[^/?#]*\/\/)?[^/?#]*)([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  return (
    site.replace(/[^/]*@/, `${KEY_PLACEHOLDER}@`) +
    (keepPath ? path : path.split("/").map(safeSegment).join("/")) +
    (query ? `?${query.split("&").map(safeParameter).join("&")}` : "")
  );
}

/** Wider than `looksRandom`. Hiding too much would garble a reply, but storing too little only costs some typing. */
function mayBeKey(value: string): boolean {
  return looksRandom(value) || (value.length >= 16 && /[\dA-Z]/.test(value));
}

/** Azure has the model's name after "deployments". */
function safeSegment(segment: string, index: number, segments: string[]): string {
  return mayBeKey(segment) && segments[index - 1] !== "deployments" ? KEY_PLACEHOLDER : segment;
}

function safeParameter(parameter: string): string {
  const [, name = "", value = ""] = /^([^=]*)=?(.*)$/s.exec(parameter) ?? [];
  // A bare key, perhaps with the padding of base64.
  if (mayBeKey(name) && /^=*$/.test(value)) return KEY_PLACEHOLDER;
  const isPlain = !isSecret(name, value) && (/version$/i.test(name) || PLAIN_VALUE.test(value));
  return isPlain ? parameter : `${name}=${KEY_PLACEHOLDER}`;
}
