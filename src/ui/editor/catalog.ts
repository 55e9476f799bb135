import type { StandardJSONSchemaV1 } from "@standard-schema/spec";
import { toJsonSchema } from "@valibot/to-json-schema";
import type { JSONSchema7 as Schema } from "json-schema";
import type { AnyNodeType, NodeTypeSource } from "../../index";
import { type Graph, type GraphNode, NODE_TYPES } from "../../index";

/** Something that the palette adds. */
export interface PaletteItem {
  name: string;
  about: string;
  group: string;
  nodes: GraphNode[];
}

/** A loop is two nodes that name each other, so neither type can offer it alone. */
const LOOP: PaletteItem = {
  name: "Loop",
  about: "A pair that repeats all between them",
  group: "Logic",
  nodes: [
    { id: "iterIn", type: "iterIn", config: { pairedWith: "iterOut", step_budget: 10 } },
    { id: "iterOut", type: "iterOut", config: { pairedWith: "iterIn", ports: [{ name: "value" }] } },
  ],
};

/** What the palette offers. A host's type that does not describe itself is listed by its name. */
export function paletteOf(custom: readonly NodeTypeSource[]): PaletteItem[] {
  const builtIn = NODE_TYPES.filter(
    ({ type, palette }) => palette && !custom.some((own) => own.type === type),
  );
  const pieces = [...builtIn, ...custom].map(({ type, palette }): PaletteItem => {
    const { title = type, about = "", group = "Your own", config = {}, subgraph } = palette ?? {};
    return {
      name: title,
      about,
      group,
      nodes: [{ id: type, type, config, ...(subgraph && { subgraph: subgraph as Graph }) }],
    };
  });
  return pieces.toSpliced(
    pieces.findIndex(({ group }) => group === LOOP.group),
    0,
    LOOP,
  );
}

/** What a node type's config may hold. Nothing if its schema cannot tell, or if a host's type has none. */
export function schemaOf(type: NodeTypeSource): Schema | undefined {
  const { configSchema } = type;
  if (!configSchema) return NODE_TYPES.includes(type as AnyNodeType) ? { properties: {} } : undefined;
  const standard: Partial<StandardJSONSchemaV1["~standard"]> = configSchema["~standard"];
  const schema = (
    standard.vendor === "valibot"
      ? toJsonSchema(configSchema as never, { errorMode: "ignore" })
      : standard.jsonSchema?.input({ target: "draft-07" })
  ) as Schema | undefined;
  // These two are edited on the canvas.
  const { subgraph: _, pairedWith: __, ...properties } = schema?.properties ?? {};
  return schema && { ...schema, properties };
}

const text: Schema = { type: "string" };
const count: Schema = { type: "integer" };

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
