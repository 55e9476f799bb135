import * as v from "valibot";
import type { JsonObject } from "../../base/json";
import type { NodeType, Offer } from "../../contracts/node";
import type { CompiledGraph, CompiledNode, Composite, CountParts, Vertex } from "../compiled-graph";
import {
  ContainerSchema,
  GrantSchema,
  type Graph,
  type GraphNode,
  MAX_NESTING,
  nodeSchema,
} from "../format/graph-schema";
import { readHead } from "../format/import";
import type { Problems } from "../format/problems";
import { UNKNOWN } from "../format/structural";
import { stateSpecsOf } from "../state/containers";
import { joinEdges } from "./join";
import { roleOf } from "./roles";

const MAX_NODES = 100_000;
/** With those of the composites around it, which each node inside them repeats. */
const MAX_ID_LENGTH = 4000;

const NodeSchema = nodeSchema(v.unknown());

/** What the parts of one graph share while it is flattened. */
export interface CompileContext {
  types: ReadonlyMap<string, NodeType>;
  offer: Offer;
  problems: Problems;
  countParts: CountParts;
  nodes: CompiledGraph["nodes"];
  containers: CompiledGraph["containers"];
  /** The subgraphs that nodes run by themselves. */
  subgraphs: { nodeId: string; graph: unknown; depth: number }[];
}

/** An entry of a graph's `nodes`: a flat node, or a composite. */
export type Member = CompiledNode | Expansion;

/** A graph or a composite's subgraph, checked and expanded into flat nodes. */
export class Expansion {
  /** Absent for a node that is at fault, so that its edges are not blamed too. */
  readonly members = new Map<string, Member | undefined>();
  /** All flat nodes inside, at any depth. */
  readonly all: CompiledNode[] = [];
  readonly prefix: string;
  entrance?: CompiledNode;
  exit?: CompiledNode;
  /** The flat ids of its own containers. */
  readonly #containers = new Map<string, string>();
  readonly #workers: Set<string>;
  readonly #ports = new Map<NodeType, Map<string, CompiledNode[]>>();

