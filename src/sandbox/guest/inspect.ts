import { sizeIfUnread } from "./inputs";

const MAX_DEPTH = 6;
const MAX_ITEMS = 200;
/** Values visited in one go, so that printing a huge structure takes no longer than a small one. */
const MAX_VALUES = 5000;
const MAX_NESTED_TEXT = 10_000;

/** A larger file is not read just to be shown. */
const MAX_FILE_BYTES = 100_000;

const { stringify } = JSON;

/** A value on one line, much as a console shows it. Whatever is left out is counted. */
export function inspect(root: unknown): string {
  const ancestors: unknown[] = [];
  let visited = 0;

  function show(value: unknown): string {
    visited++;
    if (typeof value === "string") {
      const cut = value.length - MAX_NESTED_TEXT;
      return stringify(value.slice(0, MAX_NESTED_TEXT)) + (cut > 0 ? `… ${cut} more characters` : "");
    }
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Error || value instanceof RegExp) return String(value);
    if (value instanceof Promise) return "[Promise: await it to get its value]";
    if (ancestors.includes(value)) return "[Circular]";
    if (ancestors.length > MAX_DEPTH) return `[${typeOf(value)}]`;
    ancestors.push(value);
    const text = showObject(value);
    ancestors.pop();
    return text;
  }

  function showObject(value: object): string {
    const type = typeOf(value);
    if (Array.isArray(value))
      return `[${list(value.keys(), value.length, (index) => showField(value, String(index)))}]`;
    if (value instanceof Set) return `Set(${value.size}) {${list(value, value.size, show)}}`;
    if (value instanceof Map) {
      return `Map(${value.size}) {${list(value, value.size, ([key, item]) => `${show(key)} => ${show(item)}`)}}`;
    }
    if (ArrayBuffer.isView(value) && "length" in value) {
      return `${type} [${list(value as Uint8Array, value.length as number, show)}]`;
    }
    if ("toJSON" in value && typeof value.toJSON === "function") return `${type} ${show(value.toJSON())}`;
    const keys = Object.keys(value);
    const fields = list(keys, keys.length, (key) => {
      const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : stringify(key);
      return `${name}: ${showField(value, key)}`;
    });
    return `${type === "Object" ? "" : `${type} `}{${fields}}`;
  }

  function showField(holder: object, key: string): string {
    const bytes = sizeIfUnread(holder, key) ?? 0;
    return bytes > MAX_FILE_BYTES ? `[a text of ${bytes} bytes]` : show(Reflect.get(holder, key));
  }

  function list<Item>(items: Iterable<Item>, count: number, showItem: (item: Item) => string): string {
    const shown: string[] = [];
    for (const item of items) {
      if (shown.length >= MAX_ITEMS || visited > MAX_VALUES) break;
      shown.push(showItem(item));
    }
    if (shown.length < count) shown.push(`… ${count - shown.length} more`);
    return shown.join(", ");
  }

  return show(root);
}

export function typeOf(value: unknown): string {
  if (value === null) return "null";
  return typeof value === "object"
    ? Object.getPrototypeOf(value)?.constructor?.name || "Object"
    : typeof value;
}
