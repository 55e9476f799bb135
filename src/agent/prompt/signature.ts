// A tool's JSON Schema as a short signature in the manner of TypeScript, which says as much in a third of the tokens.
import { isObject, type Json, type JsonObject } from "../../base/json";
import type { ToolDescription } from "../../contracts/model";

/** What a signature says, or need not say. A schema with any other keyword is shown as it is. */
const SPELT = new Set(
  "type properties required items enum const anyOf oneOf additionalProperties description default title $schema".split(
    " ",
  ),
);
/** These are shown in a comment. */
const BOUNDS = /^(format|pattern|minimum|maximum|(min|max)(Length|Items))$/;

/** Such as `grep({ pattern, limit?: integer = 200 })`. A field with no type is a string. */
export function signatureOf({ name, parameters }: ToolDescription): string {
  return `${name}(${parameters ? typeOf(parameters).replace(/^\{ {2}\}$/, "") : ""})`;
}

function typeOf(schema: Json | undefined): string {
  if (!isObject(schema)) return "any";
  if (Object.keys(schema).some((key) => !SPELT.has(key) && !BOUNDS.test(key)))
    return `JSON Schema ${JSON.stringify({ ...schema, $schema: undefined })}`;
  const choices = "const" in schema ? [schema.const] : schema.enum;
  if (Array.isArray(choices)) return choices.map((choice) => JSON.stringify(choice)).join(" | ");
  const forms = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(forms) && !schema.properties) return forms.map(typeOf).join(" | ");
  const types = [schema.type ?? (schema.properties ? "object" : "any")].flat();
  const spell = (type: Json): string =>
    type === "object" ? fieldsOf(schema) : type === "array" ? `Array<${typeOf(schema.items)}>` : String(type);
  return types.map(spell).join(" | ");
}

function fieldsOf({ properties, required, additionalProperties: others }: JsonObject): string {
  if (!isObject(properties) && !isObject(others)) return "object";
  const fields = Object.entries(Object(properties) as JsonObject).map(([name, part]) => {
    const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
    const mark = Array.isArray(required) && required.includes(name) ? "" : "?";
    const type = typeOf(part);
    return (
      key +
      mark +
      (type === "string" ? "" : `: ${type}`) +
      (type.startsWith("JSON Schema") ? "" : remarksOn(part))
    );
  });
  return `{ ${[...fields, ...(isObject(others) ? [`[key]: ${typeOf(others)}`] : [])].join(", ")} }`;
}

function remarksOn(schema: Json): string {
  if (!isObject(schema)) return "";
  // A model hardly ever passes 0 for a count or "" for a name, and is told if it does.
  const bounds = Object.entries(schema)
    .filter(([key, value]) => BOUNDS.test(key) && !(key.startsWith("min") && value === 1))
    .map(([key, value]) => `${key} ${value}`);
  const comment = [schema.description, ...bounds].filter(Boolean).join("; ");
  return (
    ("default" in schema ? ` = ${JSON.stringify(schema.default)}` : "") + (comment && ` /* ${comment} */`)
  );
}
