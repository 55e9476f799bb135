// Templates that only have names to fill in, and how values and images are shown in a prompt.

import { asText, isObject, type Json, type JsonObject } from "../../base/json";
import type { NodeContext } from "../../contracts/node-context";

/** The container that templates read, and `write_to_state` writes. */
export const GRAPH_STATE = "graph_state";
const ABSENT = "(none)";
const MAX_FILLED = 2 ** 27;
const PLACEHOLDER = /\{\{ ?([^{}\s"]{1,200}) ?\}\}|\{([^{}\s"]{1,200})\}/g;

/** Images travel on wires as data URLs. */
export function isImage(value: unknown): value is string {
  return (
    typeof value === "string" && value.startsWith("data:image/") && value.slice(0, 64).includes(";base64,")
  );
}

/** The images in a value: itself, or the items of a list, or the files of a folder. */
export function imagesIn(value: Json): string[] {
  return (typeof value === "object" && value ? Object.values(value) : [value]).filter(isImage);
}

/** A value with a mark in the place of each image, since those are sent beside a prompt's text and not in it. */
export function withoutImages(value: Json): Json {
  if (imagesIn(value).length === 0) return value;
  const marked = (part: Json): Json => (isImage(part) ? "[image]" : part);
  if (Array.isArray(value)) return value.map(marked);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, marked(part)]))
    : marked(value);
}

/** A value as a prompt shows it. */
export const shown = (value: Json): string => asText(withoutImages(value));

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
  return template.replace(PLACEHOLDER, (written, double, single) => {
    const name: string = double ?? single;
    const value = lookUp(name);
    return value === undefined ? written : measure(shown(value));
  });
}

export function namesIn(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), ([, double, single]) => double ?? single ?? "");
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
