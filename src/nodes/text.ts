import * as v from "valibot";
import { positive } from "../graph/format";
import { asText, type Json, lookUp } from "../run/json";
import { withPatterns } from "../sandbox/patterns";
import { defineNode } from "./define";
import { jsonIn } from "./json-reply";
import { fill, own } from "./template";

interface Found {
  value: Json;
  start: number;
  end: number;
}

const choicesOf = (choices: string | string[]): string[] =>
  (typeof choices === "string" ? choices.split(",") : choices).map((choice) => choice.trim()).filter(Boolean);

export const textParse = defineNode({
  type: "textParse",
  repeatable: true,
  inputs: [{ name: "text", wire_type: "TEXT", required: true }],
  outputs: ["value", "index", { name: "rest", wire_type: "TEXT" }],
  configSchema: v.object({
    mode: v.nullish(v.picklist(["choice", "regex", "json_field"]), "choice"),
    choices: v.nullish(v.union([v.string(), v.array(v.string())]), ""),
    pattern: v.nullish(v.string(), ""),
    json_key: v.nullish(v.string(), ""),
    default: v.nullish(v.unknown(), ""),
  }),

  check({ mode, choices, pattern }) {
    if (mode === "choice")
      return choicesOf(choices).length > 0 ? undefined : "needs some choices, separated by commas.";
    if (mode !== "regex") return undefined;
    try {
      return pattern && new RegExp(pattern) ? undefined : "needs a pattern.";
    } catch (error) {
      return `has a pattern that JavaScript does not accept. ${(error as Error).message}.`;
    }
  },

  async run(inputs, { config }) {
    const text = asText(inputs.text);
    const choices = config.mode === "choice" ? choicesOf(config.choices) : [];
    const finders = {
      choice: () => findChoice(text, choices),
      regex: () => withPatterns((patterns) => patterns.match(config.pattern, text)),
      json_field: () => findField(text, config.json_key),
    };
    const { value, start, end } = (await finders[config.mode]()) ?? {
      value: config.default,
      start: 0,
      end: 0,
    };
    const index = choices.findIndex((choice) => choice.toLowerCase() === asText(value).toLowerCase());
    return { value, index, rest: (text.slice(0, start) + text.slice(end)).trim() };
  },
});

/** The first choice, as a whole word, on the last line that has one. */
function findChoice(text: string, choices: string[]): Found | undefined {
  const longestFirst = choices.toSorted((a, b) => b.length - a.length);
  // Words are only told apart in scripts that put spaces between them.
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";
  const words = longestFirst.map((choice) => `(${choice.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`);
  const matches = [...text.matchAll(new RegExp(`(?<!${letter})(?:${words.join("|")})(?!${letter})`, "giu"))];
  const lineStart = text.lastIndexOf("\n", matches.at(-1)?.index ?? 0);
  const match = matches.find(({ index }) => index > lineStart);
  const value = match && longestFirst[match.slice(1).findIndex((group) => group !== undefined)];
  return match && value ? { value, start: match.index, end: match.index + match[0].length } : undefined;
}

function findField(text: string, key: string): Found | undefined {
  const found = jsonIn(text);
  const value = key ? lookUp(found?.value, key) : found?.value;
  return found && value !== undefined ? { ...found, value } : undefined;
}

export const historyLog = defineNode({
  type: "historyLog",
  repeatable: true,
  inputs: [{ name: "entry", required: true }],
  outputs: [{ name: "history", wire_type: "TEXT" }],
  configSchema: v.object({
    max_entries: v.nullish(positive, 20),
    template: v.nullish(v.string(), "Step {step}: {entry}"),
  }),

  run({ entry = null }, { config, state, step }) {
    const line = fill(config.template, (name) => own({ step, entry }, name));
    const entries = [...((state.entries ?? []) as string[]), line].slice(-config.max_entries);
    state.entries = entries;
    return { history: entries.join("\n") };
  },
});
