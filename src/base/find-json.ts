import type { Json } from "./json";
import { toJson } from "./packing/packing";

const MAX_TRIES = 20;

/** The JSON in a model's reply, and where it is: all of the reply, or the first object or array amid its prose. */
export function jsonIn(text: string): { value: Json; start: number; end: number } | undefined {
  const read = (start: number, end: number) => {
    try {
      return { value: JSON.parse(text.slice(start, end)) as Json, start, end };
    } catch {
      return undefined;
    }
  };
  const startsOf = (opening: RegExp) =>
    text
      .matchAll(opening)
      .take(MAX_TRIES)
      .map(({ index }) => index)
      .toArray();
  // An object is likelier to be the answer than a list is, which may be no more than a footnote.
  const candidates = [...startsOf(/\{/g), ...startsOf(/\[/g)]
    .values()
    .map((start) => read(start, endOfValue(text, start)));
  const found = read(0, text.length) ?? candidates.find(Boolean);
  const list = found && text.slice(0, found.start).search(/\[\s*$/);
  const whole = (list !== undefined && list >= 0 && read(list, endOfValue(text, list))) || found;
  return whole && isKeepable(whole.value) ? whole : undefined;
}

/** `JSON.parse` also gives what no journal can hold: `1e999`, and nesting of any depth. */
function isKeepable(value: Json): boolean {
  try {
    toJson(value);
    return true;
  } catch {
    return false;
  }
}

/** Where the brackets that open at `start` have all closed. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start, inString = false; at < text.length; at++) {
    const char = text[at] as string;
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && "{[".includes(char)) depth++;
    else if (!inString && "}]".includes(char) && --depth === 0) return at + 1;
  }
  return text.length;
}
