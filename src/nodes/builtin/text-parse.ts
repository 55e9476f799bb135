// What a `textParse` node does.

import { jsonIn } from "../../base/find-json";
import { asText, type Json, type JsonObject, lookUp } from "../../base/json";
import { withPatterns } from "../../base/threads/patterns";

interface Found {
  value: Json;
  start: number;
  end: number;
}

interface Search {
  mode: "choice" | "regex" | "json_field";
  choices: string[];
  pattern: string;
  json_key: string;
  default: unknown;
}

export async function parseText(
  text: string,
  search: Search,
  onMiss?: (reason: string) => void,
): Promise<JsonObject> {
  const choices = search.mode === "choice" ? search.choices : [];
  const finders = {
    choice: () => findChoice(text, choices),
    regex: () => withPatterns((patterns) => patterns.match(search.pattern, text)),
    json_field: () => findField(text, search.json_key),
  };
  const found = await finders[search.mode]();
  if (!found && search.default === "") onMiss?.("It found nothing in the text, and has no default.");
  const { value, start, end } = found ?? {
    value: search.default as Json,
    start: 0,
    end: 0,
  };
  const spelt = asText(value).toLowerCase();
  const index = choices.findIndex((choice) => choice.toLowerCase() === spelt);
  return { value, index, rest: (text.slice(0, start) + text.slice(end)).trim() };
}

/** The first choice, as a whole word, on the last line that has one. */
function findChoice(text: string, choices: string[]): Found | undefined {
  const longestFirst = choices.toSorted((a, b) => b.length - a.length);
  // Words are only told apart in scripts that put spaces between them.
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";
  const words = longestFirst.map((choice) => choice.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  let [match, lineEnd]: [RegExpExecArray | undefined, number] = [undefined, -1];
  for (const next of text.matchAll(new RegExp(`(?<!${letter})(?:${words.join("|")})(?!${letter})`, "giu"))) {
    if (next.index <= lineEnd) continue;
    [match, lineEnd] = [next, text.indexOf("\n", next.index)];
    if (lineEnd < 0) break;
  }
  if (!match) return undefined;
  const { 0: word, index: start } = match;
  const value = longestFirst[words.findIndex((source) => new RegExp(`^${source}$`, "iu").test(word))];
  return value ? { value, start, end: start + word.length } : undefined;
}

function findField(text: string, key: string): Found | undefined {
  const found = jsonIn(text);
  const value = key ? lookUp(found?.value, key) : found?.value;
  return found && value !== undefined ? { ...found, value } : undefined;
}
