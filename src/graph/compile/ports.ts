import type { InferOutput } from "valibot";
import type { NodeType, Port } from "../../contracts/node";
import type { CompiledNode, Link, Loop } from "../compiled-graph";
import type { Problems } from "../format/problems";
import { GRAPH_IN, GRAPH_OUT, type IterInConfig, type IterOutConfig } from "../format/structural";

import { fits } from "../format/wire-types";

const byName = (ports: readonly (string | Port)[]): Map<string, Port> =>
  new Map(ports.map((port) => (typeof port === "string" ? [port, { name: port }] : [port.name, port])));

/** Gives a node the ports that its type has for its config. */
export function declarePorts(node: CompiledNode): void {
  const portsOf = (given: NodeType["inputs"]): Map<string, Port> | undefined => {
    const ports = typeof given === "function" ? given(node.config) : given;
    return ports && byName(ports);
  };
  // Inside a composite, a graphIn and a graphOut pass values on.
  const isInner = node.path.length > 0;
  node.inputs = isInner && node.type === GRAPH_IN ? portsOf(GRAPH_IN.outputs) : portsOf(node.type.inputs);
  node.outputs = isInner && node.type === GRAPH_OUT ? portsOf(GRAPH_IN.outputs) : portsOf(node.type.outputs);
}

/** Gives an `iterIn` and its `iterOut` the ports that follow from their config. Returns the handles that persist. */
export function declareSlots({ iterIn, iterOut }: Pick<Loop, "iterIn" | "iterOut">): Set<string> {
  const { initPorts } = iterIn.config as InferOutput<typeof IterInConfig>;
  const { ports } = iterOut.config as InferOutput<typeof IterOutConfig>;
  const carried = ports.filter(({ name }) => name !== "stop");
  const named = (prefix: string, list: typeof ports) =>
    list.map((port) => ({ ...port, name: prefix + port.name }));
  const slots = [
    ...named("init_", initPorts),
    ...named("iterout_", carried).map((port) => ({ ...port, required: false })),
  ];
  iterIn.inputs = byName(slots);
  iterIn.outputs = byName([...slots, { name: "step", wire_type: "NUMBER" }]);
  iterOut.inputs = byName(["stop", ...ports]);
  iterOut.outputs = byName([...named("final_", carried), "final_stop"]);
  return new Set(slots.filter(({ persist }) => persist).map(({ name }) => name));
}

/** Checks that both of a wire's handles exist, and that their types fit. */
export function checkWire(
  { id: edgeId, source, target, sourceHandle, targetHandle }: Link,
  problems: Problems,
): void {
  const portOf = (node: CompiledNode, side: "input" | "output", handle: string): Port | undefined => {
    const ports = node[`${side}s`];
    if (!ports || ports.has(handle)) return ports?.get(handle);
    const hint = problems.suggest(handle, ports.keys());
    problems.add(
      `Edge "${edgeId}" uses the ${side} "${handle}", which node "${node.id}" does not have.${hint}`,
      { edgeId, nodeId: node.id },
    );
    return undefined;
  };
  const from = portOf(source, "output", sourceHandle)?.wire_type;
  const to = portOf(target, "input", targetHandle)?.wire_type;
  if (from && to && !fits(from, to)) {
    const ends = `${from} from "${source.id}" to "${targetHandle}" of "${target.id}", which takes ${to}`;
    problems.add(`Edge "${edgeId}" carries ${ends}. Convert the value, or change a port's wire_type.`, {
      edgeId,
    });
  }
}
