import { type CompiledNode, type Link, type LinkKind, newLink } from "../compiled-graph";
import type { GraphEdge } from "../format/graph-schema";

/** The id that problems and events know an edge by: its own, or else its place in `edges`, such as "#3". */
export function idOfEdge(edge: GraphEdge, index: number): string {
  return typeof edge?.id === "string" ? edge.id : `#${index + 1}`;
}

/** An edge's own name, or else the part of its `loc` that follows its source's: "a:next:b" from "a" gives "next". */
export function routingName({ name, loc }: GraphEdge, sourceLoc: string): string {
  if (name || !loc) return name ?? "";
  const rest = loc.startsWith(`${sourceLoc}:`) ? loc.slice(sourceLoc.length + 1) : loc;
  return rest.split(":", 1)[0] ?? "";
}

export function isRouting(name: string): boolean {
  return name === "next" || name.startsWith("next.");
}

/** The order in which routing edges are tried: lower priority first, then the number in `next.<index>`, then `loc`. */
export function byPrecedence(a: Link, b: Link): number {
  const indexOf = ({ name = "" }: Link): number =>
    Number(/^next\.(\d+)(\.|$)/.exec(name)?.[1] ?? Number.MAX_VALUE);
  const locOf = ({ edge, name = "" }: Link): string => edge?.loc ?? name;
  const byLoc = locOf(a) < locOf(b) ? -1 : Number(locOf(a) > locOf(b));
  return (a.edge?.priority ?? 0) - (b.edge?.priority ?? 0) || indexOf(a) - indexOf(b) || byLoc;
}

export function connect(
  kind: LinkKind,
  source: CompiledNode,
  target: CompiledNode,
  fields?: Partial<Link>,
): void {
  const link = newLink(kind, source, target, fields);
  source.outgoing.push(link);
  target.incoming.push(link);
}
