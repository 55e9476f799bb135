import type { Json, JsonObject } from "../../base/json";
import { isObject, sameJson } from "../../base/json";
import { faultInSchema } from "../../base/threads/schema-check";
import { referToFiles } from "../../files/named-files";
import type { Cell } from "../../run/state/agent";
import type { CallEnding } from "../../run/state/scope";
import { LAUNCH } from "../../run/views/items";
import { workspaceFor } from "../calls/tool-plan";
import type { Builtin } from "./builtin";

const FIELDS = ["query", "name", "inputs", "model", "output_schema"];

interface Spec {
  query: string;
  name?: string | number | null;
  inputs?: JsonObject | null;
  model?: string | null;
  output_schema?: JsonObject | null;
}

export const launchSubagents: Builtin = {
  name: LAUNCH,
  offeredTo: ["agents"],
  source: `async (specs) => (await call("${LAUNCH}", specs)).map((end) => ("error" in end ? new Error(end.error) : end.value))`,
  describe: ({ depth, maxDepth }) =>
    depth < maxDepth &&
    "launch_subagents([{ query, name?, inputs?: object, model?, output_schema?: object }]): the same for agents " +
      "like you, which see only their query and inputs.",
  async plan(source, { id, args }) {
    const { host, journal, scope } = source;
    const cell = scope as Cell;
    // Sub-agents that have started are not judged again, by a Flow that may have other models.
    const specs = cell.calls.get(id)?.started ? [] : await checkedSpecs(args, [...host.models.keys()]);
    const helperModel =
      cell.agent.options.cheapModel ?? journal.state.settings.cheapModel ?? cell.agent.origin.model;
    const starts = specs.map(({ query, name, inputs, model, output_schema }) => ({
      name: String(name ?? ""),
      content: query,
      inputs: referToFiles(inputs ?? {}, workspaceFor(source), journal.state.files),
      model: model ?? helperModel,
      outputSchema: output_schema ?? undefined,
    }));
    if (sameJson(args, [])) return { kind: "work", repeatable: true, perform: async () => ({ value: [] }) };
    return {
      kind: "nested",
      start: (nesting) => nesting.agents(id, starts),
      collect: () => resultsOf(cell, id),
    };
  },
};

/** The results of the sub-agents of one call, in the order of their specs. */
function resultsOf({ children }: Cell, call: number): CallEnding {
  const reports = children.filter(({ origin }) => (origin.call ?? 0) === call).map(({ report }) => report);
  return {
    value: reports.map(
      (report): Json => (report?.error ? { error: report.error.message } : { value: report?.value ?? null }),
    ),
  };
}

async function checkedSpecs(specs: Json, models: string[]): Promise<Spec[]> {
  if (!Array.isArray(specs))
    throw new Error(`${LAUNCH}: pass an array of specs, even for one child: [{ query }].`);
  for (const [index, spec] of specs.entries()) {
    const schema = isObject(spec) && isObject(spec.output_schema) && spec.output_schema;
    const schemaFault = schema && (await faultInSchema(schema));
    const fault =
      faultOf(spec, models) ?? (schemaFault && `has an output_schema that cannot work: ${schemaFault}.`);
    if (fault) throw new Error(`${LAUNCH}: spec ${index} ${fault} No child was started.`);
  }
  return specs as unknown as Spec[];
}

function faultOf(spec: Json, models: string[]): string | undefined {
  if (!isObject(spec)) return "must be an object with a query.";
  const { query, name, inputs, model, output_schema } = spec;
  const unknown = Object.keys(spec).find((key) => !FIELDS.includes(key));
  if (unknown)
    return `has the unknown field "${unknown}". Data goes in inputs; the fields are ${FIELDS.join(", ")}.`;
  if (typeof query !== "string" || !query.trim()) return "needs a query, as a string.";
  if (name != null && typeof name === "object") return "has a name that is not a string.";
  if (inputs != null && !isObject(inputs)) return "needs its inputs as an object of named values.";
  if (output_schema != null && !isObject(output_schema))
    return "needs its output_schema as a JSON Schema object.";
  if (model != null && !models.includes(model as string))
    return `names the unknown model ${JSON.stringify(model)}. The models are: ${models.join(", ")}.`;
  return undefined;
}
