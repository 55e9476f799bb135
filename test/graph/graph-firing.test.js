import { exportLog, Flow } from "tabloom";
import { describe, expect, test } from "vitest";
import {
  composite,
  constant,
  flowWith,
  graph,
  input,
  linesOf,
  loop,
  outcome,
  output,
  valuesOf,
  walk,
} from "../support/graphs.js";
import { never } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

test("the caption pipeline runs exactly as AgentCanvas prints it", async () => {
  const pipeline = {
    name: "Caption Pipeline",
    nodes: [
      { id: "cap", type: "vlmCall", label: "VLM Call", config: {} },
      { id: "sum", type: "llmCall", label: "Summarize", config: {} },
      { id: "out", type: "graphOut", label: "Output", config: {} },
    ],
    edges: [
      { id: "e1", source: "cap", target: "sum", sourceHandle: "text", targetHandle: "text" },
      { id: "e2", source: "sum", target: "out", sourceHandle: "text", targetHandle: "text" },
    ],
    step_budget: 1,
  };
  const flow = new Flow({ model: ({ messages }) => `<${messages.at(-1).content}>` });
  expect(await flow.run(pipeline)).toEqual({ output: "<Summarize\n\ntext:\n<VLM Call>>" });
});

test("a step fires all that is ready once, and the last step is the finished run", async () => {
  const flow = flowWith();
  let run = flow.start(
    graph(
      { i: input("n"), a: "inc", b: "inc", j: "all", o: output("o") },
      "i > a; i > b; a > j.a; b > j.b; j > o",
    ),
    { inputs: { n: 1 } },
  );
  const fired = [];
  while (!run.finished) {
    run = await flow.step(run);
    fired.push(run.log.map(({ nodeId }) => nodeId).join(""));
  }
  expect(fired).toEqual(["i", "iab", "iabj", "iabjo"]);
  expect([run.steps, run.at(5).result(), run.at(4).status]).toEqual([5, { o: { a: 2, b: 2 } }, "RUNNING"]);
  const lines = (await exportLog(run).text())
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines[3]).toMatchObject({ nodeId: "j", status: "fired", outputs: { value: { a: 2, b: 2 } } });
});

describe("joins", () => {
  test("branches of two and three nodes meet in one firing, with both values", async () => {
    const nodes = { s: constant(0), a1: "inc", a2: "inc", b1: "inc", b2: "slow", b3: "inc", j: "all" };
    const { run } = await walk(graph(nodes, "s > a1; a1 > a2; a2 > j.a; s > b1; b1 > b2; b2 > b3; b3 > j.b"));
    expect(valuesOf(run, "j")).toEqual([{ a: 2, b: 2 }]);
  });

  test.each([
    [
      "an output that is left out",
      "r.a > a; r.b > b; a > j.a; b > b2; b2 > j.b",
      'Nothing arrived on "value" from "r".',
    ],
    [
      "a route that is not taken",
      "r -next.1-> a; r -next.2-> b; r.a > a; a -> j; a > j.a; b -> b2; b2 -> j",
      'No token came from "r".',
    ],
  ])("behind %s, the join fires once and the branch shows as skipped", async (_, edges, reason) => {
    const { run } = await walk(graph({ r: "router", a: "slow", b: "pass", b2: "pass", j: "all" }, edges), {
      types: { router: () => ({ a: 1 }) },
    });
    expect(valuesOf(run, "j")).toEqual([{ a: 1 }]);
    expect(run.log.filter(({ status }) => status === "skipped")).toMatchObject([
      { nodeId: "b", reason },
      { nodeId: "b2" },
    ]);
  });

  test("a node without a required input is skipped, and says which", async () => {
    const types = { needy: { inputs: ["a", { name: "b", required: true }], run: () => ({}) } };
    const { run } = await walk(graph({ c: constant(1), n: "needy", alone: "needy" }, "c > n.a"), { types });
    expect(["n", "alone"].map((id) => linesOf(run, id, "skipped")[0].reason)).toEqual(
      Array(2).fill('It needs "b", which did not arrive.'),
    );
  });

  test("several wires into one port are taken in edge order, whichever finishes first", async () => {
    const types = { list: { inputs: [{ name: "value", wire_type: "LIST[ANY]" }], run: (inputs) => inputs } };
    const nodes = {
      a: constant("a"),
      late: "slow",
      b: constant(["b", "c"]),
      list: "list",
      first: "pass",
      last: "pass",
    };
    const { run } = await walk(
      graph(nodes, "a > late; late > list; b > list; late > first; b > first; b > last; late > last"),
      { types },
    );
    expect(["list", "first", "last"].map((id) => valuesOf(run, id))).toEqual([
      [["a", "b", "c"]],
      [["b", "c"]],
      ["a"],
    ]);
  });
});

