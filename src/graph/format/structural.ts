import * as v from "valibot";
import type { JsonObject } from "../../base/json";
import type { NodeType } from "../../contracts/node";
import { positive } from "./graph-schema";

const port = {
  name: v.pipe(v.string(), v.minLength(1)),
  wire_type: v.nullish(v.string()),
  required: v.nullish(v.boolean()),
};
const slots = (persist: boolean) =>
  v.nullish(v.array(v.object({ ...port, persist: v.nullish(v.boolean(), persist) })), []);
const portName = (fallback: string) =>
  v.object({ portName: v.nullish(v.string(), fallback), wire_type: v.nullish(v.string()) });

export const PortsSchema = v.nullish(v.array(v.object(port)));
export const IterInConfig = v.object({
  pairedWith: v.string(),
  initPorts: slots(false),
  step_budget: v.nullish(positive),
});
export const IterOutConfig = v.object({ pairedWith: v.string(), ports: slots(true) });

/** The planner gives such a node its inputs, and takes its outputs from there. */
const passOn = (inputs: JsonObject): JsonObject => inputs;

const define = (type: string, more: Partial<NodeType> = {}): NodeType => ({
  type,
  repeatable: true,
  takesFiles: true,
  run: passOn,
  ...more,
});
const configured = (schema: v.GenericSchema): Partial<NodeType> => ({
  configSchema: schema as NodeType["configSchema"],
});
const valuePort = ({ wire_type }: JsonObject) => [
  { name: "value", wire_type: wire_type as string | undefined },
];

const PORT_FIELDS = { wire_type: { alias: "wireType" } };

// The node types that give a graph its shape. The planner knows each of them by name.
export const ITER_IN = define("iterIn", configured(IterInConfig));
export const ITER_OUT = define("iterOut", configured(IterOutConfig));
export const GRAPH_IN = define("graphIn", {
  ...configured(portName("input")),
  fields: PORT_FIELDS,
  palette: { title: "Input", about: "A value that the run starts with", group: "Values" },
  inputs: [],
  outputs: valuePort,
});
export const GRAPH_OUT = define("graphOut", {
  ...configured(portName("output")),
  fields: PORT_FIELDS,
  palette: { title: "Output", about: "A value of the result", group: "Values" },
  outputs: [],
});
/** Stands for a composite where a token enters or leaves it. */
export const GATE = define("gate");
/** Text for people, and for reference edges. It never fires. */
export const NOTE = define("note", {
  ...configured(v.looseObject({ markdown: v.nullish(v.string()) })),
  fields: { markdown: { kind: "prose" } },
  palette: {
    title: "Note",
    about: "Text for people, or for prompts to refer to",
    group: "Values",
    config: { markdown: "" },
  },
  inputs: [],
  outputs: [],
});

export const STRUCTURAL_TYPES = [ITER_IN, ITER_OUT, GRAPH_IN, GRAPH_OUT, NOTE];

/** Stands for a type that is not known, so that the rest of the graph can still be checked. */
export const UNKNOWN = define("unknown");
