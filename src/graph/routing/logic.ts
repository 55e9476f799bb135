import jsonLogic from "json-logic-js";
import { isObject, type Json, lookUp } from "../../base/json";

const MAX_RULE_PARTS = 2000;
const MAX_RULE_DEPTH = 64;
/** A small rule can still multiply its data without end, so each result is weighed as well. */
const MAX_WORK = 2_000_000;

const OVER_ITEMS = ["map", "filter", "reduce", "all", "none", "some"];
const CLOCKS = ["now", "today"];
/** These turn their arguments into text or numbers. */
const CONVERTING = new Set(
  "var missing missing_some == != > >= < <= max min + - * / % cat substr".split(" "),
);
const OPERATORS = new Set([
  ..."if ?: === !== ! !! or and merge in".split(" "),
  ...CONVERTING,
  ...OVER_ITEMS,
  ...CLOCKS,
]);

/** Data that is looked up as a rule asks for it. */
export class Source {
  constructor(readonly read: (path: string) => Json | undefined) {}
}

// The library is synchronous, so one evaluation is under way at a time.
let current: { work: number; now: number; operator?: string } = { work: 0, now: 0 };

function valueAt(data: unknown, path: unknown): Json | undefined {
  const name = String(path ?? "");
  if (data instanceof Source) return data.read(name);
  return name === "" ? (data as Json) : lookUp(data, name);
}

function missing(data: unknown, keys: unknown[]): unknown[] {
  return keys.filter((key) => (valueAt(data, key) ?? "") === "");
}

// The library's own lookups reach prototypes.
jsonLogic.add_operation("var", function (this: unknown, path: unknown, fallback: Json = null) {
  const value = valueAt(this, path);
  return value === undefined ? fallback : value;
});
jsonLogic.add_operation("missing", function (this: unknown, ...keys: unknown[]) {
  return missing(this, Array.isArray(keys[0]) ? keys[0] : keys);
});
jsonLogic.add_operation("missing_some", function (this: unknown, needed: number, keys: unknown[]) {
  const absent = missing(this, keys);
  return keys.length - absent.length >= needed ? [] : absent;
});
jsonLogic.add_operation("now", () => clock("now()", current.now));
jsonLogic.add_operation("today", () => clock("today()", current.now));

jsonLogic.add_operation("in", (part: unknown, whole: unknown) => {
  if (typeof whole === "string") weigh(part, true);
  return (
    Boolean(whole) && (typeof whole === "string" || Array.isArray(whole)) && whole.includes(part as string)
  );
});

const { apply } = jsonLogic;
Object.assign(jsonLogic, {
  apply(rule: unknown, data: unknown): unknown {
    const outer = current.operator;
    const operator = isObject(rule) ? Object.keys(rule)[0] : undefined;
    current.operator = operator;
    try {
      const result = apply(rule as never, data);
      weigh(result, outer !== undefined && CONVERTING.has(outer));
      return result;
    } catch (error) {
      throw error instanceof TypeError
        ? new Error(`"${operator}" cannot take the values that it was given.`)
        : error;
    } finally {
      current.operator = outer;
    }
  },
});

/** A list that is turned into text costs all that is inside it, however little making it did. */
function weigh(value: unknown, asText: boolean, depth = 0): void {
  current.work += 1 + (Array.isArray(value) || typeof value === "string" ? value.length / 16 : 0);
  if (current.work > MAX_WORK || depth > MAX_RULE_DEPTH)
    throw new Error("It takes too much work to evaluate.");
  if (asText && Array.isArray(value)) for (const item of value) weigh(item, true, depth + 1);
}

/** The time in UTC, as ISO 8601 has it, so that comparing it as text is right. */
export function clock(path: string, now: number): string | undefined {
  if (path !== "now()" && path !== "today()") return undefined;
  return new Date(now).toISOString().slice(0, path === "now()" ? undefined : 10);
}

/** Evaluates a JSONLogic rule that `faultIn` has passed. */
export function evaluate(rule: unknown, data: unknown, now = 0): Json {
  current = { work: 0, now };
  return jsonLogic.apply(rule as never, data);
}

export const isTruthy = (value: unknown): boolean => jsonLogic.truthy(value);

/** What is wrong with a rule, as far as can be told without data. `checkPath` sees each path that is not an item's. */
export function faultIn(rule: unknown, checkPath: (path: string) => string | undefined): string | undefined {
  const parts: { part: unknown; depth: number; ofItem: boolean }[] = [
    { part: rule, depth: 0, ofItem: false },
  ];
  const paths: unknown[][] = [];
  for (const { part, depth, ofItem } of parts) {
    if (parts.length > MAX_RULE_PARTS || depth > MAX_RULE_DEPTH)
      return `It has over ${MAX_RULE_PARTS} parts or ${MAX_RULE_DEPTH} levels.`;
    if (Array.isArray(part)) for (const item of part) parts.push({ part: item, depth: depth + 1, ofItem });
    if (!isObject(part)) continue;
    const [operator = "", another] = Object.keys(part);
    if (another !== undefined || !operator)
      return `An object in it must have one key, the operator, and this has ${Object.keys(part).length}. Join tests with "and".`;
    if (!OPERATORS.has(operator)) return `It uses the unknown operator "${operator}".`;
    const args = [part[operator]].flat();
    const named =
      { var: args.slice(0, 1), missing: args.flat(), missing_some: args.slice(1).flat() }[
        operator as "var"
      ] ?? [];
    if (!ofItem) paths.push(named);
    for (const [index, arg] of args.entries()) {
      parts.push({
        part: arg,
        depth: depth + 1,
        ofItem: ofItem || (index === 1 && OVER_ITEMS.includes(operator)),
      });
    }
  }
  // Last, since a path that is a list is safe to spell out only once the rule's size is known.
  return paths
    .flat()
    .map((path) => (isObject(path) ? undefined : checkPath(String(path ?? ""))))
    .find(Boolean);
}
