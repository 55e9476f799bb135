import { Validator } from "@cfworker/json-schema";
import { toJsonSchema } from "@valibot/to-json-schema";
import { Flow, importGraph, validateGraph } from "tabloom";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import {
  ContainerSchema,
  EdgeSchema,
  GrantSchema,
  HeadSchema,
  nodeSchema,
} from "../../src/graph/format/graph-schema";
import { composite, constant, graph, loop, output, typesOf } from "../support/graphs.js";
import { freshStore } from "../support/runs.js";

const published = await (await fetch("/graph.schema.json")).text();
const nodeTypes = typesOf({
  pass: (inputs) => inputs,
  picture: { outputs: [{ name: "value", wire_type: "IMAGE" }], run: () => ({}) },
});
const problemsOf = (given) => validateGraph(given, { nodeTypes });

describe("a graph file", () => {
  const clean = graph({ c: constant("é"), o: output("o") }, "c > o");

  test("loads the same with a BOM, CRLF, nulls or unknown fields, which are kept", async () => {
    const odd = {
      ...clean,
      hooks: [{ run: "rm -rf /" }],
      entry: null,
      nodes: clean.nodes.map((node) => ({ ...node, colour: "red", subgraph: null })),
    };
    const loaded = importGraph(`\ufeff${JSON.stringify(odd, null, 2).replaceAll("\n", "\r\n")}`);
    const store = await freshStore();
    const flow = new Flow({ store });
    const run = await flow.drive(flow.start(loaded));
    expect([run.result(), (await store.load(run.id)).graph]).toEqual([{ o: "é" }, odd]);
  });

  test.each([
    ['{\r\n  "nodes": [\r\n    {},\r\n  ]\r\n}', "line 4, column 3"],
    ['{"nodes": [] // why\n}', "line 1, column 14"],
    ["", "line 1, column 1"],
    ["{\0}\0", "Save it as UTF-8"],
    ["[1, 2]", '"nodes" is missing'],
    ['{"nodes": [], "format_version": 2}', "Open it in a newer one"],
  ])("%j is refused with the place or the cause", (text, message) => {
    expect(() => importGraph(text)).toThrow(message);
  });

  test("has a published JSON Schema that is current", async () => {
    const lists = { edges: EdgeSchema, containers: ContainerSchema, access_grants: GrantSchema };
    const Graph = v.looseObject({
      ...HeadSchema.entries,
      nodes: v.array(nodeSchema(v.lazy(() => Graph))),
      ...Object.fromEntries(Object.entries(lists).map(([name, item]) => [name, v.nullish(v.array(item))])),
    });
    const { $schema, $defs } = toJsonSchema(Graph, {
      target: "draft-2020-12",
      definitions: { graph: Graph },
    });
    const schema = { $schema, title: "Tabloom graph", $ref: "#/$defs/graph", $defs };
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
      "../../public/graph.schema.json",
    );
    const fits = (given) =>
      new Validator(JSON.parse(published), "2020-12").validate(JSON.parse(JSON.stringify(given))).valid;
    expect([clean, { nodes: [{ id: "a", type: "b", subgraph: { nodes: [{}] } }] }].map(fits)).toEqual([
      true,
      false,
    ]);
  });
});

