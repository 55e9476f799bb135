// The worker behind `withPatterns`: all that runs a regular expression which Tabloom did not write.
import "./no-location";
import { dereference, type Schema, Validator } from "@cfworker/json-schema";
import { expose } from "comlink";
import type { Json } from "../json";

const TYPES = ["string", "number", "integer", "boolean", "null", "array", "object"];

const patterns = {
  /** What is wrong with a value, a line for each fault. Empty if it fits the schema. */
  mismatches(schema: Json, value: Json): string[] {
    const { errors } = new Validator(schema as Schema, "2020-12", false).validate(value);
    // The validator also reports each object and array around a fault, which tells a model nothing more.
    const inner = errors.filter(({ keyword }) => !/^(properties|items|\$ref|false)$/.test(keyword));
    return (inner.length > 0 ? inner : errors)
      .slice(0, 8)
      .map(({ instanceLocation, error }) => `${instanceLocation.slice(1) || "/"}: ${error.slice(0, 300)}`);
  },

  /** Why no value could be checked against a schema. */
  faultIn(schema: Json): string | undefined {
    try {
      const lookup = dereference(schema as Schema);
      for (const part of Object.values(lookup) as Schema[]) {
        if (part.__absolute_ref__ && !(part.__absolute_ref__ in lookup))
          return `nothing is at the $ref "${part.$ref}"`;
        const types = typeof part.type === "string" || Array.isArray(part.type) ? [part.type].flat() : [];
        const unknown = types.find((type) => !TYPES.includes(type));
        if (unknown) return `there is no type "${unknown}". The types are: ${TYPES.join(", ")}`;
        if (typeof part.pattern === "string") new RegExp(part.pattern, "u");
      }
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  },

  /** The first match, and its first group if it has one. */
  match(pattern: string, text: string): { value: string; start: number; end: number } | undefined {
    const found = new RegExp(pattern).exec(text);
    return found
      ? { value: found[1] ?? found[0], start: found.index, end: found.index + found[0].length }
      : undefined;
  },
};

export type Patterns = typeof patterns;

expose(patterns);
