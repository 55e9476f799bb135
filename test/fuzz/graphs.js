import { deflateSync, strToU8 } from "fflate";
import { Flow, importGraph, isWellFormed, NODE_TYPES, outlineGraph, validateGraph } from "../../src/index";
import { graphIn } from "../../src/ui/sharing/link";
import { ruleOf } from "./conditions.js";
import { ensure, ensureClear, nested, refused, times } from "./verdict.js";

const EXAMPLES = Object.values(
  import.meta.glob("../../src/ui/examples/*.json", { eager: true, query: "?raw", import: "default" }),
).map((text) => JSON.stringify(JSON.parse(text)));
const flow = new Flow({ model: () => "" });

const wire = (source, target, sourceHandle = "value", targetHandle = "value") => ({
  source,
  target,
  sourceHandle,
  targetHandle,
});
const route = (source, target, name = "next") => ({ source, target, name });
const code = (id) => ({ id, type: "code", config: { code: "return {}" } });
const port = (id, type) => ({ id, type, config: { portName: "value" } });
const pivots = (id) => [
  { id: `${id}In`, type: "iterIn", config: { pairedWith: `${id}Out`, initPorts: [{ name: "x" }] } },
  { id: `${id}Out`, type: "iterOut", config: { pairedWith: `${id}In`, ports: [{ name: "x" }] } },
];

function graphOf(dice, depth = 2) {
  const nodeOf = (id) =>
    dice.pick([
      () => code(id),
      () => code(id),
      () => pivots(id),
      () => port(id, dice.pick(["graphIn", "graphOut"])),
      () => ({ id, content: "Say {{a}}.", data: { tools: ["hadron_log"] } }),
      () => (dice.oneIn(4) ? { id, type: dice.pick(NODE_TYPES).type, config: dice.json() } : code(id)),
      () =>
        depth > 0
          ? { id, type: dice.pick(["composite", "map"]), subgraph: graphOf(dice, depth - 1) }
          : code(id),
    ])();
  const nodes = [code("first"), ...dice.list(6, (index) => nodeOf(`n${index}`)).flat()];
  const handles = { iterIn: ["step", "init_x"], iterOut: ["final_x", "x"] };
  const edgeTo = (target) => {
    const source = dice.pick(nodes);
    if (dice.oneIn(2))
      return wire(source.id, target.id, handles[source.type]?.[0], handles[target.type]?.[1]);
    return {
      ...route(source.id, target.id, dice.pick(["next", "next.1", "see"])),
      ...(dice.oneIn(6) && { condition: ruleOf(dice, 2) }),
    };
  };
  return {
    nodes,
    edges: [...nodes.slice(1).map(edgeTo), ...dice.list(2, () => edgeTo(dice.pick(nodes)))],
    ...(dice.oneIn(2) && { entry: dice.pick(nodes).id }),
    ...(dice.oneIn(3) && {
      containers: [{ id: "c", states: { s: { type: "counter" } } }],
      access_grants: dice.list(3, () => ({ node_id: dice.pick(nodes).id, container_id: "c" })),
    }),
  };
}

const linkOf = (text) =>
  `#/link/1/${deflateSync(strToU8(text), { level: 1 }).toBase64({ alphabet: "base64url", omitPadding: true })}`;

function read({ text, link }, once = false) {
  let graph;
  try {
    graph = link ? graphIn(link) : importGraph(text);
  } catch (error) {
    return refused(error, link && !error.code ? undefined : "GRAPH_INVALID");
  }
  const problems = validateGraph(graph);
  for (const { message } of problems) ensureClear(message);
  if (once) return "read";
  const { status, failure } = flow.start(graph);
  if (failure) ensureClear(failure.message);
  ensure(problems.length === 0 || status === "FAILED", "A graph with problems has started.");
  ensure(
    problems.length > 0 || !failure || /model|tool/.test(failure.message),
    `A valid graph fails: ${failure?.message}`,
  );
  if (isWellFormed(graph) && problems.length > 0) outlineGraph(graph);
  return problems.length > 0 ? "refused" : "read";
}

/** A shape of about one node for each 64 characters. */
const sized = (make) => (n) => ({ text: JSON.stringify(make(n / 64)) });
const composite = (id, nodes, more) => ({ id, type: "composite", subgraph: { nodes, ...more } });
const chain = (n, join = wire) => times(n - 1, (i) => join(`n${i}`, `n${i + 1}`));
const codes = (n) => times(n, (i) => code(`n${i}`));
const prompts = (n) => times(n, (i) => ({ id: `n${i}`, content: "Hi." }));
const containers = (n) => times(n, (i) => ({ id: `c${i}`, states: {} }));
const loops = (n) => times(n, (i) => pivots(`l${i}`)).flat();

