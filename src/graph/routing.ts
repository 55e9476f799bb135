import type { Firing } from "./firing";

/** The routing edge that a firing's token takes: the first in order of precedence. */
export function routeOf({ node }: Firing): string | undefined {
  return node.routes[0]?.id;
}
