// `URL` and `URLSearchParams` for cells. QuickJS has neither, so the worker parses and formats for them.
import { URL_PARTS, type UrlParts } from "../protocol";
import { host } from "./bridge";

type Pair = [name: string, value: string];

/** Where a `URLSearchParams` keeps its pairs: by itself, or in a URL's `search`. */
class Query {
  constructor(
    readonly read: () => Pair[],
    readonly write: (pairs: Pair[]) => void,
  ) {}
}

export class URLSearchParams {
  readonly #query: Query;

  constructor(init: string | Iterable<Pair> | Record<string, string> | Query = "") {
    if (init instanceof Query) {
      this.#query = init;
      return;
    }
    const given = typeof init === "string" ? host("parseQuery", init) : init;
    let pairs = Array.from(Symbol.iterator in given ? given : Object.entries(given), toPair);
    this.#query = new Query(
      () => pairs,
      (changed) => {
        pairs = changed;
      },
    );
  }

  get size(): number {
    return this.#query.read().length;
  }
  getAll(name: string): string[] {
    return this.#query.read().flatMap(([key, value]) => (key === String(name) ? [value] : []));
  }
  get(name: string): string | null {
    return this.getAll(name)[0] ?? null;
  }
  has(name: string, value?: string): boolean {
    return this.#query.read().some(matching(name, value));
  }
  append(name: string, value: string): void {
    this.#query.write([...this, toPair([name, value])]);
  }
  delete(name: string, value?: string): void {
    this.#query.write([...this].filter((pair) => !matching(name, value)(pair)));
  }
  set(name: string, value: string): void {
    const first = [...this].findIndex(matching(name));
    this.delete(name);
    this.#query.write([...this].toSpliced(first < 0 ? this.size : first, 0, toPair([name, value])));
  }
  sort(): void {
    this.#query.write([...this].sort(([a], [b]) => (a < b ? -1 : Number(a > b))));
  }
  forEach(visit: (value: string, name: string) => void): void {
    for (const [name, value] of this) visit(value, name);
  }
  entries(): IteratorObject<Pair> {
    return this.#query.read().map(toPair).values();
  }
  keys(): IteratorObject<string> {
    return this.entries().map(([name]) => name);
  }
  values(): IteratorObject<string> {
    return this.entries().map(([, value]) => value);
  }
  [Symbol.iterator](): IteratorObject<Pair> {
    return this.entries();
  }
  toString(): string {
    return host("formatQuery", this.#query.read());
  }
}

function toPair([name, value]: Pair): Pair {
  return [String(name), String(value)];
}

function matching(name: string, value?: string): (pair: Pair) => boolean {
  return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
}

/**
 * Splits a URL that the browser has normalised. A regex will do, since a delimiter inside a part is escaped by
 * then.
 */
const PARTS =
  /^([^:]+:)(?:\/\/(?:([^:@/?#]*):?([^@/?#]*)@)?((\[.*?\]|[^:/?#]*):?(\d*)))?([^?#]*)(\?[^#]+)?\??(#.+)?/;

function partsOf(href: string): UrlParts {
  const [
    ,
    protocol = "",
    username = "",
    password = "",
    host = "",
    hostname = "",
    port = "",
    pathname = "",
    search = "",
    hash = "",
  ] = PARTS.exec(href) ?? [];
  const origin = /^(https?|wss?|ftp):$/.test(protocol) ? `${protocol}//${host}` : "null";
  return { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash };
}

export class URL {
  #parts: UrlParts;
  readonly searchParams = new URLSearchParams(
    new Query(
      () => host("parseQuery", this.#parts.search),
      (pairs) => this.#change({ search: host("formatQuery", pairs) }),
    ),
  );

  static {
    for (const part of URL_PARTS) {
      Object.defineProperty(URL.prototype, part, {
        get(this: URL) {
          return this.#parts[part];
        },
        set(this: URL, value: unknown) {
          this.#change({ [part]: String(value) });
        },
      });
    }
  }

  static parse(href: string, base?: string): URL | null {
    try {
      return new URL(href, base);
    } catch {
      return null;
    }
  }

  static canParse(href: string, base?: string): boolean {
    return URL.parse(href, base) !== null;
  }

  constructor(href: string, base?: string) {
    this.#parts = partsOf(host("url", String(href), base === undefined ? null : String(base), {}));
  }

  toString(): string {
    return this.#parts.href;
  }

  toJSON(): string {
    return this.#parts.href;
  }

  #change(change: Partial<UrlParts>): void {
    this.#parts = partsOf(host("url", this.#parts.href, null, change));
  }
}
