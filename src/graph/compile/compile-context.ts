import type { NodeType, Offer } from "../../contracts/node";
import type { CompiledGraph } from "../compiled-graph";
import type { Problems } from "../format/problems";

/** What the steps of compiling one graph share. */
export interface CompileContext {
  types: ReadonlyMap<string, NodeType>;
  offer: Offer;
  problems: Problems;
  /** Counts nodes, links and grants as they are made, and throws once the graph has grown past its limit. */
  countParts(parts: number): void;
  nodes: CompiledGraph["nodes"];
  containers: CompiledGraph["containers"];
  /** The subgraphs that are not expanded because a node runs them, as `map` does. Each is checked by itself. */
  subgraphs: { nodeId: string; graph: unknown; depth: number }[];
}