  constructor(
    readonly flat: CompileContext,
    readonly graph: Graph,
    readonly path: readonly Composite[] = [],
    readonly outer?: Expansion,
  ) {
    this.prefix = prefixOf(path);
    this.#workers = new Set(graph.workers);
    flat.countParts(graph.nodes.length + (graph.edges?.length ?? 0));
    this.#addContainers();
    this.#addMembers();
    joinEdges(this);
    this.#addGrants();
    this.#checkNames();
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
    const { nodes, problems } = this.flat;
    const vertex = undefined as unknown as Vertex;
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
      vertex,
    };
    if (nodes.size === MAX_NODES) throw new RangeError(`It has over ${MAX_NODES} nodes, which is the limit.`);
    if (nodes.has(id))
      problems.add(`Two nodes have the id "${id}" once composites are expanded. Rename one.`, { nodeId: id });
    else nodes.set(id, node);
    for (let part: Expansion | undefined = this; part; part = part.outer) part.all.push(node);
    return node;
  }

  #addMembers(): void {
    const { problems } = this.flat;
    for (const [index, given] of this.graph.nodes.entries()) {
      const nodeId = typeof given?.id === "string" ? this.prefix + given.id : undefined;
      if (nodeId && nodeId.length > MAX_ID_LENGTH)
        throw new RangeError(`The id "${nodeId.slice(0, 40)}…" has over ${MAX_ID_LENGTH} characters.`);
      const what = nodeId ? `Node "${nodeId}"` : `Node ${index + 1}${within(this.prefix)}`;
      const fits = problems.read(NodeSchema, given, what, { nodeId });
      if (!nodeId) continue;
      if (this.members.has(given.id))
        problems.add(`Two nodes have the id "${nodeId}". Give one another.`, { nodeId });
      else this.members.set(given.id, fits && this.#newMember(nodeId, given));
    }
  }

  #newMember(nodeId: string, given: GraphNode): Member | undefined {
    const { types, problems, subgraphs } = this.flat;
    if (given.subgraph && this.path.length >= MAX_NESTING) {
      problems.add(`Node "${nodeId}" is nested more than ${MAX_NESTING} deep, which is the limit.`, {
        nodeId,
      });
      return undefined;
    }
    if (given.subgraph && given.type !== "map") {
      const graph = readHead(given.subgraph, `The subgraph of "${nodeId}"`, problems);
      return (
        graph &&
        new Expansion(
          this.flat,
          graph,
          [...this.path, { id: nodeId, stepBudget: graph.step_budget ?? undefined }],
          this,
        )
      );
    }
    if (given.subgraph) subgraphs.push({ nodeId, graph: given.subgraph, depth: this.path.length + 1 });
    const type = types.get(given.type);
    if (!type) {
      const hint = problems.suggest(given.type, types.keys()) || " Add it to nodeTypes.";
      problems.add(
        `Node "${nodeId}" has the unknown type "${given.type}".${hint}`,
        { nodeId },
        "NODE_LOAD_FAILED",
      );
    }
    const config = type && this.#configOf(nodeId, type, given);
    const node = this.addNode(nodeId, type && config ? type : UNKNOWN, config, given.label ?? "");
    node.loc = given.loc ?? given.id;
    if (type?.isModel)
      node.role = roleOf(
        given.id,
        this.#parts.map(({ graph }) => graph),
        this.#isWorker(given.id),
      );
    node.awaitsToken = Boolean(type?.isModel && this.graph.entry);
    return node;
  }

  /** Itself, and the parts around it. */
  get #parts(): Expansion[] {
    return [this, ...(this.outer ? this.outer.#parts : [])];
  }

  /** All that is inside a composite among the workers is a worker. */
  #isWorker(id: string): boolean {
    if (this.#workers.has(id)) return true;
    return this.outer ? this.outer.#isWorker(this.prefix.slice(this.outer.prefix.length, -2)) : false;
  }

  #checkNames(): void {
    const { problems } = this.flat;
    const { workers, historySpaces } = this.graph;
    for (const [field, names] of Object.entries({
      workers: workers ?? [],
      historySpaces: Object.keys(historySpaces ?? {}),
    })) {
      for (const name of names.filter((id) => !this.members.has(id))) {
        problems.add(
          `"${field}"${within(this.prefix)} names the unknown node "${name}".${problems.suggest(name, this.members.keys())}`,
        );
      }
    }
  }

  #configOf(nodeId: string, type: NodeType, { config, subgraph }: GraphNode): JsonObject | undefined {
    const { problems, offer } = this.flat;
    const given = (subgraph ? { ...config, subgraph } : (config ?? {})) as JsonObject;
    const what = `The config of node "${nodeId}"`;
    const read = type.configSchema
      ? problems.read(type.configSchema, given, what, { nodeId }, "NODE_LOAD_FAILED")
      : given;
    const fault = read && type.check?.(read, offer);
    if (fault) problems.add(`Node "${nodeId}" ${fault}`, { nodeId }, "NODE_LOAD_FAILED");
    return read;
  }

  #addContainers(): void {
    const { problems, containers } = this.flat;
    for (const [index, given] of (this.graph.containers ?? []).entries()) {
      if (!problems.read(ContainerSchema, given, `Container ${index + 1}${within(this.prefix)}`)) continue;
      const id = this.prefix + given.id;
      if (containers.has(id)) problems.add(`Two containers have the id "${id}". Give one another.`);
      containers.set(
        id,
        stateSpecsOf(given, (fault) => problems.add(`Container "${id}": ${fault}`)),
      );
      this.#containers.set(given.id, id);
    }
  }

  #addGrants(): void {
    const { problems, nodes, countParts } = this.flat;
    const scopes = this.#parts.map((part) => part.#containers);
    for (const [index, grant] of (this.graph.access_grants ?? []).entries()) {
      if (!problems.read(GrantSchema, grant, `Grant ${index + 1}${within(this.prefix)}`)) continue;
      const { node_id, container_id } = grant;
      const member = this.members.get(node_id) ?? nodes.get(this.prefix + node_id);
      const id = scopes.find((scope) => scope.has(container_id))?.get(container_id);
      if (!member) continue;
      if (id) {
        const users = member instanceof Expansion ? member.all : [member];
        countParts(users.length);
        for (const node of users) node.containers.set(container_id, id);
      } else {
        const hint = problems.suggest(
          container_id,
          scopes.values().flatMap((scope) => scope.keys()),
        );
        const nodeId = this.prefix + node_id;
        problems.add(`Node "${nodeId}" has a grant for the unknown container "${container_id}".${hint}`, {
          nodeId,
        });
      }
    }
  }
}

function prefixOf(path: readonly Composite[]): string {
  const innermost = path.at(-1);
  return innermost ? `${innermost.id}__` : "";
}

const within = (prefix: string): string => prefix && ` of "${prefix.slice(0, -2)}"`;
