import type { Json } from "./json";
import { isObject, parseJson } from "./json";
import { toJson } from "./packing/packing";

const MAX_TRIES = 40;

/** Some JSON in a text, from the character `start` up to `end`. */
export interface FoundJson {
  value: Json;
  start: number;
  end: number;
  /** It is the whole text or its only code block, and was not picked out of prose. */
  isAlone?: boolean;
}

/** The JSON in a model's reply: all of the reply, its one code block, or else the first object or array amid its prose. */
export function findJson(text: string): FoundJson | undefined {
  const block = onlyBlockIn(text);
  const alone = parse(text, 0, text.length) ?? (block && parse(text, block.start, block.end));
  const found = alone ? { ...alone, isAlone: true } : amidProse(text);
  return found && isKeepable(found.value) ? found : undefined;
}

function parse(text: string, start: number, end: number): FoundJson | undefined {
  const value = parseJson(text.slice(start, end));
  return value === undefined ? undefined : { value, start, end };
}

function onlyBlockIn(text: string): { start: number; end: number } | undefined {
  const [opening, closing, another] = text.matchAll(/^[^\S\n]*```(?:json)?[^\S\n]*$|```[^\S\n]*$/gm).take(3);
  if (!opening || !closing || another) return undefined;
  const inside = text.slice(opening.index + opening[0].length, closing.index);
  const start = closing.index - inside.trimStart().length;
  return { start, end: start + inside.trim().length };
}

function amidProse(text: string): FoundJson | undefined {
  const opening = /[{[]/g;
  let list: FoundJson | undefined;
  for (let tries = 0; tries < MAX_TRIES && opening.test(text); tries++) {
    const start = opening.lastIndex - 1;
    const end = endOfValue(text, start);
    const found = parse(text, start, end);
    // An object is likelier to be the answer than a list of other things, which may be a footnote such as [1].
    if (found && isObject([found.value].flat()[0])) return found;
    list ??= found;
    // A part of some JSON is not the answer, also where the whole is broken, as by a comma too many.
    if (found || /^.\s*["{]/.test(text.slice(start, start + 100))) opening.lastIndex = end;
  }
  return list;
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
