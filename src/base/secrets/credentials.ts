// Which parts of an endpoint's configuration are secret.

/** Hiding a shorter value would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** What people give a server that wants no key, such as "lm-studio", "not-needed" and "sk-no-key-required". */
const PLACEHOLDER =
  /^(?:[-_. <>]|sk|lm|studio|ollama|llama|cpp|vllm|local|host|ai|jan|no|not|none|null|empty|dummy|fake|test|any|thing|placeholder|unused|used|needed|required|api|key|token|your|here|x|0|1)+$/i;

/** Headers and parameters whose values are secret, however plain they look. */
const SECRET_NAMES = /key|token|secret|pass|auth|sig|code|cred|cookie|session|jwt/i;
/** Headers and parameters whose values are no secret, however they look. */
const PUBLIC_NAMES = /(version|beta|referer|title|[-_]id|organization|project|deployment|model)$/i;
/** In a path, what follows one of these is an id and no key, as in "/accounts/3f9a81c2d07b45e6". */
const COLLECTIONS = /^(deployments|models|accounts|projects|endpoints)$/;

/**
 * Whether a value looks like a key: it has a UUID, or a long run of mixed letters and digits. "gpt-4o-mini-2024-07-18"
 * has only short runs, and does not.
 */
export function looksRandom(value: string): boolean {
  const isMixed = (part: string): boolean =>
    /\d\D+\d|[a-z][A-Z]+[a-z]*[A-Z]|[A-Z].*\d.*[A-Z]/.test(part) || part.length >= 24;
  const isUuid = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(value);
  return (
    isUuid ||
    (value.length >= 16 && value.split(/[^a-z\d]/i).some((part) => part.length >= 9 && isMixed(part)))
  );
}

/** Whether the value of a header or of a query parameter is a secret. */
export function isSecret(name: string, value: string): boolean {
  return SECRET_NAMES.test(name) || (!PUBLIC_NAMES.test(name) && looksRandom(value));
}

/** The fields of a model's or an MCP server's configuration that may have a secret in them. */
export interface Credentials {
  apiKey?: string;
  headers?: Record<string, string>;
  baseUrl?: string;
  /** For a model in the page, this may be a URL. */
  model?: string;
}

const OF_TOOLS = new WeakMap<object, Credentials>();

/** Remembers a tool's credentials without putting them on the tool, which may be listed or logged. */
export function noteCredentials(tool: object, credentials: Credentials): void {
  OF_TOOLS.set(tool, credentials);
}

export function credentialsOf(tool: object): Credentials | undefined {
  return OF_TOOLS.get(tool);
}

/** Every text in a configuration that must be hidden if an endpoint echoes it. */
export function secretsIn({ apiKey, headers, baseUrl = "", model = "" }: Credentials): string[] {
  const base = URL.parse(baseUrl);
  return [
    apiKey ?? "",
    ...inHeaders(headers ?? {}),
    ...inPath(base),
    ...inUserAndQuery(base),
    ...inUserAndQuery(URL.parse(model)),
  ]
    .map((value) => value.trim())
    .filter((value) => value.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(value));
}

/** A scheme such as "Bearer " is left off, since the key may be echoed without it. */
function inHeaders(headers: Record<string, string>): string[] {
  return Object.entries(headers)
    .filter(([name, value]) => isSecret(name, `${value}`))
    .map(([name, value]) =>
      `${value}`.replace(/authorization$/i.test(name) ? /^\s*[\w-]+ (?=\S)/ : /^(Bearer|Basic) /i, ""),
    );
}

function inPath(url: URL | null): string[] {
  const segments = url?.pathname.split("/").map(decoded) ?? [];
  return segments.filter(
    (segment, index) => looksRandom(segment) && !COLLECTIONS.test(segments[index - 1] ?? ""),
  );
}

/** A URL's user info, as the Basic scheme sends it. */
export function basicOf({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return btoa(String.fromCharCode(...new TextEncoder().encode(`${decoded(username)}:${decoded(password)}`)));
}

function inUserAndQuery(url: URL | null): string[] {
  if (!url) return [];
  const inQuery = [...url.searchParams].flatMap(([name, value]) => {
    // A bare key, as in "?3f9a81c2d07b45e6".
    if (!value) return name.length >= 16 ? [name] : [];
    // A server may read a plus as a space, or not.
    return isSecret(name, value) ? [value, value.replaceAll(" ", "+")] : [];
  });
  return [decoded(url.username), decoded(url.password), basicOf(url) ?? "", ...inQuery];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
