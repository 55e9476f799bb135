// Templates that only have names to fill in, and how values and images are shown in a prompt.

import { asText, type Json, type JsonObject } from "../../base/json";
import type { NodeContext } from "../../contracts/node-context";

/** The container that templates read, and `write_to_state` writes. */
export const GRAPH_STATE = "graph_state";
const ABSENT = "(none)";
const MAX_FILLED = 2 ** 27;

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

/** Counts the pieces of one filled template as they pass, since it may repeat a large value without end. */
export function measurer(): (piece: string) => string {
  let length = 0;
  return (piece) => {
    length += piece.length;
    if (length > MAX_FILLED) throw new Error(`The template fills in to over ${MAX_FILLED} characters.`);
    return piece;
  };
}

/**
 * Fills each `{{name}}` that `lookUp` knows, once, and likewise AgentCanvas's spelling `{name}`. Other braces, such as
 * a JSON example's, stay as they are.
 */
export function fill(template: string, lookUp: (name: string) => Json | undefined): string {
  const measure = measurer();
  return template.replace(
    /\{\{ ?([^{}\s"]{1,200}) ?\}\}|\{([^{}\s"]{1,200})\}/g,
    (written, double, single) => {
      const name: string = double ?? single;
      const value = lookUp(name);
      return value === undefined ? written : measure(shown(value));
    },
  );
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
