import { findJson } from "../../base/find-json";
import { asText, type Json, type JsonObject, lookUp } from "../../base/json";
import { withPatterns } from "../../base/threads/patterns";
import type { ConfigOf } from "../define";
import { defineNode, field } from "../define";

interface Found {
  value: Json;
  start: number;
  end: number;
}

const MAX_CHOICES = 2000;
const MAX_CHOICE_LENGTH = 1000;

const Config = field.object({
  mode: field.optional(field.choice(["choice", "regex", "json_field"]), "choice"),
  choices: field.optional(field.oneOf([field.text, field.list(field.text)]), ""),
  pattern: field.optional(field.text, ""),
  json_key: field.optional(field.text, ""),
  default: field.optional(field.anything, ""),
});

export const textParse = defineNode({
  type: "textParse",
  palette: {
    title: "Parse text",
    about: "Picks a choice, a match or a JSON field",
    group: "Logic",
    config: { choices: "yes, no" },
  },
  repeatable: true,
  inputs: [{ name: "text", wire_type: "TEXT", required: true }],
  outputs: ["value", "index", { name: "rest", wire_type: "TEXT" }],
  configSchema: Config,
  check({ mode, choices, pattern }) {
    if (mode === "choice") {
      const list = choicesOf(choices);
      if (list.length > MAX_CHOICES || list.some(({ length }) => length > MAX_CHOICE_LENGTH))
        return `may have ${MAX_CHOICES} choices of ${MAX_CHOICE_LENGTH} characters.`;
      return list.length > 0 ? undefined : "needs some choices, separated by commas.";
    }
    if (mode !== "regex") return undefined;
    try {
      return pattern && new RegExp(pattern) ? undefined : "needs a pattern.";
    } catch (error) {
      return `has a pattern that JavaScript does not accept. ${(error as Error).message}.`;
    }
  },

  run: (inputs, { config, incomplete }) => parseText(asText(inputs.text), config, incomplete),
});

function choicesOf(choices: string | string[]): string[] {
  return (typeof choices === "string" ? choices.split(",") : choices)
    .map((choice) => choice.trim())
    .filter(Boolean);
}

export async function parseText(
  text: string,
  search: ConfigOf<typeof Config>,
  onMiss?: (reason: string) => void,
): Promise<JsonObject> {
  const choices = search.mode === "choice" ? choicesOf(search.choices) : [];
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
  let match: RegExpExecArray | undefined;
  let lineEnd = -1;
  for (const next of text.matchAll(new RegExp(`(?<!${letter})(?:${words.join("|")})(?!${letter})`, "giu"))) {
    if (next.index <= lineEnd) continue;
    match = next;
    lineEnd = text.indexOf("\n", next.index);
    if (lineEnd < 0) break;
  }
  if (!match) return undefined;
  const { 0: word, index: start } = match;
  const value = longestFirst[words.findIndex((source) => new RegExp(`^${source}$`, "iu").test(word))];
  return value ? { value, start, end: start + word.length } : undefined;
}

function findField(text: string, key: string): Found | undefined {
  const found = findJson(text);
  const value = key ? lookUp(found?.value, key) : found?.value;
  return found && value !== undefined ? { ...found, value } : undefined;
}
