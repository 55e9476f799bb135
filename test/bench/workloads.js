// Each workload runs in the page. It prepares, then gives the function to time, which checks its own result.
// Models are scripted and instant, so the time is all Tabloom's.
import { exportRun, Flow, importRun, openStore, quickJs } from "/dist/lib/tabloom.js";
import { js } from "../support/scripted.js";

const check = (actual, expected) => {
  if (actual !== expected) throw new Error(`Expected ${expected}, got ${actual}.`);
};

/** Gives the root, and each other agent, its cells in turn. */
const cells =
  (root, other) =>
  ({ agentId, messages }) =>
    js((agentId === "root" ? root : other)[messages.length / 2 - 1]);

const flowOf = async (model, options) =>
  new Flow({
    model,
    store: await openStore(),
    maxIters: 1e5,
    limits: { tokens: 1e12, agents: 1e5 },
    ...options,
  });

function logOf(megabytes) {
  const block = Array.from(
    { length: 1000 },
    (_, i) => `${`request ${i} level=${i ? "INFO" : "ERROR"}`.padEnd(99, ".")}\n`,
  );
  return new Blob(Array(megabytes * 10).fill(block.join(""))).text();
}

const COUNT = "done(INPUTS.log.split('level=ERROR').length - 1)";
const counting = (turns) => cells(["var n = 0", ...Array(turns - 2).fill("n++"), "done(n)"]);

const subAgents = (count) => async () => {
  const launch = `done((await launch_subagents(Array.from({ length: ${count} }, (_, n) => ({ query: 'q', inputs: { n } })))).length)`;
  const flow = await flowOf(cells([launch], ["const square = INPUTS.n ** 2", "done(square)"]));
  return async () => check(await flow.run("q"), count);
};

const search = (megabytes) => async () => {
  const [flow, log] = await Promise.all([flowOf(cells([COUNT])), logOf(megabytes)]);
  return async () => check(await flow.run("q", { inputs: { log } }), megabytes * 10);
};

const turns = (count) => async () => {
  const flow = await flowOf(counting(count));
  return async () => check(await flow.run("q"), count - 2);
};

const heavyChildren = (workers) => async () => {
  const child = "let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 7; done(sum)";
  const flow = await flowOf(
    cells(["done((await launch_subagents(Array(8).fill({ query: 'q' }))).length)"], [child]),
    { runtime: quickJs({ workers }) },
  );
  return async () => check(await flow.run("q"), 8);
};

async function largeRun() {
  const flow = await flowOf(cells(["var lines = INPUTS.log.split('\\n').length", "done(lines)"]));
  return { flow, run: await flow.drive(flow.start("q", { inputs: { log: await logOf(40) } })) };
}

const nodeTypes = [
  { type: "inc", repeatable: true, run: ({ value = 0 }) => ({ value: value + 1 }) },
  { type: "count", repeatable: true, run: (inputs) => ({ value: Object.keys(inputs).length }) },
];
const wire = (source, target, targetHandle = "value", sourceHandle = "value") => ({
  source,
  target,
  sourceHandle,
  targetHandle,
});
const node = (id, type = "inc", config = {}) => ({ id: String(id), type, config });
const range = (length) => Array.from({ length }, (_, index) => String(index));

const GRAPHS = {
  chain: (n) => ({
    nodes: [...range(n).map((id) => node(id)), node(n, "graphOut")],
    edges: range(n).map((id) => wire(id, String(+id + 1))),
  }),
  loop: (n) => ({
    step_budget: n,
    nodes: [
      node("seed", "constant", { value: 0 }),
      node("in", "iterIn", { pairedWith: "out" }),
      node("body"),
      node("out", "iterOut", { pairedWith: "in", ports: [{ name: "x" }] }),
      node("end", "graphOut"),
    ],
    edges: [
      wire("seed", "in", "iterout_x"),
      wire("in", "body", "value", "iterout_x"),
      wire("body", "out", "x"),
      wire("out", "end", "value", "final_x"),
    ],
  }),
  fan: (n) => ({
    nodes: [node("start"), ...range(n).map((id) => node(id)), node("join", "count"), node("end", "graphOut")],
    edges: [...range(n).flatMap((id) => [wire("start", id), wire(id, "join", id)]), wire("join", "end")],
  }),
};

/** Loading and checking the graph is timed too. */
const graph =
  (shape, size, stored = true) =>
  async () => {
    const [flow, given] = [
      new Flow({ nodeTypes, store: stored ? await openStore() : undefined }),
      GRAPHS[shape](size),
    ];
    return async () => check((await flow.run(given)).output, size);
  };

