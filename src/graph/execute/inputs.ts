import type { Json, JsonObject } from "../../base/json";
import { setField } from "../../base/packing/packing";
import { quoted } from "../../base/wording";
import { elementOf } from "../compile/ports";
import type { CompiledNode, Link } from "../compiled-graph";
import { GRAPH_OUT, ITER_IN } from "../format/structural";

type Values = ReadonlyMap<Link, Json | undefined>;

/** What is on a node's wires, by handle. It depends on the order of the edges, never on that of their arrival. */
export function inputsOf(node: CompiledNode, values: Values): JsonObject {
  const inputs: JsonObject = {};
  for (const link of node.incoming) {
    const value = link.kind === "wire" ? values.get(link) : undefined;
    if (value === undefined || isSuperseded(link, values)) continue;
    const handle = node.type === GRAPH_OUT ? "value" : link.targetHandle;
    if (elementOf(node.inputs?.get(handle)?.wire_type) === undefined) setField(inputs, handle, value);
    else {
      if (!Object.hasOwn(inputs, handle)) setField(inputs, handle, []);
      for (const item of Array.isArray(value) ? value : [value]) (inputs[handle] as Json[]).push(item);
    }
  }
  return inputs;
}

/** A seed gives way to a value that its loop has carried round to the same port. */
function isSuperseded({ source, sourceHandle, target, targetHandle }: Link, values: Values): boolean {
  if (source.type !== ITER_IN || !sourceHandle.startsWith("init_")) return false;
  return target.incoming.some(
    (other) =>
      other.source === source &&
      other.targetHandle === targetHandle &&
      other.sourceHandle.startsWith("iterout_") &&
      values.get(other) !== undefined,
  );
}

/** Why a node cannot fire with these inputs, if it cannot. */
export function obstacleOf(
  node: CompiledNode,
  inputs: JsonObject,
  has: { arrival: boolean; neededToken: boolean },
): string | undefined {
  if (!has.neededToken) return `No token came from ${sourcesOf(node, "route")}.`;
  const missing: string[] = [];
  for (const { name, required } of node.inputs?.values() ?? [])
    if (required && !Object.hasOwn(inputs, name)) missing.push(name);
  if (missing.length > 0) return `It needs ${listed(missing)}, which did not arrive.`;
  if (has.arrival) return undefined;
  const handles = listed(
    node.incoming.filter(({ kind }) => kind === "wire").map(({ targetHandle }) => targetHandle),
  );
  return handles ? `Nothing arrived on ${handles} from ${sourcesOf(node, "wire")}.` : "Nothing arrived.";
}

function sourcesOf({ incoming }: CompiledNode, kind: Link["kind"]): string {
  return listed(incoming.filter((link) => link.kind === kind).map(({ source }) => source.id));
}

const listed = (names: string[]): string => quoted([...new Set(names)], 8);
