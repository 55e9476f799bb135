import type { Json, JsonObject } from "../../base/json";
import { setField } from "../../base/packing/packing";
import { quoted } from "../../base/wording";
import type { CompiledNode, Link, Vertex } from "../compiled-graph";
import { GRAPH_OUT, ITER_IN } from "../format/structural";
import { elementOf } from "../format/wire-types";

/** What each link has delivered. */
export type LinkValues = ReadonlyMap<Link, Json | undefined>;

/** What is on a node's wires, by handle. It depends on the order of the edges, never on that of their arrival. */
export function inputsOf(node: CompiledNode, values: LinkValues): JsonObject {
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

/** Where a loop's `init_x` and `iterout_x` are wired to one port, the carried value wins once there is one. */
function isSuperseded({ source, sourceHandle, target, targetHandle }: Link, values: LinkValues): boolean {
  if (source.type !== ITER_IN || !sourceHandle.startsWith("init_")) return false;
  return target.incoming.some(
    (other) =>
      other.source === source &&
      other.targetHandle === targetHandle &&
      other.sourceHandle.startsWith("iterout_") &&
      values.get(other) !== undefined,
  );
}

/** Why a vertex cannot fire, if it cannot: it lacks a token, a required input, or anything new to fire on. */
export function obstacleOf(
  { node, needsToken }: Vertex,
  inputs: JsonObject,
  { arrived, token }: { arrived: boolean; token: boolean },
): string | undefined {
  if (needsToken && !token) return `No token came from ${sourcesOf(node, "route")}.`;
  const missing: string[] = [];
  for (const { name, required } of node.inputs?.values() ?? [])
    if (required && !Object.hasOwn(inputs, name)) missing.push(name);
  if (missing.length > 0) return `It needs ${listed(missing)}, which did not arrive.`;
  if (arrived) return undefined;
  const handles = listed(
    node.incoming.filter(({ kind }) => kind === "wire").map(({ targetHandle }) => targetHandle),
  );
  return handles ? `Nothing arrived on ${handles} from ${sourcesOf(node, "wire")}.` : "Nothing arrived.";
}

function sourcesOf({ incoming }: CompiledNode, kind: Link["kind"]): string {
  return listed(incoming.filter((link) => link.kind === kind).map(({ source }) => source.id));
}

const listed = (names: string[]): string => quoted([...new Set(names)], 8);
