// Which parts of an endpoint's configuration are secret.

/** Hiding a shorter value would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** What people give a server that wants no key, such as "lm-studio", "not-needed" and "sk-no-key-required". */
const PLACEHOLDER =
  /^(?:[-_. <>]|sk|lm|studio|ollama|llama|cpp|vllm|local|host|ai|jan|no|not|none|null|empty|dummy|fake|test|any|thing|placeholder|unused|used|needed|required|api|key|token|your|here|x|0|1)+$/i;

const SECRET_NAMES = /key|token|secret|pass|auth|sig|code|cred|cookie|session|jwt/i;
/** Headers and parameters whose values are no secret, however they look. */
const PUBLIC_NAMES = /(version|beta|referer|title|[-_]id|organization|project|deployment|model)$/i;
/** The path's segment after one of these names a thing, and is no key. */
const COLLECTIONS = /^(deployments|models|accounts|projects|endpoints)$/;

/** Whether a value with no name to go by is a key. "gpt-4o-mini-2024-07-18" has only short parts, and is not. */
function looksRandom(value: string): boolean {
  const isMixed = (part: string): boolean =>
    /\d\D+\d|[a-z][A-Z]+[a-z]*[A-Z]|[A-Z].*\d.*[A-Z]/.test(part) || part.length >= 24;
  const isUuid = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(value);
  return (
    isUuid ||
    (value.length >= 16 && value.split(/[^a-z\d]/i).some((part) => part.length >= 9 && isMixed(part)))
  );
}

function isSecret(name: string, value: string): boolean {
  return SECRET_NAMES.test(name) || (!PUBLIC_NAMES.test(name) && looksRandom(value));
}

export interface Credentials {
  apiKey?: string;
  headers?: Record<string, string>;
  baseUrl?: string;
  /** For a model in the page, this may be a URL. */
  model?: string;
}

const OF_TOOLS = new WeakMap<object, Credentials>();

/** Keeps a tool's credentials beside it, where nothing that lists or logs the tool comes upon them. */
export function noteCredentials(tool: object, credentials: Credentials): void {
  OF_TOOLS.set(tool, credentials);
}

export function credentialsOf(tool: object): Credentials | undefined {
  return OF_TOOLS.get(tool);
}

export function secretsIn({ apiKey, headers, baseUrl, model }: Credentials): string[] {
  const inHeaders = Object.entries(headers ?? {})
    .filter(([name, value]) => isSecret(name, `${value}`))
    .map(([name, value]) =>
      `${value}`.replace(/authorization$/i.test(name) ? /^\s*[\w-]+ (?=\S)/ : /^(Bearer|Basic) /i, ""),
    );
  const [base, file] = [URL.parse(baseUrl ?? ""), URL.parse(model ?? "")];
  const inPath =
    base?.pathname
      .split("/")
      .map(decoded)
      .filter((segment, index, all) => looksRandom(segment) && !COLLECTIONS.test(all[index - 1] ?? "")) ?? [];
  return [
    apiKey ?? "",
    ...inHeaders,
    ...inPath,
    ...[base, file].flatMap((url) => (url ? besidePath(url) : [])),
  ]
    .map((value) => value.trim())
    .filter((value) => value.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(value));
}

/** A URL's user info, as the Basic scheme sends it. */
export function basicOf({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return btoa(String.fromCharCode(...new TextEncoder().encode(`${decoded(username)}:${decoded(password)}`)));
}

function besidePath(url: URL): string[] {
  const inQuery = [...url.searchParams].flatMap(([name, value]) => {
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
