import * as v from "valibot";
import { isObject } from "../../base/json";

export const FORMAT_VERSION = 1;
/** How deep composites may lie in one another, and likewise loops. */
export const MAX_NESTING = 32;

/** Editors write null for what is not set. */
const maybe = v.nullish;
const id = v.pipe(v.string(), v.minLength(1));
const object = v.record(v.string(), v.unknown());
/** Any object, kept as it is. Valibot's own object schemas drop the keys `constructor` and `prototype`. */
export const wholeObject = v.custom<Record<string, unknown>>(
  isObject,
  ({ received }) => `Invalid type: Expected Object but received ${received}`,
);
export const positive = v.pipe(v.number(), v.integer(), v.minValue(1));

export const EdgeSchema = v.looseObject({
  /** Without one, it is known by its place in `edges`. */
  id: maybe(id),
  /** The id of the node that it leaves. */
  source: id,
  /** The id of the node that it leads to. */
  target: id,
  /** For a wire: the source's output. */
  sourceHandle: maybe(v.string()),
  /** For a wire: the target's input. */
  targetHandle: maybe(v.string()),
  /** `next` or `next.…` makes it a routing edge. */
  name: maybe(v.string()),
  /** Its address. Without a `name`, the part after its source's `loc` is the name. */
  loc: maybe(v.string()),
  /** Routing edges with a lower one are tried first. The default is 0. */
  priority: maybe(v.number()),
  /** For a routing edge: a JSONLogic rule that must hold. */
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
    /** Unique in its graph or subgraph. */
    id,
    /** The name of its node type. */
    type: id,
    /** Its title for people. */
    label: maybe(v.string()),
    /** Its address, which its edges' `loc` begins with. The default is its id. */
    loc: maybe(v.string()),
    /** Where an editor draws it. */
    position: maybe(v.looseObject({ x: v.number(), y: v.number() })),
    /** Its settings, which its type defines. */
    config: maybe(object),
    subgraph: maybe(subgraph),
  });

const limit = maybe(v.number());

/** A graph's own fields. Its lists are checked an item at a time, so that each fault can name its place. */
export const HeadSchema = v.looseObject({
  /** The version of the file format, which is 1. */
  format_version: maybe(positive),
  /** Its title, and that of its runs. */
  name: maybe(v.string()),
  /** What it does, for people. */
  description: maybe(v.string()),
  nodes: v.array(v.unknown()),
  edges: maybe(v.array(v.unknown())),
  containers: maybe(v.array(v.unknown())),
  access_grants: maybe(v.array(v.unknown())),
  /** The most iterations of a loop that sets no budget of its own. */
  step_budget: maybe(positive),
  /** The id of the node that gets the first token. */
  entry: maybe(id),
  /** The memory that a record's bare `loc` is in. */
  memory: maybe(id),
  /** Nothing fires until the user's first message. */
  requiresUserMessage: maybe(v.boolean()),
  /** The ids of the model nodes and composites that do internal work, and do not talk to the user. */
  workers: maybe(v.array(id)),
  /** The name of the transcript that each node uses, by node id. */
  historySpaces: maybe(v.record(v.string(), v.string())),
  /** With "json", what the user is told must be JSON. */
  responseMode: maybe(v.picklist(["chat", "json"])),
  /** The JSON Schema of such replies. */
  outputSchema: maybe(object),
  /** The most rounds of model and tool calls in one firing. */
  maxAgentRounds: maybe(positive),
  /** The time limit of each model call, its retries included. */
  llmTimeoutMs: maybe(positive),
  /** Stands as the user's message where a model would have none to answer. */
  emptyHistorySeed: maybe(v.string()),
  /** How often an empty reply is asked for again. */
  emptyResponseRecovery: maybe(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(10))),
  /** Limits on a run of it. A Flow's own are ceilings on these. */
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
/** An edge: a wire if it has handles, a route if its name is `next` or `next.…`, and otherwise a reference. */
export type GraphEdge = v.InferOutput<typeof EdgeSchema>;
/** Named states that several nodes share. */
export type GraphContainer = v.InferOutput<typeof ContainerSchema>;
/** Lets a node use a container. */
export type GraphGrant = v.InferOutput<typeof GrantSchema>;

/** A node as its file has it. */
export interface GraphNode extends v.InferOutput<ReturnType<typeof nodeSchema<v.UnknownSchema>>> {
  /** Makes the node a composite. For a `map`, it is the graph that runs for each item. */
  subgraph?: Graph | null;
}

/** A graph as its file has it. Fields that Tabloom does not know are kept. */
export interface Graph extends GraphHead {
  /** Where nothing else orders two nodes, their order here does. */
  nodes: GraphNode[];
  /** Its wires, routing edges and references. */
  edges?: GraphEdge[] | null;
  /** The states that its nodes share. */
  containers?: GraphContainer[] | null;
  /** Which node may use which container. */
  access_grants?: GraphGrant[] | null;
}
