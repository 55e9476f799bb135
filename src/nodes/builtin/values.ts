// Node types that only give or show a value.

import type { NodeType } from "../../contracts/node";
import { defineNode, field } from "../define";

export const constant = defineNode({
  type: "constant",
  palette: { title: "Constant", about: "A fixed value", group: "Values", config: { value: "" } },
  repeatable: true,
  outputs: ["value"],
  configSchema: field.object({ value: field.optional(field.anything) }),
  run: (_, { config }) => ({ value: config.value ?? null }),
});

export const nullSource: NodeType = {
  type: "nullSource",
  repeatable: true,
  outputs: ["value"],
  run: () => ({ value: null }),
};

/** A viewer's outputs are what arrived, so the run's log has it to show. */
const viewer = (type: string): NodeType => ({
  type,
  repeatable: true,
  takesFiles: true,
  outputs: [],
  run: (inputs) => inputs,
});

export const viewers: NodeType[] = [
  { ...viewer("textViewer"), palette: { title: "Viewer", about: "Shows what arrives", group: "Values" } },
  ...["textScroll", "imageViewer", "actionLog", "metrics"].map(viewer),
];
