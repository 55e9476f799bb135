import type { CompiledNode, Link, LinkKind } from "../compiled-graph";
import type { GraphEdge } from "../format/graph-schema";

/** An edge's own id, or else its place in `edges`. */
export function idOfEdge(edge: GraphEdge, index: number): string {
  return typeof edge?.id === "string" ? edge.id : `#${index + 1}`;
}

/** An edge's own name, or else the part of its `loc` that follows its source's. */
export function routingName({ name, loc }: GraphEdge, sourceLoc: string): string {
  if (name || !loc) return name ?? "";
  const rest = loc.startsWith(`${sourceLoc}:`) ? loc.slice(sourceLoc.length + 1) : loc;
  return rest.split(":", 1)[0] ?? "";
}

export function isRouting(name: string): boolean {
  return name === "next" || name.startsWith("next.");
}

/** Lower priority first, then the number in `next.<index>`, then `loc`. */
export function byPrecedence(a: Link, b: Link): number {
  const indexOf = ({ name = "" }: Link): number =>
    Number(/^next\.(\d+)(\.|$)/.exec(name)?.[1] ?? Number.MAX_VALUE);
  const locOf = ({ edge, name = "" }: Link): string => edge?.loc ?? name;
  const byLoc = locOf(a) < locOf(b) ? -1 : Number(locOf(a) > locOf(b));
  return (a.edge?.priority ?? 0) - (b.edge?.priority ?? 0) || indexOf(a) - indexOf(b) || byLoc;
}

/** Joins two nodes. The link's vertices are filled in once the levels are known. */
export function connect(
  kind: LinkKind,
  source: CompiledNode,
  target: CompiledNode,
  { id = "", sourceHandle = "", targetHandle = "", edge, name }: Partial<Link> = {},
): void {
  const [from, to] = [source.vertex, target.vertex];
  const link = { kind, id, source, target, sourceHandle, targetHandle, edge, name, index: 0, from, to };
  source.outgoing.push(link);
  target.incoming.push(link);
}
