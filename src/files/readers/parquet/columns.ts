// The name of each column's type, and its values as text. hyparquet would round decimals to doubles and times to
// milliseconds, so it is asked for these as they are stored.
import type { ParquetParsers, SchemaElement, SchemaTree } from "hyparquet";
import { isListLike, isMapLike } from "hyparquet/src/schema.js";
import { clockText, dateText } from "../csv";

export interface Column {
  name: string;
  type: string;
  isNested: boolean;
  text(value: unknown): string;
}

/** `plain` gives what JSON can hold with no loss. */
interface Type {
  name: string;
  plain(value: never): unknown;
}

export function columnOf(node: SchemaTree): Column {
  const type = typeOf(node);
  return {
    name: node.element.name,
    type: type.name,
    isNested: node.children.length > 0 || node.element.repetition_type === "REPEATED",
    text(value) {
      const plain = plainOf(type, value);
      return typeof plain === "object" ? JSON.stringify(plain, exactly) : String(plain);
    },
  };
}

const plainOf = (type: Type, value: unknown): unknown =>
  value === null || value === undefined ? null : type.plain(value as never);

/** Whoever parses the JSON would round a long integer, and JSON has no NaN. */
function exactly(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return hexOf(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

/** Follows the way that hyparquet nests values. `isWrapper` is for the group that a list has around each item. */
function typeOf(node: SchemaTree, isWrapper = false): Type {
  const item = itemTypeOf(node, isWrapper);
  if (node.element.repetition_type !== "REPEATED") return item;
  return {
    name: `list of ${item.name}`,
    plain: (list: unknown[]) => list.map((value) => plainOf(item, value)),
  };
}

function itemTypeOf(node: SchemaTree, isWrapper: boolean): Type {
  const [first] = node.children;
  if (!first) return leafTypeOf(node.element);
  if (isVariant(node)) return asRead("variant");
  if (isWrapper || isListLike(node)) return typeOf(first, !isWrapper);
  if (isMapLike(node)) {
    const [key, item] = first.children.map((child) => typeOf(child)) as [Type, Type];
    // As the key of an object, a stored date, time or decimal has become the text of a whole number.
    const keyText = (text: string): string =>
      /^(date|time|decimal)/.test(key.name) ? String(plainOf(key, storedKey(text))) : text;
    return {
      name: `map of ${key.name} to ${item.name}`,
      plain: (map: object) =>
        Object.fromEntries(Object.entries(map).map(([text, value]) => [keyText(text), plainOf(item, value)])),
    };
  }
  const fields = node.children.map((child) => [child.element.name, typeOf(child)] as const);
  return {
    name: `{ ${fields.map(([name, type]) => `${name}: ${type.name}`).join(", ")} }`,
    plain: (struct: Record<string, unknown>) =>
      Object.fromEntries(fields.map(([name, type]) => [name, plainOf(type, struct[name])])),
  };
}

/** Bytes have become a list with commas. */
const storedKey = (text: string): string | Uint8Array =>
  text.includes(",") ? Uint8Array.from(text.split(","), Number) : text;

const isVariant = ({ element }: SchemaTree): boolean => element.logical_type?.type === "VARIANT";

const asRead = (name: string): Type => ({ name, plain: (value) => value });

const PER_SECOND = { MILLIS: 10n ** 3n, MICROS: 10n ** 6n, NANOS: 10n ** 9n };

function leafTypeOf(element: SchemaElement): Type {
  const logical = logicalTypeOf(element);
  switch (logical?.type) {
    case "DECIMAL":
      return { name: "decimal", plain: (stored: Stored) => decimalText(integerOf(stored), logical.scale) };
    case "TIMESTAMP": {
      const zone = logical.isAdjustedToUTC ? "Z" : "";
      return {
        name: "timestamp",
        plain: (stored: Stored) => timestampText(integerOf(stored), PER_SECOND[logical.unit]) + zone,
      };
    }
    case "TIME":
      return {
        name: "time",
        plain: (stored: Stored) => clockText(integerOf(stored), PER_SECOND[logical.unit]),
      };
    case "DATE":
      return { name: "date", plain: (days: Stored) => dateText(Number(days)) };
    case "INTERVAL":
      return { name: "interval", plain: intervalText };
    case "FLOAT16":
      return asRead("number");
    case "STRING":
    case "ENUM":
      return asRead("text");
    case "JSON":
    case "UUID":
    case "GEOMETRY":
    case "GEOGRAPHY":
    case "NULL":
      return asRead(logical.type.toLowerCase());
  }
  switch (element.type) {
    case "BOOLEAN":
      return asRead("boolean");
    case "INT32":
    case "INT64":
      return asRead("integer");
    case "INT96":
      return asRead("timestamp");
    case "FLOAT":
      return { name: "number", plain: shortestFloat };
    case "DOUBLE":
      return asRead("number");
    default:
      return {
        name: "bytes",
        plain: (value: string | Uint8Array) => (typeof value === "string" ? value : hexOf(value)),
      };
  }
}

/** Older writers give only a converted type. */
function logicalTypeOf(element: SchemaElement): SchemaElement["logical_type"] {
  const { logical_type: logical, converted_type: converted, scale = 0, precision = 0 } = element;
  if (logical) return logical;
  const [type, unit] = converted?.split("_") ?? [];
  if (type === "TIME" || type === "TIMESTAMP")
    return { type, unit: unit as "MILLIS" | "MICROS", isAdjustedToUTC: true };
  if (type === "DECIMAL") return { type, scale, precision };
  if (type === "UTF8") return { type: "STRING" };
  return type === "DATE" || type === "INTERVAL" || type === "ENUM" || type === "JSON" ? { type } : undefined;
}

/** The file's schema without the types that are turned into text here. */
export function storedSchema(node: SchemaTree, isInVariant = false): SchemaElement[] {
  const { element, children } = node;
  const isInside = isInVariant || isVariant(node);
  const isOurs =
    !isInside && /^(DECIMAL|TIMESTAMP|TIME|DATE|INTERVAL|BSON)$/.test(logicalTypeOf(element)?.type ?? "");
  // With no type at all, an array of bytes is not taken for text.
  const bare = { ...element, type: undefined, logical_type: undefined, converted_type: undefined };
  return [isOurs ? bare : element, ...children.flatMap((child) => storedSchema(child, isInside))];
}

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Many writers do not mark text as such, so bytes are text if they are UTF-8. */
function textOrHex(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    return hexOf(bytes);
  }
}

export const PARSERS: Partial<ParquetParsers> = {
  stringFromBytes: textOrHex,
  jsonFromBytes: textOrHex,
  timestampFromNanoseconds: (nanoseconds) => timestampText(nanoseconds, PER_SECOND.NANOS),
  timestampFromMicroseconds: (microseconds) => timestampText(microseconds, PER_SECOND.MICROS),
  dateFromDays: dateText,
};

const hexOf = (bytes: Uint8Array): string =>
  `0x${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;

type Stored = number | bigint | string | Uint8Array;

function integerOf(stored: Stored): bigint {
  if (!(stored instanceof Uint8Array)) return BigInt(stored);
  return BigInt.asIntN(
    stored.length * 8,
    stored.reduce((value, byte) => (value << 8n) | BigInt(byte), 0n),
  );
}

function decimalText(unscaled: bigint, scale: number): string {
  if (unscaled < 0n) return `-${decimalText(-unscaled, scale)}`;
  const digits = String(unscaled).padStart(scale + 1, "0");
  return scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
}

function timestampText(units: bigint, perSecond: bigint): string {
  const perDay = 86_400n * perSecond;
  const time = ((units % perDay) + perDay) % perDay;
  return `${dateText(Number((units - time) / perDay))}T${clockText(time, perSecond)}`;
}

function intervalText(bytes: Uint8Array): string {
  const [months, days, milliseconds = 0] = new Uint32Array(bytes.slice().buffer);
  return `P${months}M${days}DT${milliseconds / 1000}S`;
}

/** The fewest digits that give the same 32-bit number: 1.1, and not 1.100000023841858. */
function shortestFloat(value: number): number {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
