// `structuredClone` for cells, which QuickJS lacks.
import { typeOf } from "./inspect";

type TypedArrayKind = new (buffer: ArrayBufferLike, offset: number, length: number) => object;

export function structuredClone(root: unknown): unknown {
  const copies = new Map<object, object>();

  function clone<Value>(value: Value): Value {
    if (typeof value === "function" || typeof value === "symbol") refuse(value);
    if (typeof value !== "object" || value === null) return value;
    const known = copies.get(value);
    if (known) return known as Value;
    const copy = shellOf(value);
    copies.set(value, copy);
    if (value instanceof Map)
      for (const [key, item] of value) (copy as typeof value).set(clone(key), clone(item));
    else if (value instanceof Set) for (const item of value) (copy as typeof value).add(clone(item));
    else if (!ArrayBuffer.isView(value) && !(value instanceof String)) {
      for (const key of value instanceof Error
        ? ["name", ...Object.getOwnPropertyNames(value)]
        : Object.keys(value)) {
        const field = { value: clone(Reflect.get(value, key)), enumerable: !(value instanceof Error) };
        Object.defineProperty(copy, key, { ...field, writable: true, configurable: true });
      }
    }
    return copy as Value;
  }

  /** A copy without the members. */
  function shellOf(value: object): object {
    if (Array.isArray(value)) return new Array(value.length);
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof Error) return new Error();
    if (value instanceof Date) return new Date(value);
    if (value instanceof RegExp) return new RegExp(value);
    if (value instanceof ArrayBuffer) return value.slice(0);
    if (value instanceof Number || value instanceof String || value instanceof Boolean)
      return Object(value.valueOf());
    if (!ArrayBuffer.isView(value)) return Symbol.toStringTag in value ? refuse(value) : {};
    const length = "length" in value ? Number(value.length) : value.byteLength;
    return new (value.constructor as TypedArrayKind)(clone(value.buffer), value.byteOffset, length);
  }

  return clone(root);
}

function refuse(value: unknown): never {
  throw new TypeError(`A ${typeOf(value)} cannot be cloned.`);
}
