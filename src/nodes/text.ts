import * as v from "valibot";
import { onDemand } from "../base/async";
import { asText } from "../base/json";
import { positive } from "../graph/format/graph-schema";
import { templated } from "./basic";
import { defineNode } from "./define";

const MAX_CHOICES = 2000;
const MAX_CHOICE_LENGTH = 1000;

const parser = onDemand(() => import("./builtin/text-parse"));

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

  async run(inputs, { config, incomplete }) {
    return (await parser()).parseText(
      asText(inputs.text),
      {
        ...config,
        choices: choicesOf(config.choices),
      },
      incomplete,
    );
  },
});

export const historyLog = defineNode({
  type: "historyLog",
  repeatable: true,
  inputs: [{ name: "entry", required: true }],
  outputs: [{ name: "history", wire_type: "TEXT" }],
  configSchema: v.object({
    max_entries: v.nullish(positive, 20),
    template: v.nullish(v.string(), "Step {step}: {entry}"),
  }),
  run: async (inputs, context) => (await templated()).runHistoryLog(inputs, context),
});
