import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { invalid } from "../base/errors";
import type { Json, JsonObject } from "../base/json";
import { toJson } from "../base/packing/packing";
import { schemaMismatch } from "../base/threads/schema-check";
import type { Schema } from "../contracts/model";

function isStandard(schema: Schema): schema is StandardSchemaV1 & Partial<StandardJSONSchemaV1> {
  return "~standard" in schema;
}

export function jsonSchemaOf(schema: Schema, owner: string): JsonObject {
  if (!isStandard(schema)) return toJson(schema) as JsonObject;
  const converter = schema["~standard"].jsonSchema;
  if (!converter)
    throw invalid(`The schema of ${owner} cannot give a JSON Schema. Pass a JSON Schema instead.`);
  return toJson(converter.input({ target: "draft-2020-12" })) as JsonObject;
}

/** The value as the schema reads it, or what is wrong with it. */
export async function check(schema: Schema, value: Json): Promise<{ value: unknown } | { fault: string }> {
  if (!isStandard(schema)) {
    const fault = await schemaMismatch(schema as JsonObject, value);
    return fault ? { fault } : { value };
  }
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return result;
  const faults = result.issues.map(({ path = [], message }) => {
    const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
    return `/${keys.join("/")}: ${message}`;
  });
  return { fault: faults.join("\n") };
}
