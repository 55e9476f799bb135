// A graph's nodes as the canvas draws them: their ports, and where each of those sits.

import type { Graph, GraphNode, Outline, Port } from "../../index";
import { flatIds, standardConfig } from "../../index";

export const CARD = { width: 196, header: 44, row: 20 };
/** More nodes than this in one level are not drawn. */
export const MAX_DRAWN = 2000;

export type Side = "inputs" | "outputs";

export interface Card extends Record<Side, Port[]> {
  node: GraphNode;
  /** The sides that take a handle of any name. */
  open: Side[];
  height: number;
  /** The loops around it by their `iterIn`, the innermost first. */
  loops: string[];
}

/** One end of a new edge: a port's name, `NEW_PORT` for one yet to be named, or `TOKEN` for a routing edge. */
export interface End {
  node: string;
  port: string | typeof NEW_PORT | typeof TOKEN;
}
export const NEW_PORT = 0;
export const TOKEN = 1;

export const isComposite = ({ type, subgraph }: GraphNode): boolean => Boolean(subgraph) && type !== "map";
export const isPivot = ({ type }: GraphNode): boolean => type === "iterIn" || type === "iterOut";
export const titleOf = ({ id, label }: GraphNode): string => label || id;

export function portNameOf({ type, config }: GraphNode): string {
  if (typeof config?.portName === "string") return config.portName;
  return type === "graphIn" ? "input" : "output";
}

export function cardsOf({ nodes, edges }: Graph, outline: Outline): Card[] {
  const into = Map.groupBy(edges ?? [], ({ target }) => target);
  const from = Map.groupBy(edges ?? [], ({ source }) => source);
  return nodes.map((node) => {
    const declared = isComposite(node) ? compositeOutline(node, outline) : outline.nodes.get(node.id);
    const portsOf = (ports: Port[] | undefined, names: (string | null | undefined)[]): Port[] => {
      const used = names.flatMap((name) => (name ? { name } : []));
      return [...Map.groupBy([...(ports ?? []), ...used], ({ name }) => name).values()].map(
        ([first]) => first as Port,
      );
    };
    const wired = (into.get(node.id) ?? []).map(({ targetHandle }) => targetHandle);
    const inputs = portsOf(declared?.inputs, [...(declared?.inputs ? [] : inputsReadBy(node)), ...wired]);
    const outputs = portsOf(
      declared?.outputs,
      (from.get(node.id) ?? []).map(({ sourceHandle }) => sourceHandle),
    );
    const open = (["inputs", "outputs"] as const).filter(
      (side) => node.type !== "graphOut" && (!declared?.[side] || (side === "inputs" && isPivot(node))),
    );
    const rows = Math.max(
      inputs.length + Number(open.includes("inputs")),
      outputs.length + Number(open.includes("outputs")),
    );
    const height = CARD.header + (node.type === "note" ? 3 : rows) * CARD.row + 8;
    return { node, inputs, outputs, open, height, loops: declared?.loops ?? [] };
  });
}

function compositeOutline({ id, subgraph }: GraphNode, outline: Outline): Pick<Card, Side | "loops"> {
  const inner = subgraph?.nodes ?? [];
  const portsOf = (side: string): Port[] =>
    inner.filter(({ type }) => type === side).map((node) => ({ name: portNameOf(node) }));
  const [outermost = []] = inner
    .flatMap((node) => outline.nodes.get(flatIds.join([id, node.id])) ?? [])
    .map(({ loops }) => loops.filter((loop) => !flatIds.isInside(loop, id)))
    .sort((a, b) => b.length - a.length);
  return { inputs: portsOf("graphIn"), outputs: portsOf("graphOut"), loops: outermost };
}

/** For a node that takes any input, the names that its code or template reads: `inputs.a` or `{a}` gives "a". */
function inputsReadBy(node: GraphNode): string[] {
  const { type } = node;
  if (type === "graphOut" || type === "map") return [type === "map" ? "items" : "value"];
  if (!["code", "llmCall", "vlmCall", "agent"].includes(type)) return [];
  const { code, prompt } = standardConfig(node);
  const text = code ?? prompt;
  const pattern = type === "code" ? /\binputs\.(\w+)/g : /\{(\w+)\}/g;
  return typeof text === "string" ? Array.from(text.matchAll(pattern), ([, name]) => name as string) : [];
}
