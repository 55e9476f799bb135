import type { JSX } from "preact";
import type { Graph } from "../../index";

/** The subgraph that these ids lead down to, if they do. */
export function levelAt(graph: Graph, path: readonly string[]): Graph | undefined {
  return path.reduce<Graph | undefined>(
    (level, id) => level?.nodes.find((node) => node.id === id)?.subgraph ?? undefined,
    graph,
  );
}

/** The way back out of the composites that are open. */
export function Crumbs({
  path,
  onGo,
}: {
  path: readonly string[];
  onGo(path: string[]): void;
}): JSX.Element | null {
  if (path.length === 0) return null;
  return (
    <nav class="crumbs" aria-label="Open composites">
      {["Graph", ...path].map((name, depth) => (
        <button
          type="button"
          class="quiet"
          key={depth}
          aria-current={depth === path.length}
          onClick={() => onGo(path.slice(0, depth))}
        >
          {name}
        </button>
      ))}
    </nav>
  );
}
