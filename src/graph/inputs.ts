import type { Json, JsonObject } from "../run/json";
import type { Link, PlanNode } from "./plan";
import { elementOf } from "./ports";
import { GRAPH_OUT, ITER_IN } from "./structural";

export type Values = ReadonlyMap<Link, Json>;

/** What is on a node's wires, by handle. It depends on the order of the edges, never on that of their arrival. */
export function inputsOf(node: PlanNode, values: Values): JsonObject {
  const inputs = new Map<string, Json>();
  for (const link of node.incoming) {
    const value = link.kind === "wire" ? values.get(link) : undefined;
    if (value === undefined || isSuperseded(link, values)) continue;
    const handle = node.type === GRAPH_OUT ? "value" : link.targetHandle;
    if (elementOf(node.inputs?.get(handle)?.wire_type) === undefined) inputs.set(handle, value);
    else {
      const list = (inputs.get(handle) ?? []) as Json[];
      for (const item of Array.isArray(value) ? value : [value]) list.push(item);
      inputs.set(handle, list);
    }
  }
  return Object.fromEntries(inputs);
}

/** A seed gives way to a value that its loop has carried round to the same port. */
function isSuperseded({ source, sourceHandle, target, targetHandle }: Link, values: Values): boolean {
  if (source.type !== ITER_IN || !sourceHandle.startsWith("init_")) return false;
  return target.incoming.some(
    (other) =>
      other.source === source &&
      other.targetHandle === targetHandle &&
      other.sourceHandle.startsWith("iterout_") &&
      values.has(other),
  );
}

/** Why a node cannot fire with these inputs, if it cannot. */
export function obstacleOf(
  node: PlanNode,
  inputs: JsonObject,
  has: { arrival: boolean; neededToken: boolean },
): string | undefined {
  const names = (list: string[]): string =>
    [...new Set(list)]
      .slice(0, 8)
      .map((name) => `"${name}"`)
      .join(", ");
  const sources = (kind: Link["kind"]): string =>
    names(node.incoming.filter((link) => link.kind === kind).map(({ source }) => source.id));
  if (!has.neededToken) return `No token came from ${sources("route")}.`;
  const missing: string[] = [];
  for (const { name, required } of node.inputs?.values() ?? [])
    if (required && !Object.hasOwn(inputs, name)) missing.push(name);
  if (missing.length > 0) return `It needs ${names(missing)}, which did not arrive.`;
  if (has.arrival) return undefined;
  const handles = names(
    node.incoming.filter(({ kind }) => kind === "wire").map(({ targetHandle }) => targetHandle),
  );
  return handles ? `Nothing arrived on ${handles} from ${sources("wire")}.` : "Nothing arrived.";
}
