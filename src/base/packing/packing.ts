import { isObject, type Json } from "../json";

/** Strings, inputs and graphs from this many characters on are set aside. */
const LARGE = 256;

export const MAX_DEPTH = 1000;
/** The levels that an event may add around a value that was itself within the limit. */
export const ENVELOPE = 32;
/** A text is compared with this many others at most, however many look alike. */
const MAX_ALIKE = 64;
const { parse, stringify } = JSON;
const { fromEntries, getOwnPropertyDescriptor, getOwnPropertyNames, getPrototypeOf, keys } = Object;

/** Whether equal large inputs come back as one object. Use `apart` if whoever gets them may change them. */
type Equals = "shared" | "apart";

/**
 * JSON with its large values set aside, each once, so that they are never escaped, parsed or repeated.
 * In their place stands a string that starts with NUL: `\0t3` is text 3 itself, `\0j3` is text 3 as JSON.
 * A real string that starts with NUL is set aside too, whatever its size.
 */
export class Packer {
  readonly texts: string[] = [];
  readonly #indexes = new Map<string, number[]>();
  readonly #packed = new WeakMap<object, Json | undefined>();
  readonly #unpacked = new Map<number, Json>();

  constructor(
    texts: readonly string[] = [],
    private readonly equals: Equals = "shared",
  ) {
    for (const text of texts) this.add(text);
  }

  /** Adds a text that was set aside elsewhere, as the next one. */
  add(text: string): number {
    const index = this.texts.push(text) - 1;
    const key = fingerprint(text);
    this.#indexes.set(key, [index, ...(this.#indexes.get(key) ?? []).slice(0, MAX_ALIKE - 1)]);
    return index;
  }

  /** Throws a `TypeError` for anything that JSON would change in silence. */
  pack(value: unknown, extraDepth = 0): string {
    return stringify(copy(value, "", -extraDepth, this) ?? null);
  }

  unpack(json: string): Json {
    if (!json.includes("\\u0000")) return parse(json);
    return parse(json, (_, value: Json) =>
      typeof value === "string" && value[0] === "\0" ? this.#resolve(value) : value,
    );
  }

  /** What stands in the JSON for a string. */
  forText(text: string): string {
    return isPlain(text) ? text : `\0t${this.#indexOf(text)}`;
  }

  /** Many agents may be given one array or object, and many walks one graph, so those are set aside whole. */
  forWhole(value: object, key: string, depth: number): Json | undefined {
    if (!this.#packed.has(value)) {
      const packed = copy(value, key, depth, this);
      const json = typeof packed === "object" ? stringify(packed) : "";
      this.#packed.set(value, json.length < LARGE ? packed : `\0j${this.#indexOf(json)}`);
    }
    return this.#packed.get(value);
  }

  #indexOf(text: string): number {
    return this.#indexes.get(fingerprint(text))?.find((i) => this.texts[i] === text) ?? this.add(text);
  }

  #resolve(reference: string): Json {
    const index = Number(reference.slice(2));
    const text = this.texts[index];
    if (text === undefined) throw new RangeError(`Large value ${index} is missing.`);
    if (reference[1] === "t") return text;
    if (this.equals === "apart") return this.unpack(text);
    const value = this.#unpacked.get(index) ?? this.unpack(text);
    this.#unpacked.set(index, value);
    return value;
  }
}

/** Whether a value is a number or a string that packing leaves as it is. */
export function isPlain(value: unknown): boolean {
  return typeof value === "string" ? value.length < LARGE && value[0] !== "\0" : Number.isFinite(value);
}

/** A copy of a value as JSON, which shares its strings. It refuses what `pack` refuses. */
export function toJson(value: unknown): Json {
  return copy(value, "", 0) ?? null;
}

/**
 * Like `toJson`, for the result of work that has been done and must not be lost. In place of each part that is
 * refused stands text, such as "NaN", and `onRefused` is told why.
 */
export function salvage(whole: unknown, onRefused: (reason: string) => void): Json {
  // Objects that refer to one another have endless paths, so one that had to be cut short is not opened again.
  const opened = new Set<unknown>();
  let cuts = 0;
  const partOf = (read: () => unknown, key: string, depth: number): Json | undefined => {
    let value: unknown;
    try {
      value = read();
      if (opened.has(value)) refuse("A circular value", key);
      return copy(value, key, 0);
    } catch (error) {
      const hasParts = Array.isArray(value) || (isObject(value) && keys(value).length > 0);
      if (hasParts && !opened.has(value) && depth < ENVELOPE) return open(value as object, key, depth + 1);
      if (hasParts) cuts++;
      const message = String(Object(error).message);
      onRefused(message);
      return typeof value === "number" || typeof value === "bigint" ? String(value) : `[${message}]`;
    }
  };
  const open = (value: object, key: string, depth: number): Json => {
    const cutsBefore = cuts;
    opened.add(value);
    const parts = Array.isArray(value)
      ? Array.from(value, (item) => partOf(() => item, key, depth) ?? null)
      : fromEntries(
          keys(value)
            .map((name) => [name, partOf(() => Reflect.get(value, name), name, depth)])
            .filter(([, part]) => part !== undefined),
        );
    if (cuts === cutsBefore) opened.delete(value);
    return parts;
  };
  return partOf(() => whole, "", 0) ?? null;
}

