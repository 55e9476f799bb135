import type { JsonObject } from "../../base/json";
import type { NodeType } from "../../contracts/node";
import type { CompiledNode, Composite, Vertex } from "../compiled-graph";
import * as flatIds from "../format/flat-ids";
import type { Graph } from "../format/graph-schema";
import type { CompileContext } from "./compile-context";

const MAX_NODES = 100_000;

/** What an entry of a graph's `nodes` becomes: one node, or for a composite, the expansion of its subgraph. */
export type Member = CompiledNode | Expansion;

/** A graph, or a composite's subgraph, while it is being turned into flat nodes. */
export class Expansion {
  /** By the ids in the file. A node that is at fault maps to nothing, so that its edges are not blamed too. */
  readonly members = new Map<string, Member | undefined>();
  /** All flat nodes inside it, at any depth. */
  readonly nodes: CompiledNode[] = [];
  /** The flat ids of its own containers, by their ids in the file. */
  readonly containers = new Map<string, string>();
  readonly workers: ReadonlySet<string>;
  /** The flat id of its composite, or "" for the whole graph. */
  readonly id: string;
  /** What the flat ids of its nodes, edges and containers begin with. */
  readonly prefix: string;
  /** The gates that tokens enter and leave it by, once a routing edge has needed them. */
  entrance?: CompiledNode;
  exit?: CompiledNode;
  readonly #ports = new Map<NodeType, Map<string, CompiledNode[]>>();

  constructor(
    readonly context: CompileContext,
    readonly graph: Graph,
    /** Its composite and those around that, the outermost first. */
    readonly path: readonly Composite[] = [],
    readonly outer?: Expansion,
    /** Its composite is listed in `workers`, or lies in one that is, which makes all of its nodes workers. */
    readonly isWorker = false,
  ) {
    this.id = path.at(-1)?.id ?? "";
    this.prefix = outer ? flatIds.prefixOf([this.id]) : "";
    this.workers = new Set(graph.workers);
  }

  /** Itself, and the expansions around it from the inside out. */
  get lineage(): Expansion[] {
    return [this, ...(this.outer?.lineage ?? [])];
  }

  /** Words that say in a message which composite is meant: ` of "outer"`, or none for the whole graph. */
  get where(): string {
    return this.outer ? ` of "${this.id}"` : "";
  }

  /** Its own `graphIn` or `graphOut` nodes, by `portName`. */
  ports(side: NodeType): ReadonlyMap<string, CompiledNode[]> {
    const isPort = (member?: Member): member is CompiledNode =>
      !(member instanceof Expansion) && member?.type === side;
    const ports =
      this.#ports.get(side) ??
      Map.groupBy(this.members.values().filter(isPort), ({ config }) => String(config.portName));
    this.#ports.set(side, ports);
    return ports;
  }

  addNode(id: string, type: NodeType, config: JsonObject = {}, label = ""): CompiledNode {
    const { nodes, problems } = this.context;
    const node: CompiledNode = {
      id,
      label,
      index: nodes.size,
      type,
      config,
      path: this.path,
      incoming: [],
      outgoing: [],
      routes: [],
      containers: new Map(),
      // `buildLevels` fills this in.
      vertex: undefined as unknown as Vertex,
    };
    if (nodes.size === MAX_NODES) throw new RangeError(`It has over ${MAX_NODES} nodes, which is the limit.`);
    if (nodes.has(id))
      problems.add(`Two nodes have the id "${id}" once composites are expanded. Rename one.`, { nodeId: id });
    else nodes.set(id, node);
    for (let around: Expansion | undefined = this; around; around = around.outer) around.nodes.push(node);
    return node;
  }
}
