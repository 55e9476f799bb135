import { toJsonSchema } from "@valibot/to-json-schema";
import type { JSONSchema7 as Schema } from "json-schema";
import { type Graph, type GraphNode, NODE_TYPES } from "../../index";

/** Something that the palette adds. */
export interface PaletteEntry {
  name: string;
  about: string;
  nodes: GraphNode[];
}

const piece = (name: string, about: string, type: string, config = {}, more = {}): PaletteEntry => ({
  name,
  about,
  nodes: [{ id: type, type, config, ...more }],
});

const PASS_THROUGH: Graph = {
  nodes: [
    { id: "input", type: "graphIn" },
    { id: "output", type: "graphOut" },
  ],
  edges: [{ source: "input", sourceHandle: "value", target: "output", targetHandle: "value" }],
};

export const PALETTE: Record<string, PaletteEntry[]> = {
  Models: [
    piece("Model call", "Fills a template, and asks a model once", "llmCall", { template: "{question}" }),
    piece("Agent", "A code agent, which may delegate", "agent", { query: "{task}" }),
    piece("Chat", "A stage of a conversation, with tools and hooks", "chat", {
      prompt: "You are a helpful assistant.",
    }),
    piece("Prompt", "A hop of a routed flow, which extracts fields", "prompt", {
      content: "Summarise: {{input}}",
    }),
  ],
  Logic: [
    {
      name: "Loop",
      about: "A pair that repeats all between them",
      nodes: [
        { id: "iterIn", type: "iterIn", config: { pairedWith: "iterOut", step_budget: 10 } },
        { id: "iterOut", type: "iterOut", config: { pairedWith: "iterIn", ports: [{ name: "value" }] } },
      ],
    },
    piece("Code", "JavaScript in the sandbox", "code", { code: "return { value: inputs.value };" }),
    piece("Map", "Runs a subgraph for each item of a list", "map", {}, { subgraph: PASS_THROUGH }),
    piece("Tool call", "Calls a tool by name", "toolCall"),
    piece("Parse text", "Picks a choice, a match or a JSON field", "textParse", { choices: "yes, no" }),
    piece("History", "Gathers a line each iteration", "historyLog"),
    piece("Ask the user", "Waits for a person's answer", "askUser"),
  ],
  Values: [
    piece("Input", "A value that the run starts with", "graphIn"),
    piece("Output", "A value of the result", "graphOut"),
    piece("Constant", "A fixed value", "constant", { value: "" }),
    piece("Viewer", "Shows what arrives", "textViewer"),
    piece("Note", "Text for people, or for prompts to refer to", "note", { markdown: "" }),
  ],
};

const UNCHECKED = new Map<string, Schema>([
  ["constant", { properties: { value: {} } }],
  ["note", { properties: { markdown: { type: "string" } } }],
]);

/** What a node type's config may hold. Nothing for a type that is not known. */
export function schemaOf(type: string): Schema | undefined {
  const found = NODE_TYPES.find((known) => known.type === type);
  if (!found?.configSchema) return found && (UNCHECKED.get(type) ?? { properties: {} });
  const schema = toJsonSchema(found.configSchema as never, { errorMode: "ignore" }) as Schema;
  // These two are edited on the canvas.
  const { subgraph: _, pairedWith: __, ...properties } = schema.properties ?? {};
  return { ...schema, properties };
}

const [text, count]: Schema[] = [{ type: "string" }, { type: "integer" }];

/** A graph's own fields. */
export function graphSchemaOf({ nodes }: Graph): Schema {
  const id: Schema = { enum: nodes.map((node) => node.id) };
  return {
    properties: {
      description: text,
      entry: id,
      step_budget: count,
      requiresUserMessage: { type: "boolean" },
      memory: text,
      containers: {},
      access_grants: {},
      limits: {},
    } as Schema["properties"],
  };
}