export const workloads = {
  "Graph: a chain of 1,000 nodes": graph("chain", 1000),
  "Graph: a chain of 10,000": graph("chain", 10_000),
  "Graph: a fan-out and join of 1,000": graph("fan", 1000),
  "Graph: a fan-out and join of 10,000": graph("fan", 10_000),
  "Graph: a loop of 10,000 iterations": graph("loop", 10_000),
  "Graph: a loop of 100,000": graph("loop", 100_000),
  "Graph: a loop of 100,000, with no store": graph("loop", 100_000, false),
  async "Graph: stop that loop after 200 ms"() {
    const flow = new Flow({ nodeTypes, store: await openStore() });
    return async () =>
      check(
        (await flow.drive(flow.start(GRAPHS.loop(100_000)), { signal: AbortSignal.timeout(200) })).status,
        "CANCELLED",
      );
  },
  async "Graph: a 300 ms node beside a chain of three 100 ms nodes"() {
    const wait = {
      type: "wait",
      repeatable: true,
      run: (_, { config }) => new Promise((resolve) => setTimeout(resolve, config.ms, { value: 1 })),
    };
    const flow = new Flow({ nodeTypes: [wait], store: await openStore() });
    const nodes = [node("slow", "wait", { ms: 300 }), ...range(3).map((id) => node(id, "wait", { ms: 100 }))];
    return async () =>
      check((await flow.drive(flow.start({ nodes, edges: [wire("0", "1"), wire("1", "2")] }))).steps, 4);
  },
  async "Graph: map over 1,000 items"() {
    const flow = new Flow({ nodeTypes, store: await openStore() });
    const subgraph = {
      nodes: [node("item", "graphIn"), node("inc"), node("end", "graphOut")],
      edges: [wire("item", "inc"), wire("inc", "end")],
    };
    const given = {
      nodes: [node("items", "graphIn"), { ...node("map", "map"), subgraph }, node("end", "graphOut")],
      edges: [wire("items", "map", "items"), wire("map", "end", "value", "results")],
    };
    return async () =>
      check((await flow.run(given, { inputs: { input: range(1000).map(Number) } })).output[999], 1000);
  },
  async "A conversation of 500 turns"() {
    const flow = await flowOf(({ messages }) => `${messages.length}`);
    const nodes = [node("talk", "chat", { prompt: "Count." })];
    return async () => {
      let run = flow.start({ nodes, entry: "talk", requiresUserMessage: true });
      for (const turn of range(500)) run = await flow.send(run, turn);
      check(run.reply, "1000");
    };
  },
  async "A routed flow of 1,000 hops"() {
    let hops = 0;
    const flow = await flowOf(() => JSON.stringify({ n: ++hops }), {
      limits: { tokens: 1e12, maxHops: 2000, actions: 2000 },
    });
    const nodes = [
      node("count", "prompt", {
        content: "Count on from {{n}}.",
        extractionSpec: [{ field: "n", shape: "number" }],
      }),
    ];
    const edges = [
      {
        source: "count",
        target: "count",
        name: "next",
        condition: { "<": [{ var: "message.data.n" }, 1000] },
      },
    ];
    return async () => check((await flow.drive(flow.start({ nodes, edges, entry: "count" }))).data.n, 1000);
  },
  "First answer, QuickJS not yet loaded": turns(2),
  "200 turns": turns(200),
  "2,000 turns": turns(2000),
  "1,000 sub-agents of two turns, in one launch": subAgents(1000),
  "10,000 sub-agents": subAgents(10_000),
  "Eight compute-heavy sub-agents, one worker": heavyChildren(1),
  "The same, two workers": heavyChildren(2),
  "Store and search a 40 MB input": search(40),
  "Store and search a 100 MB input": search(100),
  async "40 MB split among 1,000 sub-agents"() {
    const split =
      "const parts = Array.from({ length: 1000 }, (_, i) => ({ query: 'q', inputs: { log: INPUTS.log.slice(i * 4e4, (i + 1) * 4e4) } }));";
    const flow = await flowOf(
      cells([`${split} done((await launch_subagents(parts)).reduce((a, b) => a + b))`], [COUNT]),
    );
    const log = await logOf(40);
    return async () => check(await flow.run("q", { inputs: { log } }), 400);
  },
  async "10,000 tool calls in one cell"() {
    const tools = [{ name: "one", description: "", run: () => 1 }];
    const flow = await flowOf(
      cells(["done((await Promise.all(Array.from({ length: 1e4 }, () => one()))).length)"]),
      { tools },
    );
    return async () => check(await flow.run("q"), 1e4);
  },
  async "Reopen a 200-step run and take the next two steps"() {
    const first = await flowOf(counting(101), { runtime: quickJs() });
    let run = first.start("q");
    while (run.steps < 200) run = await first.step(run);
    return async () => {
      const store = await openStore();
      const flow = await flowOf(counting(101), { store, runtime: quickJs() });
      check((await flow.drive(await store.load(run.id))).result(), 99);
    };
  },
  async "Reopen a run with a 40 MB input, branch it and finish"() {
    const { run } = await largeRun();
    return async () => {
      const store = await openStore();
      const flow = await flowOf(() => js("done(lines)"), { store });
      check((await flow.drive((await store.load(run.id)).at(2))).result(), 400_001);
    };
  },
  async "Export and import a run with a 40 MB input"() {
    const { run } = await largeRun();
    return async () => check((await importRun(await exportRun(run))).result(), 400_001);
  },
};
