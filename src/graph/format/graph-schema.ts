import * as v from "valibot";
import { isObject } from "../../base/json";

export const FORMAT_VERSION = 1;
/** Of composites, and of loops. */
export const MAX_NESTING = 32;

/** Editors write null for what is not set. */
const maybe = v.nullish;
const id = v.pipe(v.string(), v.minLength(1));
const object = v.record(v.string(), v.unknown());
/** Valibot's own object schemas drop the keys `constructor` and `prototype`. */
export const wholeObject = v.custom<Record<string, unknown>>(
  isObject,
  ({ received }) => `Invalid type: Expected Object but received ${received}`,
);
export const positive = v.pipe(v.number(), v.integer(), v.minValue(1));

export const EdgeSchema = v.looseObject({
  id: maybe(id),
  source: id,
  target: id,
  sourceHandle: maybe(v.string()),
  targetHandle: maybe(v.string()),
  name: maybe(v.string()),
  loc: maybe(v.string()),
  priority: maybe(v.number()),
  condition: v.optional(v.unknown()),
});

export const ContainerSchema = v.looseObject({
  id,
  states: v.record(
    v.string(),
    v.looseObject({
      type: maybe(v.picklist(["lastWrite", "accumulator", "counter"])),
      lifetime: maybe(v.picklist(["step", "episode", "custom", "run", "forever"])),
      reset_on: maybe(v.array(v.string())),
      config: maybe(v.looseObject({ initial_value: v.optional(v.unknown()), max_size: maybe(positive) })),
    }),
  ),
});

export const GrantSchema = v.looseObject({ node_id: id, container_id: id });

export const nodeSchema = <Subgraph extends v.GenericSchema>(subgraph: Subgraph) =>
  v.looseObject({
    id,
    type: id,
    label: maybe(v.string()),
    loc: maybe(v.string()),
    position: maybe(v.looseObject({ x: v.number(), y: v.number() })),
    config: maybe(object),
    subgraph: maybe(subgraph),
  });

const limit = maybe(v.number());

/** A graph's own fields. Its lists are checked an item at a time, so that each fault can name its place. */
export const HeadSchema = v.looseObject({
  format_version: maybe(positive),
  name: maybe(v.string()),
  description: maybe(v.string()),
  nodes: v.array(v.unknown()),
  edges: maybe(v.array(v.unknown())),
  containers: maybe(v.array(v.unknown())),
  access_grants: maybe(v.array(v.unknown())),
  step_budget: maybe(positive),
  entry: maybe(id),
  memory: maybe(id),
  requiresUserMessage: maybe(v.boolean()),
  workers: maybe(v.array(id)),
  historySpaces: maybe(v.record(v.string(), v.string())),
  responseMode: maybe(v.picklist(["chat", "json"])),
  outputSchema: maybe(object),
  maxAgentRounds: maybe(positive),
  llmTimeoutMs: maybe(positive),
  emptyHistorySeed: maybe(v.string()),
  emptyResponseRecovery: maybe(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(10))),
  limits: maybe(
    v.looseObject({
      tokens: limit,
      agents: limit,
      timeoutMs: limit,
      maxHops: limit,
      actions: limit,
      toolStepsPerHop: limit,
      dollars: limit,
    }),
  ),
});

type GraphHead = v.InferOutput<typeof HeadSchema>;
export type GraphEdge = v.InferOutput<typeof EdgeSchema>;
export type GraphContainer = v.InferOutput<typeof ContainerSchema>;
export type GraphGrant = v.InferOutput<typeof GrantSchema>;

export interface GraphNode extends v.InferOutput<ReturnType<typeof nodeSchema<v.UnknownSchema>>> {
  subgraph?: Graph | null;
}

/** A graph as its file has it. Fields that Tabloom does not know are kept. */
export interface Graph extends GraphHead {
  nodes: GraphNode[];
  edges?: GraphEdge[] | null;
  containers?: GraphContainer[] | null;
  access_grants?: GraphGrant[] | null;
}