export const graphs = {
  make(dice) {
    const graph = dice.oneIn(3) ? JSON.parse(dice.pick(EXAMPLES)) : graphOf(dice);
    let text = JSON.stringify(dice.oneIn(2) ? dice.mutateJson(graph) : graph);
    if (dice.oneIn(8)) text = dice.mutateText(text, [...'{}[]",:', "1e999", "null"]);
    if (!dice.oneIn(12)) return { text };
    return { link: dice.oneIn(3) ? linkOf(text) : dice.mutateText(linkOf(text), [..."Aa_-"]) || "#" };
  },
  read,
  /** `read` checks a graph up to three times over. */
  measured: ({ text, link }) => read({ text, link }, true),
  shapes: {
    "a chain": sized((n) => ({ nodes: codes(n), edges: chain(n) })),
    "a cycle": sized((n) => ({
      entry: "n0",
      nodes: codes(n),
      edges: [...chain(n, route), ...times(n, (i) => route(`n${i}`, "n0"))],
    })),
    "unknown names": sized((n) => ({ nodes: codes(n), edges: times(n, (i) => wire(`m${i}`, "n0")) })),
    "nodes that are not": (n) => ({ text: `{"nodes":[${times(n, () => 0)}]}` }),
    "workers that are not": (n) => ({ text: `{"nodes":[],"workers":[${times(n / 4, () => 0)}]}` }),
    workers: sized((n) => ({ nodes: prompts(n), workers: times(n, (i) => `n${i}`) })),
    references: sized((n) => ({ nodes: prompts(2), edges: times(n * 2, () => route("n0", "n1", "see")) })),
    "containers around composites": sized((n) => ({
      containers: containers(n),
      nodes: times(n, (i) => composite(`k${i}`, [])),
    })),
    "grants to a composite": sized((n) => ({
      containers: containers(n),
      nodes: [composite("k", codes(n))],
      access_grants: times(n, (i) => ({ node_id: "k", container_id: `c${i}` })),
    })),
    "ports of one name": sized((n) => ({
      nodes: [
        composite(
          "a",
          times(n, (i) => port(`o${i}`, "graphOut")),
        ),
        composite(
          "b",
          times(n, (i) => port(`i${i}`, "graphIn")),
        ),
      ],
      edges: [wire("a", "b")],
    })),
    "a composite with a long id": sized((n) => ({ nodes: [composite("k".repeat(n * 16), codes(n))] })),
    "nested composites": (n) => ({
      text: nested('{"nodes":[{"id":"k","type":"map","subgraph":', '{"nodes":[]}', "}]}", n / 64),
    }),
    "a deep field": (n) => ({ text: `{"nodes":[],"x":${nested("[", "", "]", n / 2)}}` }),
    "open brackets": (n) => ({ text: "[".repeat(n) }),
    "nested loops": sized((n) => ({
      nodes: [code("n0"), ...loops(n / 2)],
      edges: [
        wire("n0", "l0In", "value", "init_x"),
        ...times(n / 2 - 1, (i) => [
          wire(`l${i}In`, `l${i + 1}In`, "step", "init_x"),
          wire(`l${i + 1}Out`, `l${i}Out`, "final_x", "x"),
        ]).flat(),
      ],
    })),
    "loops that share a chain": sized((n) => ({
      nodes: [code("first"), ...loops(n / 4), ...codes(n / 2)],
      edges: [
        ...chain(n / 2),
        ...times(n / 4, (i) => [
          wire("first", `l${i}In`, "value", "init_x"),
          wire(`l${i}In`, "n0", "step"),
          wire(`n${n / 2 - 1}`, `l${i}Out`, "value", "x"),
        ]).flat(),
      ],
    })),
    "loops that one chain feeds": sized((n) => ({
      nodes: [...codes(n / 2), code("first"), ...loops(n / 4)],
      edges: [
        ...chain(n / 2),
        ...times(n / 4, (i) => [
          wire("first", `l${i}In`, "value", "init_x"),
          wire(`n${n / 2 - 1}`, `l${i}Out`, "value", "x"),
        ]).flat(),
      ],
    })),
    "a link that unpacks far": (n) => ({ link: linkOf(`{"nodes":[]${" ".repeat(n * 8)}}`) }),
  },
};
