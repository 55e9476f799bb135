// How every public call checks its options. A misspelt or mistyped one would otherwise do nothing, in silence.
import * as v from "valibot";
import { invalid } from "./errors";
import { isObject } from "./json";
import { suggestion } from "./wording";

type Schema = v.GenericSchema & { entries: v.ObjectEntries };

/** An object of options, each of which may be left out. `noun` is what one is called in a message. */
export function optionsOf(entries: Record<string, v.GenericSchema>, noun = "option"): Schema {
  const optional = Object.entries(entries).map(([name, schema]) => [name, v.optional(schema)]);
  const message = ({ expected, input }: v.StrictObjectIssue): string =>
    expected === "never"
      ? `has no ${noun} "${input}".${suggestion(String(input), Object.keys(entries))}`
      : "must be an object";
  return v.strictObject(Object.fromEntries(optional), message);
}

export const text = v.string("must be text");
export const flag = v.boolean("must be true or false");
export const callback = v.function("must be a function");
export const object = v.custom(isObject, "must be an object");
export const anything = v.unknown();
/** A Standard Schema may be a function, as ArkType's are. */
export const schema = v.union([object, callback], "must be a schema");
export const signal = v.instance(AbortSignal, "must be an AbortSignal");
export const listOf = (item: v.GenericSchema): v.GenericSchema => v.array(item, "must be a list");
export const texts = v.record(v.string(), text, "must be an object of texts");

export const oneOf = (choices: readonly string[]): v.GenericSchema =>
  v.picklist(choices, `must be one of: ${choices.join(", ")}`);

export function number(min = -Infinity, max = Infinity): v.GenericSchema {
  const range = min === -Infinity ? "" : ` from ${min}${max < Infinity ? ` to ${max}` : " up"}`;
  const fits = (value: unknown): boolean => typeof value === "number" && value >= min && value <= max;
  return v.custom(
    fits,
    ({ input }) => `must be a number${range}, and is ${typeof input === "number" ? input : typeof input}`,
  );
}

/** Gives the options as they are, or throws for the first that is wrong. No message quotes a text, which may be a key. */
export function checked<Options>(owner: string, schema: v.GenericSchema, options: Options): Options {
  // Only own fields count, so that an AbortController passes for `{ signal }`.
  const [issue] =
    v.safeParse(schema, v.is(object, options) ? { ...(options as object) } : options, { abortEarly: true })
      .issues ?? [];
  if (!issue) return options;
  const path = v.getDotPath(issue);
  if (issue.type === "strict_object" && issue.expected === "never")
    throw invalid(`${owner} ${issue.message}`);
  throw invalid(
    path ? `In ${owner}, ${path} ${issue.message}.` : `The options of ${owner} ${issue.message}.`,
  );
}

export const SIGNAL_ONLY = optionsOf({ signal });