/** With a packer, large values are set aside. */
function copy(given: unknown, key: string, depth: number, packer?: Packer): Json | undefined {
  const value = typeof given === "string" ? given : asJson(unwrapped(given, key), key);
  if (typeof value === "string") return packer ? packer.forText(value) : value;
  if (typeof value !== "object" || value === null) return value === 0 ? 0 : (value as Json | undefined);
  if (depth > MAX_DEPTH) refuse(`A circular value, or one nested over ${MAX_DEPTH} deep,`, key);
  if (Array.isArray(value)) {
    const list: Json[] = [];
    for (const item of value) list.push(copy(item, key, depth + 1, packer) ?? null);
    return list;
  }
  const fields: Record<string, Json> = {};
  for (const name of fieldNamesOf(value)) {
    const part = (value as Record<string, unknown>)[name];
    const field =
      packer && typeof part === "object" && part && mayBeSetAside(value, key, name)
        ? packer.forWhole(part, name, depth + 1)
        : copy(part, name, depth + 1, packer);
    if (field !== undefined) setField(fields, name, field);
  }
  return fields;
}

/** Whether the field `name` of `holder`, which is itself at `key`, is one of a run's inputs or a graph. */
export function mayBeSetAside(holder: object, key: string, name: string): boolean {
  return key === "inputs" || (name === "graph" && Reflect.get(holder, "type") === "graph_started");
}

/** An object's own fields, and what its class shows through getters. */
function fieldNamesOf(value: object): string[] {
  const own = keys(value);
  if (own.length > 0 && getPrototypeOf(value) === Object.prototype) return own;
  const names = new Set(own);
  for (let holder = value; holder && holder !== Object.prototype; holder = getPrototypeOf(holder))
    for (const name of getOwnPropertyNames(holder))
      if (name !== "__proto__" && getOwnPropertyDescriptor(holder, name)?.get) names.add(name);
  return [...names];
}

/** Assigns to any name, even `__proto__`. */
export function setField(fields: Record<string, Json>, name: string, value: Json): void {
  if (name !== "__proto__") fields[name] = value;
  else Object.defineProperty(fields, name, { value, enumerable: true, writable: true, configurable: true });
}

/** What `toJSON` makes of a value that has one. */
function unwrapped(given: unknown, key: string): unknown {
  const toJSON = typeof given === "object" && (given as { toJSON?: unknown } | null)?.toJSON;
  const value = typeof toJSON === "function" ? toJSON.call(given, key) : given;
  return value === null && given instanceof Date ? refuse("An invalid date", key) : value;
}

/** Cheap to compute for a text of any size, and rarely equal for two different ones. */
function fingerprint(text: string): string {
  if (text.length < 4096) return text;
  const middle = text.length >> 1;
  return text.length + text.slice(0, 32) + text.slice(middle, middle + 32) + text.slice(-32);
}

function asJson(value: unknown, key: string): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) refuse(String(value), key);
  if (typeof value === "function" || typeof value === "symbol" || typeof value === "bigint") {
    refuse(`A ${typeof value}`, key);
  }
  if (!isObject(value) || value.constructor === Object) return value;
  if (value instanceof Promise) refuse("A promise", key, " Await it first.");
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Map) {
    // An object would turn other keys into strings, and put those that read as integers first.
    const fields = fromEntries(value.entries().filter(([name]) => typeof name === "string"));
    const names = keys(fields);
    return [...value.keys()].every((name, index) => name === names[index]) ? fields : [...value];
  }
  if (value instanceof Number || value instanceof String || value instanceof Boolean)
    return asJson(value.valueOf(), key);
  if (Symbol.iterator in value) return [...(value as Iterable<unknown>)];
  if (Symbol.toStringTag in value) refuse(`A ${value[Symbol.toStringTag]}`, key);
  const kind = getPrototypeOf(value)?.constructor?.name;
  if (kind && kind !== "Object" && fieldNamesOf(value).length === 0)
    refuse(`A ${kind} with no field to read`, key);
  return value;
}

function refuse(what: string, key: string, advice = ""): never {
  throw new TypeError(`${what}${key && ` (at "${key}")`} is not a JSON value.${advice}`);
}
