// The fields that a `prompt` node asks its model for, and how they are read from the reply.
import { findJson } from "../../../base/find-json";
import type { Json, JsonObject } from "../../../base/json";
import type { ConfigOf } from "../../define";
import { field } from "../../define";

export const FieldSchema = field.object({
  field: field.name,
  description: field.optional(field.text),
  shape: field.optional(field.anything),
});
type Field = ConfigOf<typeof FieldSchema>;

interface Shape {
  schema: JsonObject;
  /** The value in this shape, if it has it or converts to it exactly. */
  convert(value: Json): Json | undefined;
}

/** A number beyond the safe integers, such as a long id, has lost digits by the time it is read. */
const asString = (value: Json): string | undefined =>
  typeof value === "object" || (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    ? undefined
    : String(value);

const SHAPES = new Map<unknown, Shape>([
  ["number", { schema: { type: "number" }, convert: asNumber }],
  ["boolean", { schema: { type: "boolean" }, convert: asBoolean }],
  ["string[]", { schema: { type: "array", items: { type: "string" } }, convert: asStrings }],
]);
const STRING: Shape = { schema: { type: "string" }, convert: asString };

const shapeOf = ({ shape }: Field): Shape => SHAPES.get(shape) ?? STRING;

function asNumber(value: Json): number | undefined {
  if (typeof value !== "string") return typeof value === "number" ? value : undefined;
  const digits = value.trim();
  // More digits than a double holds would be rounded, which is not exact.
  const isExact = /^-?(\d+(\.\d*)?|\.\d+)$/.test(digits) && digits.replace(/^[-0.]+|\./g, "").length <= 15;
  return isExact ? Number(digits) : undefined;
}

function asBoolean(value: Json): boolean | undefined {
  const word = asString(value)?.trim().toLowerCase();
  return word === "true" || word === "false" ? word === "true" : undefined;
}

function asStrings(value: Json): string[] | undefined {
  const items = Array.isArray(value) ? value.map(asString) : [undefined];
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** Strict structured output needs every field to be required, so one that is not found is null. */
export function schemaOf(fields: Field[]): JsonObject {
  const propertyOf = (field: Field): Json => ({
    anyOf: [shapeOf(field).schema, { type: "null" }],
    ...(field.description && { description: field.description }),
  });
  const properties = Object.fromEntries(fields.map((field) => [field.field, propertyOf(field)]));
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** For a model that has no structured output. */
export function instructionFor(fields: Field[]): string {
  const lines = fields.map(
    (field) =>
      `- ${JSON.stringify(field.field)} (${SHAPES.has(field.shape) ? field.shape : "string"})${field.description ? `: ${field.description}` : ""}`,
  );
  return `Reply with one JSON object that has these fields. Use null for any that you cannot tell.\n${lines.join("\n")}`;
}

/** The fields that a reply has in the right shape. None is required, but `onMisfit` is told of what had to be left out. */
export function extract(fields: Field[], reply: string, onMisfit?: (reason: string) => void): JsonObject {
  const found = findJson(reply)?.value;
  if (typeof found !== "object" || found === null || Array.isArray(found)) {
    onMisfit?.("The reply has no JSON object, so no field was extracted.");
    return {};
  }
  return Object.fromEntries(
    fields.flatMap((field) => {
      const given = Object.hasOwn(found, field.field) ? (found[field.field] ?? null) : null;
      const value = shapeOf(field).convert(given);
      if (value === undefined && given !== null)
        onMisfit?.(
          `"${field.field}" was left out, since ${typeof given === "string" ? `"${given.slice(0, 100)}"` : "its value"} does not fit its shape.`,
        );
      return value === undefined ? [] : [[field.field, value]];
    }),
  );
}
