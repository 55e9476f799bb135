// Evaluates JSONLogic. json-logic-js gives the operators their meaning, but it has no limit on work, and its lookups
// reach prototypes. So it is handed one operator at a time, with arguments that call back here, where each result is
// counted and each lookup is made.
import jsonLogic, { type RulesLogic } from "json-logic-js";
import { isObject, type Json, lookUp } from "../../base/json";

const MAX_RULE_PARTS = 2000;
const MAX_RULE_DEPTH = 64;
/** A small rule can still multiply its data without end, so the size of each result counts as work. */
const MAX_WORK = 2_000_000;

/** The operators that evaluate their second argument once for each item of their first. */
const OVER_ITEMS = ["map", "filter", "reduce", "all", "none", "some"];
/** The operators that turn their arguments into text or numbers. */
const CONVERTING = new Set(
  "var missing missing_some == != > >= < <= max min + - * / % cat substr".split(" "),
);
const OPERATORS = new Set([
  ..."if ?: === !== ! !! or and merge in now today".split(" "),
  ...CONVERTING,
  ...OVER_ITEMS,
]);

/** A part of a rule, ready to be evaluated on some data. */
type Evaluator = (data: unknown) => unknown;

// How the library calls back. No rule can name this operator, since `faultIn` does not know it.
jsonLogic.add_operation("callback", function (this: unknown, evaluator: Evaluator) {
  return evaluator(this);
});

/** Data that is looked up only as a rule asks for it. */
export class LazyData {
  constructor(readonly read: (path: string) => Json | undefined) {}
}

/** Evaluates a rule that `faultIn` has passed. `now` is the time that the operators `now` and `today` give. */
export function evaluate(rule: unknown, data: unknown, now = 0): Json {
  let work = 0;
  /** A list that is turned into text costs all that is inside it, however little it took to make. */
  const count = (value: unknown, asText: boolean, depth = 0): void => {
    work += 1 + (Array.isArray(value) || typeof value === "string" ? value.length / 16 : 0);
    if (work > MAX_WORK || depth > MAX_RULE_DEPTH) throw new Error("It takes too much work to evaluate.");
    if (asText && Array.isArray(value)) for (const item of value) count(item, true, depth + 1);
  };

  const ownOperators: Record<string, (data: unknown, args: unknown[]) => unknown> = {
    var(data, [path, fallback = null]) {
      const value = valueAt(data, path);
      return value === undefined ? fallback : value;
    },
    missing: (data, args) => missing(data, Array.isArray(args[0]) ? args[0] : args),
    missing_some(data, args) {
      const [needed, keys] = args as [number, unknown[]];
      const absent = missing(data, keys);
      return keys.length - absent.length >= needed ? [] : absent;
    },
    in(_, [part, whole]) {
      if (typeof whole !== "string") return Array.isArray(whole) && whole.includes(part);
      count(part, true);
      return whole !== "" && whole.includes(part as string);
    },
    now: () => timeAt("now()", now),
    today: () => timeAt("today()", now),
  };

  const operation = (operator: string, given: Json[]): Evaluator => {
    const args = given.map((arg) => counted(arg, CONVERTING.has(operator)));
    const own = ownOperators[operator];
    const single = own ? {} : { [operator]: args.map((callback) => ({ callback })) };
    return (data) => {
      try {
        return own ? own(data, evaluateAll(args, data)) : jsonLogic.apply(single as RulesLogic, data);
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        throw new Error(`"${operator}" cannot take the values that it was given.`);
      }
    };
  };

  const evaluatorOf = (part: unknown): Evaluator => {
    if (Array.isArray(part)) {
      const items = part.map((item) => counted(item, false));
      return (data) => evaluateAll(items, data);
    }
    if (!isObject(part)) return () => part;
    const operator = Object.keys(part)[0] as string;
    const args = part[operator] as Json;
    return operation(operator, Array.isArray(args) ? args : [args]);
  };

  const counted = (part: unknown, asText: boolean): Evaluator => {
    const evaluator = evaluatorOf(part);
    return (data) => {
      const result = evaluator(data);
      count(result, asText);
      return result;
    };
  };

  return counted(rule, false)(data) as Json;
}

function evaluateAll(parts: Evaluator[], data: unknown): unknown[] {
  return parts.map((part) => part(data));
}

function valueAt(data: unknown, path: unknown): Json | undefined {
  const name = String(path ?? "");
  if (data instanceof LazyData) return data.read(name);
  return name === "" ? (data as Json) : lookUp(data, name);
}

function missing(data: unknown, keys: unknown[]): unknown[] {
  return keys.filter((key) => (valueAt(data, key) ?? "") === "");
}

/** The value of the path `now()` or `today()`. It is in UTC and ISO 8601, so that comparing it as text is right. */
export function timeAt(path: string, now: number): string | undefined {
  if (path !== "now()" && path !== "today()") return undefined;
  return new Date(now).toISOString().slice(0, path === "now()" ? undefined : 10);
}

/** As in JavaScript, except that an empty list is false. */
export const isTruthy = (value: unknown): boolean => jsonLogic.truthy(value);

/**
 * What is wrong with a rule, as far as can be told without data. `checkPath` is asked about each path that the rule
 * spells out, except those that are read from a list's item, as in `{ some: [list, { var: "price" }] }`.
 */
export function faultIn(rule: unknown, checkPath: (path: string) => string | undefined): string | undefined {
  const parts = [{ part: rule, depth: 0, ofItem: false }];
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
    if (!ofItem) paths.push(pathsAmong(operator, args));
    for (const [index, arg] of args.entries()) {
      const isPerItem = index === 1 && OVER_ITEMS.includes(operator);
      parts.push({ part: arg, depth: depth + 1, ofItem: ofItem || isPerItem });
    }
  }
  // Paths are checked last: one may be a deeply nested list, which is safe to turn into text only within the limits.
  return paths
    .flat()
    .map((path) => (isObject(path) ? undefined : checkPath(String(path ?? ""))))
    .find(Boolean);
}

function pathsAmong(operator: string, args: unknown[]): unknown[] {
  if (operator === "var") return args.slice(0, 1);
  if (operator === "missing") return args.flat();
  return operator === "missing_some" ? args.slice(1).flat() : [];
}
