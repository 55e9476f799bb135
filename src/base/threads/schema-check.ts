import type { Json } from "../json";
import { withPatterns } from "./patterns";

/** Why a value does not fit a JSON Schema, or nothing if it does. */
export async function schemaMismatch(schema: Json, value: Json): Promise<string | undefined> {
  const faults = await withPatterns((patterns) => patterns.mismatches(schema, value)).catch(
    (error: Error) => [`The schema could not be checked: ${error.message}`],
  );
  return faults.join("\n") || undefined;
}

let lastSchema: { json: string; fault: Promise<string | undefined> } | undefined;

/** Why no value could be checked against a JSON Schema. A batch has one schema, which is looked at once. */
export function faultInSchema(schema: Json): Promise<string | undefined> {
  const json = JSON.stringify(schema);
  if (lastSchema?.json === json) return lastSchema.fault;
  const fault = withPatterns((patterns) => patterns.faultIn(schema));
  lastSchema = { json, fault };
  // A check that could not be made is not remembered.
  fault.catch(() => {
    lastSchema = undefined;
  });
  return fault;
}
