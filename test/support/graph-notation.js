/**
 * A graph in short. A node is a type, `[type, config]`, or an object of its fields. An edge is a wire,
 * `a.out > b.in`, or a route, `a -> b` or `a -next.2-> b`. A handle that is left out is `value`.
 */
export function graph(nodes, edges = "", more = {}) {
  const nodeOf = ([id, node]) => {
    const [type, config] = [node].flat();
    return typeof type === "string" ? { id, type, config } : { id, ...node };
  };
  const edgeOf = (text, index) => {
    const [source, arrow, target] = text.split(" ");
    const id = `e${index + 1}`;
    if (arrow !== ">") return { id, source, target, name: arrow.slice(1, -2) || "next" };
    const [[from, sourceHandle = "value"], [to, targetHandle = "value"]] = [
      source.split("."),
      target.split("."),
    ];
    return { id, source: from, target: to, sourceHandle, targetHandle };
  };
  const list = edges
    .split(/[;\n]/)
    .map((text) => text.trim())
    .filter(Boolean);
  return { nodes: Object.entries(nodes).map(nodeOf), edges: list.map(edgeOf), ...more };
}

export const constant = (value) => ["constant", { value }];
export const input = (portName) => ["graphIn", { portName }];
export const output = (portName) => ["graphOut", { portName }];
export const composite = (...parts) => ({ type: "composite", subgraph: graph(...parts) });

/** The pivots `<name>In` and `<name>Out`. A slot is a name, or an object of its fields. */
export function loop(name, { init = ["x"], carry = ["x"], budget } = {}) {
  const slots = (list) => list.map((slot) => (typeof slot === "string" ? { name: slot } : slot));
  return {
    [`${name}In`]: ["iterIn", { pairedWith: `${name}Out`, initPorts: slots(init), step_budget: budget }],
    [`${name}Out`]: ["iterOut", { pairedWith: `${name}In`, ports: slots(carry) }],
  };
}