describe("concurrency", () => {
  test("a chain does not wait for a slow node beside it", async () => {
    const chainEnd = Promise.withResolvers();
    const types = { waits: () => chainEnd.promise, ends: () => chainEnd.resolve({ value: "waited" }) };
    const nodes = { w: "waits", a: constant(0), b: "inc", c: "inc", d: "ends", o: output("o") };
    expect(await outcome(graph(nodes, "a > b; b > c; c > d; w > o"), { types })).toEqual({ o: "waited" });
  });

  test("maxConcurrency bounds the nodes in flight", async () => {
    let [active, peak] = [0, 0];
    const busy = async () => {
      peak = Math.max(peak, ++active);
      await afterTicks(10);
      active--;
    };
    await walk(graph(Object.fromEntries([..."abcdef"].map((id) => [id, "busy"]))), {
      types: { busy },
      maxConcurrency: 2,
    });
    expect(peak).toBe(2);
  });

  test("no node can change a value that another holds", async () => {
    const kept = [1];
    const types = { gives: () => ({ value: kept }), changes: ({ value }) => value.push(2) };
    const { run } = await walk(graph({ g: "gives", c: "changes" }, "g > c"), { types });
    kept.push(3);
    expect([valuesOf(run, "g"), run.failure.message]).toEqual([
      [[1]],
      expect.stringContaining("inputs are frozen"),
    ]);
  });
});

describe("failure", () => {
  test("a node that throws fails the run and cancels its siblings, and a retry runs only the rest", async () => {
    let [broken, signal, firsts] = [true, undefined, 0];
    const types = {
      first: () => ({ value: ++firsts, error: "an ordinary output" }),
      flaky: (inputs) => (broken ? afterTicks(10).then(() => Promise.reject(new Error("bang"))) : inputs),
      sibling: (inputs, context) => {
        signal = context.signal;
        return broken ? never() : inputs;
      },
    };
    const { run, flow } = await walk(
      graph(
        { f: "first", x: "flaky", s: "sibling", o: output("o"), p: output("p") },
        "f > x; f.error > s; x > o; s > p",
      ),
      { types },
    );
    expect([run.failure, signal.aborted]).toEqual([
      { code: "NODE_FAILED", message: 'Node "x" failed: bang' },
      true,
    ]);
    broken = false;
    expect((await flow.retry(run)).result()).toEqual({ o: 1, p: "an ordinary output" });
  });

  test.each([
    [() => 5, "must return an object"],
    [() => ({ value: Number.NaN }), "not a JSON value"],
    [(_, context) => context.container("memory"), "no grant"],
  ])("a node's mistake is named: %s", async (bad, message) => {
    expect(await outcome(graph({ n: "bad" }), { types: { bad } })).toEqual({
      code: "NODE_FAILED",
      message: expect.stringContaining(message),
    });
  });
});

