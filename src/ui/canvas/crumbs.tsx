import type { JSX } from "preact";
import type { Graph } from "../../index";

/** The subgraph that these ids lead down to, if they do. */
export function levelAt(graph: Graph, path: readonly string[]): Graph | undefined {
  return path.reduce<Graph | undefined>(
    (level, id) => level?.nodes.find((node) => node.id === id)?.subgraph ?? undefined,
    graph,
  );
}

interface Props {
  path: readonly string[];
  /** The selected composite, for which an "Open" button is added. */
  into?: string;
  onGo(path: string[]): void;
}

/** The way in and out of composites. */
export function Crumbs({ path, into, onGo }: Props): JSX.Element | null {
  const ids = into ? [...path, into] : path;
  if (ids.length === 0) return null;
  return (
    <nav class="crumbs" aria-label="Open composites">
      {["Graph", ...ids].map((name, depth) => (
        <button
          type="button"
          class="quiet"
          key={depth}
          aria-current={depth === path.length}
          onClick={() => onGo(ids.slice(0, depth))}
        >
          {depth > path.length ? `Open ${name}` : name}
        </button>
      ))}
    </nav>
  );
}