describe("validateGraph", () => {
  test("reports every problem at once, each with its place and likely fix", () => {
    const given = graph(
      {
        review: "pass",
        typo: "llmcall",
        p: "picture",
        t: ["textParse", { choices: "a" }],
        hot: ["llmCall", { temperature: "high" }],
      },
      "review > reveiw; p > t.text; t.valeu > review",
    );
    given.nodes.push({ id: "review", type: "pass" }, { type: "pass" });
    expect(problemsOf(given)).toEqual([
      {
        code: "NODE_LOAD_FAILED",
        nodeId: "typo",
        message: 'Node "typo" has the unknown type "llmcall". Did you mean "llmCall"?',
      },
      {
        code: "NODE_LOAD_FAILED",
        nodeId: "hot",
        message: expect.stringMatching(/"hot": "temperature" is wrong.*number/),
      },
      {
        code: "GRAPH_INVALID",
        nodeId: "review",
        message: expect.stringContaining('Two nodes have the id "review"'),
      },
      { code: "GRAPH_INVALID", message: 'Node 7: "id" is missing.' },
      {
        code: "GRAPH_INVALID",
        edgeId: "e1",
        message: 'Edge "e1" points to unknown node "reveiw". Did you mean "review"?',
      },
      { code: "GRAPH_INVALID", edgeId: "e2", message: expect.stringMatching(/carries IMAGE .* takes TEXT/) },
      {
        code: "GRAPH_INVALID",
        edgeId: "e3",
        nodeId: "t",
        message: expect.stringContaining('Did you mean "value"?'),
      },
    ]);
  });

  const nest = (depth) =>
    Array.from({ length: depth }).reduce(
      (inner) => graph({ box: { type: "composite", subgraph: inner } }),
      graph({}),
    );
  const seeded = { c: constant(0), ...loop("a"), ...loop("b"), n: "pass" };

  test.each([
    [
      "an unpaired pivot",
      graph({ c: constant(0), aIn: loop("a").aIn }, "c > aIn.init_x"),
      'The iterIn "aIn" is unpaired',
    ],
    ["an iterIn with no edge", graph({ c: constant(0), ...loop("a") }), "never starts by itself"],
    [
      "interleaved loops",
      graph(seeded, "c > aIn.init_x; aIn.step > bIn.init_x; bIn.step > aOut.x; aOut.final_x > bOut.x"),
      "partly overlap",
    ],
    [
      "a node in two loops",
      graph(seeded, "c > aIn.init_x; c > bIn.init_x; aIn.step > n.a; bIn.step > n.b"),
      'partly overlap, at "n"',
    ],
    [
      "a loop fed by its own end",
      graph(seeded, "c > aIn.init_x; c > bIn.init_x; aIn.step > n; aOut.final_x > n; n > aOut.x"),
      "Wires form a cycle",
    ],
    [
      "a route into a loop's body",
      graph(seeded, "c > aIn.init_x; c > bIn.init_x; aIn.step > n; c -> n"),
      "crosses a loop's boundary",
    ],
    [
      "a cycle of wires",
      graph({ c: constant(0), a: "pass", b: "pass" }, "c > a; a > b; b > a; c -> a"),
      'cycle through "a", "b"',
    ],
    ["a cycle with no way in", graph({ a: "pass", b: "pass" }, "a -> b; b -> a"), "No node can start"],
    ["an unknown entry", graph({ start: "pass" }, "", { entry: "strat" }), 'Did you mean "start"?'],
    [
      "a composite's missing port",
      graph({ c: constant(0), k: composite({}) }, "c > k.x"),
      "no graphIn with that portName",
    ],
    [
      "a clash after flattening",
      graph({ k__a: "pass", k: composite({ a: "pass" }) }),
      'Two nodes have the id "k__a"',
    ],
    [
      "a fault inside a map",
      graph({ m: { type: "map", subgraph: graph({ a: "nope" }) } }),
      'In "m": Node "a" has the unknown type',
    ],
    [
      "half a wire",
      { nodes: [{ id: "a", type: "pass" }], edges: [{ source: "a", target: "a", sourceHandle: "x" }] },
      "needs a targetHandle",
    ],
    [
      "a grant for no container",
      graph({ a: "pass" }, "", { access_grants: [{ node_id: "a", container_id: "m" }] }),
      'unknown container "m"',
    ],
    ["nesting past the limit", nest(1000), "nested more than 32 deep"],
    ["no graph at all", { nodes: 5 }, '"nodes" is wrong'],
  ])("refuses %s by name, before anything runs", (_, given, message) => {
    expect(
      problemsOf(given)
        .map((problem) => problem.message)
        .join("\n"),
    ).toContain(message);
    const run = new Flow({ nodeTypes }).start(given);
    expect([run.status, run.log]).toEqual(["FAILED", []]);
  });

  test("accepts nesting up to the limit, and a chain longer than the stack is deep", () => {
    const ids = Array.from({ length: 20_000 }, (_, index) => `n${index}`);
    const chain = graph(
      Object.fromEntries(ids.map((id) => [id, "pass"])),
      ids
        .slice(1)
        .map((id, index) => `n${index} > ${id}`)
        .join(";"),
    );
    expect([problemsOf(nest(32)), problemsOf(chain)]).toEqual([[], []]);
  });

  test("a run that lacked a node type goes on in a Flow that has it", async () => {
    const failed = new Flow().start(graph({ n: "pass" }));
    expect((await new Flow().retry(failed)).failure.code).toBe("NODE_LOAD_FAILED");
    expect((await new Flow({ nodeTypes }).retry(failed)).status).toBe("COMPLETED");
  });
});

test.each([
  [
    "loops that follow one another",
    () => {
      const [nodes, edges] = [{ c: ["constant", {}], out: "graphOut" }, []];
      for (let n = 0; n < 10000; n++) {
        Object.assign(nodes, loop(`l${n}`), { [`side${n}`]: "textViewer" });
        edges.push(`${n ? `l${n - 1}Out.final_x` : "c"} > l${n}In.init_x; l${n}In.step > side${n}`);
        edges.push(`l${n}In.step > l${n}Out.x; l${n}In.step > out`);
      }
      return graph(nodes, edges.join(";"));
    },
  ],
  [
    "a composite's ports",
    () => {
      const names = Array.from({ length: 30000 }, (_, n) => `p${n}`);
      const subgraph = graph(
        Object.fromEntries(names.map((portName) => [portName, ["graphIn", { portName }]])),
      );
      return graph(
        { c: ["constant", {}], k: { type: "composite", subgraph } },
        names.map((name) => `c > k.${name}`).join(";"),
      );
    },
  ],
])("checking a graph does not take quadratic time in %s", (_, make) => {
  const given = make();
  const start = performance.now();
  expect(validateGraph(given)).toEqual([]);
  expect(performance.now() - start).toBeLessThan(5000);
});

test("a graph that is changed in place runs as it is now, and an earlier run keeps what it was", async () => {
  const flow = new Flow();
  const given = graph({ one: constant(1), out: output("n") }, "one > out");
  const first = await flow.drive(flow.start(given));
  given.nodes[0].config.value = 2;
  expect([await flow.run(given), first.graph.nodes[0].config.value]).toEqual([{ n: 2 }, 1]);
});
