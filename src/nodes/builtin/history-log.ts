import { defineNode, field } from "../define";
import { fill, own } from "../templates/placeholders";

export const historyLog = defineNode({
  type: "historyLog",
  palette: { title: "History", about: "Gathers a line each iteration", group: "Logic" },
  repeatable: true,
  inputs: [{ name: "entry", required: true }],
  outputs: [{ name: "history", wire_type: "TEXT" }],
  configSchema: field.object({
    max_entries: field.optional(field.integer(), 20),
    template: field.optional(field.text, "Step {{step}}: {{entry}}"),
  }),
  fields: { template: { kind: "prose" } },
  run({ entry = null }, { config, state, step }) {
    const line = fill(config.template, (name) => own({ step, entry }, name));
    const entries = [...((state.entries ?? []) as string[]), line].slice(-config.max_entries);
    state.entries = entries;
    return { history: entries.join("\n") };
  },
});
