import * as v from "valibot";
import type { Json } from "../../base/json";
import { isObject } from "../../base/json";
import type { Graph } from "../../graph/format/graph-schema";
import { defineNode, field } from "../define";

const PASS_THROUGH = {
  nodes: [
    { id: "input", type: "graphIn" },
    { id: "output", type: "graphOut" },
  ],
  edges: [{ source: "input", sourceHandle: "value", target: "output", targetHandle: "value" }],
};

export const map = defineNode({
  type: "map",
  palette: {
    title: "Map",
    about: "Runs a subgraph for each item of a list",
    group: "Logic",
    subgraph: PASS_THROUGH,
  },
  repeatable: true,
  takesFiles: true,
  outputs: ["results"],
  configSchema: field.object({ subgraph: v.custom<Graph>(isObject, "A map needs a subgraph") }),
  async run({ items: given = null, ...shared }, context) {
    const files = context.filesIn(given);
    const items = files ? Object.values(files) : given;
    const paths = Object.keys(files ?? {});
    if (!Array.isArray(items)) throw new Error("It needs a list or a folder on its items input.");
    const { subgraph } = context.config;
    const outs = subgraph.nodes.filter(({ type }) => type === "graphOut");
    const hasOneOutput = new Set(outs.map(({ config }) => config?.portName ?? "output")).size === 1;
    const ends = await context.map(
      subgraph,
      items.map((item, index) => ({
        ...shared,
        input: item,
        item,
        index,
        ...(files && { path: paths[index] }),
      })),
    );
    const unwrap = (result: Json): Json => (hasOneOutput ? (Object.values(result ?? {})[0] ?? null) : result);
    return { results: ends.map((end) => ("result" in end ? unwrap(end.result) : end)) };
  },
});
