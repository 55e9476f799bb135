import { isObject, type Json } from "../base/json";
import { DEFAULT_LIMITS, depthLimit } from "../contracts/limits";
import type { UserQuery } from "../run/events/agent-events";
import type { Draft } from "../run/events/events";
import type { CallEnded } from "../run/events/scope-events";
import type { Agent } from "../run/state/agent";
import type { State } from "../run/state/state";
import type { Call } from "../sandbox/runtime";
import { safeName } from "./names";

export const LAUNCH = "launch_subagents";

const FIELDS = ["query", "name", "inputs", "model", "output_schema"];

export type ChildOutcome = { value: Json } | { error: string };

interface Known {
  models: readonly string[];
  /** What is wrong with each output schema, by its JSON. */
  schemaFaults: ReadonlyMap<string, string | undefined>;
}

type LaunchPlan =
  { children: Draft<UserQuery>[] } | { settled: Call; outcome: Pick<CallEnded, "value" | "error"> };

/** The children that some launches ask for, or the first launch that starts none. None start until all can. */
export function planLaunches(state: State, parent: Agent, launches: Call[], known: Known): LaunchPlan {
  const { settings } = state;
  const maxAgents = settings.limits.agents ?? DEFAULT_LIMITS.agents;
  const idFor = namer(parent);
  const children: Draft<UserQuery>[] = [];
  for (const launch of launches) {
    const refuse = (reason: string) => ({
      settled: launch,
      outcome: { error: { message: `${LAUNCH}: ${reason}` } },
    });
    const specs = launch.args;
    if (parent.depth >= depthLimit(settings, parent))
      return refuse("this agent is at the maximum depth. Do the work yourself.");
    if (!Array.isArray(specs)) return refuse("pass an array of specs, even for one child: [{ query }].");
    if (specs.length === 0) return { settled: launch, outcome: { value: [] } };
    const room = maxAgents - state.agents.size - children.length;
    if (specs.length > room)
      return refuse(`the run's limit of ${maxAgents} agents leaves room for ${room} more.`);
    for (const [index, spec] of specs.entries()) {
      const fault = faultOf(spec, known);
      if (fault) return refuse(`spec ${index} ${fault} No child was started.`);
      const { query, name, inputs, model, output_schema } = spec as unknown as Spec;
      children.push({
        type: "user_query",
        agentId: idFor(name),
        content: query,
        inputs: inputs ?? {},
        model: model ?? parent.options.cheapModel ?? settings.cheapModel ?? parent.origin.model,
        outputSchema: output_schema ?? undefined,
        parentId: parent.id,
        call: launch.id,
      });
    }
  }
  return { children };
}

/** The results of the children that a cell waited for, in spec order, by the call that launched them. */
export function launchResults(state: State, waitingOn: readonly string[]): Map<number, ChildOutcome[]> {
  const results = new Map<number, ChildOutcome[]>();
  for (const id of waitingOn) {
    const { origin, report } = state.agent(id);
    const slots = results.get(origin.call ?? 0) ?? [];
    results.set(origin.call ?? 0, slots);
    slots.push(report?.error ? { error: report.error.message } : { value: report?.value ?? null });
  }
  return results;
}

interface Spec {
  query: string;
  name?: string | number | null;
  inputs?: UserQuery["inputs"] | null;
  model?: string | null;
  output_schema?: UserQuery["outputSchema"] | null;
}

function faultOf(spec: Json, { models, schemaFaults }: Known): string | undefined {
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
  const schemaFault = schemaFaults.get(JSON.stringify(output_schema));
  if (schemaFault) return `has an output_schema that cannot work: ${schemaFault}.`;
  if (model != null && !models.includes(model as string)) {
    return `names the unknown model ${JSON.stringify(model)}. The models are: ${models.join(", ")}.`;
  }
  return undefined;
}

/** Gives each child an id that is safe in a path and differs from its siblings' in more than letter case. */
function namer(parent: Agent): (name: Spec["name"]) => string {
  const taken = new Set(parent.children.map(({ id }) => id.toLowerCase()));
  const copies = new Map<string, number>();
  return (name) => {
    const safe = safeName(String(name ?? ""));
    const base = `${parent.id}.${safe || "agent"}`;
    let id = base;
    let copy = copies.get(base) ?? 1;
    while (taken.has(id.toLowerCase())) id = `${base}-${++copy}`;
    copies.set(base, copy);
    taken.add(id.toLowerCase());
    return id;
  };
}
