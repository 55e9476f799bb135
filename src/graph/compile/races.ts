// A node sees only what the nodes before it have extracted. If it reads a field that only a parallel branch writes, it
// will never find it. That is nearly always a missing wire, so it is reported before the run starts.
import type { CompiledGraph, CompiledNode, Vertex } from "../compiled-graph";
import type { Problem } from "../format/problems";
import { GRAPH_IN } from "../format/structural";
import { fieldsReadBy } from "../routing/conditions";
import { downstreamOf } from "../structure/regions";
import { reach } from "../structure/search";

/** A read of a field of `message.data` that only a parallel branch writes. */
export interface Race {
  field: string;
  problem: Problem;
}

export function findRaces({ nodes, definition }: CompiledGraph): Race[] {
  const all = [...nodes.values()];
  const writes = all.flatMap((node) =>
    (node.type.extracts?.(node.config) ?? []).map((field) => ({ node, field })),
  );
  // A conversation's handovers and earlier turns may bring a field from anywhere.
  if (writes.length === 0 || all.some(({ type }) => type.converses)) return [];
  const writers = Map.groupBy(writes, ({ field }) => field);
  // A field that the graph expects among its inputs is there from the start.
  for (const { type, config, path } of all)
    if (type === GRAPH_IN && path.length === 0) writers.delete(String(config.portName));
  for (const name of Object.keys(Object(definition.example_inputs))) writers.delete(name);

  const searches = new Map<string, (reader: CompiledNode) => CompiledNode | undefined>();
  const parallelWriterOf = (field: string, reader: CompiledNode): CompiledNode | undefined => {
    if (!searches.has(field))
      searches.set(field, parallelAmong(writers.get(field)?.map(({ node }) => node) ?? []));
    return searches.get(field)?.(reader);
  };
  return all.flatMap((reader) =>
    readsOf(reader).flatMap(({ field, edgeId }) => {
      const writer = writers.has(field) && parallelWriterOf(field, reader);
      if (!writer) return [];
      const who = edgeId ? `The condition of edge "${edgeId}"` : `Node "${reader.id}"`;
      const message =
        `${who} reads "${field}", which only "${writer.id}" writes, in a parallel branch. ` +
        `Add a wire from "${writer.id}" to "${reader.id}", so that it comes first.`;
      return [{ field, problem: { code: "GRAPH_INVALID" as const, message, nodeId: reader.id, edgeId } }];
    }),
  );
}

/** The fields that a node and the conditions of its edges read. One that is wired to the node comes from there. */
function readsOf({ type, config, incoming, routes }: CompiledNode): { field: string; edgeId?: string }[] {
  const wired = new Set(incoming.map(({ targetHandle }) => targetHandle));
  return [
    ...(type.reads?.(config) ?? []).filter((field) => !wired.has(field)).map((field) => ({ field })),
    ...routes.flatMap(({ id, edge }) =>
      fieldsReadBy(edge?.condition).map((field) => ({ field, edgeId: id })),
    ),
  ];
}

/** For a reader that none of these writers comes before, finds one that may run beside it. */
function parallelAmong(writers: CompiledNode[]): (reader: CompiledNode) => CompiledNode | undefined {
  const after = downstreamOf(writers.map(topOf));
  return (reader) => {
    const vertex = topOf(reader);
    if (after.has(vertex)) return undefined;
    const following = downstreamOf([vertex]);
    return writers.find((writer) => {
      const other = topOf(writer);
      const sharesLaps = other.region && other.region === vertex.region;
      return !following.has(other) && !sharesLaps && tokenSourcesOf([reader, writer]) > 1;
    });
  };
}

/** A node's vertex in the top level. Each iteration sees all of the one before, so a whole loop counts as one place. */
function topOf({ vertex }: CompiledNode): Vertex {
  let top = vertex;
  while (top.level.loop) top = top.level.loop.vertex;
  return top;
}

/** How many nodes may start a token that reaches these. A single token takes one path, so with one there is no race. */
function tokenSourcesOf(nodes: CompiledNode[]): number {
  const senders = ({ incoming }: CompiledNode): CompiledNode[] =>
    incoming.filter(({ kind }) => kind === "route").map(({ source }) => source);
  return [...reach(nodes, senders)].filter((node) => node.isEntry || senders(node).length === 0).length;
}
