// A run and a list of problems know a node inside a composite as `outer__inner`.
import type { LogLine } from "../../index";

export const prefixOf = (path: readonly string[]): string => path.map((id) => `${id}__`).join("");

export const isInside = (flatId: string | undefined, composite: string): boolean =>
  flatId?.startsWith(`${composite}__`) ?? false;

/** The one of a level's nodes that a flat id is, or is inside. */
export function ownerOf(flatId: string, ids: ReadonlySet<string>): string | undefined {
  return ids.has(flatId) ? flatId : ids.values().find((id) => isInside(flatId, id));
}

/** The latest firing of a node, or of any inside it. */
export function lastFiringOf(id: string, log: LogLine[]): LogLine | undefined {
  return log.findLast(({ nodeId, walk }) => !walk && (nodeId === id || isInside(nodeId, id)));
}
