import type { Json } from "../../base/json";
import { asText } from "../../base/json";
import { defineNode, field } from "../define";
import { fill, lookUpIn } from "../templates/placeholders";

export const askUser = defineNode({
  type: "askUser",
  palette: { title: "Ask the user", about: "Waits for a person's answer", group: "Logic" },
  repeatable: true,
  outputs: ["answer"],
  configSchema: field.object({
    question: field.optional(field.text),
    choices: field.optional(field.list(field.text)),
  }),
  fields: { question: { kind: "prose" } },
  async run(inputs, context) {
    const { question, choices } = context.config;
    const asked: Json =
      inputs.question ??
      (question ? fill(question, lookUpIn(inputs, context)) : context.label || context.nodeId);
    const offered = Array.isArray(inputs.choices) ? inputs.choices.map(asText) : (choices ?? undefined);
    return { answer: await context.ask(asText(asked), offered) };
  },
});
