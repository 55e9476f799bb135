import { asText, type Json, type JsonObject } from "../run/json";
import type { NodeContext } from "../run/node";

/** The container that templates read, and `write_to_state` writes. */
export const GRAPH_STATE = "graph_state";
const ABSENT = "(none)";

/** Images travel on wires as data URLs. */
export function isImage(value: unknown): value is string {
  return (
    typeof value === "string" && value.startsWith("data:image/") && value.slice(0, 64).includes(";base64,")
  );
}

export function imagesIn(value: Json): string[] {
  return (Array.isArray(value) ? value : [value]).filter(isImage);
}

/** A value as a prompt shows it. An image is sent beside the text, not in it. */
export function shown(value: Json): string {
  const rest =
    Array.isArray(value) && value.some(isImage)
      ? value.map((item) => (isImage(item) ? "[image]" : item))
      : value;
  return isImage(rest) ? "[image]" : asText(rest);
}

/** Fills each `{name}` that `lookUp` knows, once. Other braces, such as a JSON example's, stay as they are. */
export function fill(template: string, lookUp: (name: string) => Json | undefined): string {
  return template.replace(/\{([^{}\s"]{1,200})\}/g, (written, name: string) => {
    const value = lookUp(name);
    return value === undefined ? written : shown(value);
  });
}

/** What a template's names mean: an input, the loop's count, a state, or a declared name that has no value yet. */
export function lookUpIn(
  inputs: JsonObject,
  context: NodeContext<unknown>,
  declared: string[] = [],
): (name: string) => Json | undefined {
  return (name) => {
    const value = own(inputs, name) ?? (name === "step" ? context.step : context.peek(GRAPH_STATE, name));
    const isDeclared =
      value === null ||
      Object.hasOwn(inputs, name) ||
      declared.includes(name) ||
      context.wired.includes(name);
    return value ?? (isDeclared ? ABSENT : undefined);
  };
}

export function own(values: Readonly<Record<string, Json>>, name: string): Json | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
