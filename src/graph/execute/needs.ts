import type { CompiledNode, Link } from "../compiled-graph";
import type { Walk } from "./walk";

/** Something that has yet to reach a node before it can fire. */
export interface Need {
  /**
   * A `value` comes on a wire. A `token` comes on a routing edge, and one token is enough. A `trigger` carries nothing:
   * it is how a composite that waits for a token starts the nodes inside it.
   */
  kind: "value" | "token" | "trigger";
  /** The id of the node that would send it. */
  from: string;
}

/** What a node still waits for. For a composite, that is what the nodes inside it wait for from outside. */
export function needsOf(walk: Walk, nodeId: string): Need[] {
  const nodes = new Set(
    walk.graph.nodes
      .values()
      .filter(({ id, path }) => id === nodeId || path.some((outer) => outer.id === nodeId)),
  );
  const needs = new Map<string, Need>();
  for (const node of nodes) {
    for (const { kind, source } of awaitedLinks(walk, node)) {
      const need: Need = {
        kind: kind === "wire" ? "value" : kind === "route" ? "token" : "trigger",
        from: source.id,
      };
      if (!nodes.has(source)) needs.set(`${need.kind} ${need.from}`, need);
    }
  }
  return [...needs.values()];
}

function awaitedLinks(walk: Walk, node: CompiledNode): Link[] {
  if (walk.firingOf(node)) return [];
  const hasToken =
    node.isEntry || node.incoming.some((link) => link.kind === "route" && walk.hasDelivered(link));
  return node.incoming.filter((link) => {
    if (link.closesCycle || (link.kind === "route" && hasToken)) return false;
    return !walk.hasDelivered(link) && !walk.goesOnWithout(link);
  });
}