describe("routing edges", () => {
  test("the first by priority, then by number, then by loc is taken, and others do not route", async () => {
    const taken = async (...edges) => {
      const given = graph({
        s: { type: "pass", loc: "flow:s" },
        ...Object.fromEntries(edges.map((_, i) => [`t${i}`, "pass"])),
      });
      given.edges = edges.map((edge, i) => ({ id: `e${i}`, source: "s", target: `t${i}`, ...edge }));
      return linesOf((await walk(given)).run, "s")[0].route;
    };
    expect(await taken({ name: "next.1", priority: 2 }, { name: "next.9", priority: 1 })).toBe("e1");
    expect(
      await taken({ name: "next" }, { name: "next.10" }, { name: "next.2.low" }, { name: "next.x" }),
    ).toBe("e2");
    expect(await taken({ loc: "flow:s:next:b" }, { loc: "flow:s:next:a" })).toBe("e1");
    expect(await taken({ name: "documents" }, { name: "nextdoor" })).toBeUndefined();
  });

  test("a cycle goes round with its wires, joins once a lap, and is bounded by maxHops", async () => {
    const nodes = { a: "inc", short: "pass", long1: "slow", long2: "pass", j: "both", watcher: "slow" };
    const edges = "a > short; a > long1; long1 > long2; short > j.s; long2 > j.l; j > a; j -> a; a > watcher";
    const types = { both: ({ s, l }) => ({ value: s === l ? s : "out of step" }) };
    const { run, flow } = await walk(graph(nodes, edges, { entry: "a", limits: { maxHops: 3 } }), { types });
    expect([run.failure.code, valuesOf(run, "j")]).toEqual(["MAX_HOPS_EXCEEDED", [1, 2, 3]]);
    const further = await flow.retry(run, { limits: { maxHops: 5 } });
    expect(valuesOf(further, "j")).toEqual([1, 2, 3, 4, 5]);
    expect(valuesOf(further, "watcher").slice(0, 3)).toEqual([1, 2, 3]);
  });

  test("with an entry, other model nodes wait for a token, and the result is the last one's text", async () => {
    const model = ({ agentId }) => `from ${agentId}`;
    const { run } = await walk(
      graph({ idle: "llmCall", second: "llmCall", first: "llmCall" }, "first -> second", { entry: "first" }),
      { model },
    );
    expect([run.result(), run.log.map(({ nodeId }) => nodeId)]).toEqual(["from second", ["first", "second"]]);
  });

  test("a token enters and leaves a loop at its pivots, and a composite as a whole", async () => {
    const order = [];
    const types = { mark: (_, { nodeId }) => void order.push(nodeId) };
    const nodes = {
      start: "mark",
      ...loop("l", { budget: 2 }),
      body: "mark",
      box: composite({ one: "mark", two: "mark" }, "one -> two"),
      end: "mark",
    };
    await walk(graph(nodes, "start -> lIn; lIn -> body; body -> lOut; lOut -> box; box -> end"), { types });
    expect(order).toEqual(["start", "body", "body", "box__one", "box__two", "end"]);
  });
});

describe("composites", () => {
  const twice = composite({ i: input("x"), a: "inc", b: "inc", o: output("y") }, "i > a; a > b; b > o");

  test("are flattened to any depth, with wires from one to another", async () => {
    const nested = composite(
      { i: input("x"), p: twice, q: twice, o: output("y") },
      "i > p.x; p.y > q.x; q.y > o",
    );
    const { run } = await walk(
      graph({ c: constant(0), m: nested, n: twice, o: output("o") }, "c > m.x; m.y > n.x; n.y > o"),
    );
    expect([run.result(), valuesOf(run, "m__q__a")]).toEqual([{ o: 6 }, [3]]);
  });

  test("run afresh in each iteration of a loop around them", async () => {
    const nodes = { c: constant(0), ...loop("l", { budget: 3 }), t: twice, o: output("o") };
    expect(
      await outcome(graph(nodes, "c > lIn.iterout_x; lIn.iterout_x > t.x; t.y > lOut.x; lOut.final_x > o")),
    ).toEqual({ o: 6 });
  });

  test("give their own step_budget to a loop inside", async () => {
    const counter = composite(
      { i: input("x"), ...loop("l"), a: "inc", o: output("y") },
      "i > lIn.iterout_x; lIn.iterout_x > a; a > lOut.x; a > o",
      { step_budget: 4 },
    );
    expect(
      await outcome(
        graph({ c: constant(0), k: counter, o: output("o") }, "c > k.x; k.y > o", { step_budget: 9 }),
      ),
    ).toEqual({ o: 4 });
  });
});

test("ids such as __proto__, or ones with dots, are just ids", async () => {
  const wire = (source, target) => ({
    id: source,
    source,
    target,
    sourceHandle: "value",
    targetHandle: "__proto__",
  });
  const given = {
    nodes: [
      { id: "__proto__", type: "graphIn", config: { portName: "constructor" } },
      { id: "a.b", type: "all" },
      { id: "toString", type: "graphOut", config: { portName: "__proto__" } },
      { id: "unfed", type: "graphIn", config: { portName: "toString" } },
    ],
    edges: [wire("__proto__", "a.b"), wire("a.b", "toString")],
  };
  expect(JSON.stringify(await outcome(given, { inputs: { constructor: 1 } }))).toBe(
    '{"__proto__":{"__proto__":1}}',
  );
});
