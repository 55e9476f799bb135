import { Flow, go, NODE_TYPES } from "tabloom";
import { describe, expect, test } from "vitest";
import { constant, flowWith, graph, input, linesOf, loop, output, walk } from "../support/graphs.js";
import { expectAlternation, freshStore, js, never, play, scripted, spyTool } from "../support/runs.js";
import { converse, stage } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const IMAGE = "data:image/png;base64,AAAA";

/** Fires one node with these inputs, and gives its outputs or the run's failure. */
async function fire(node, inputs = {}, options = {}) {
  const sources = Object.fromEntries(
    Object.entries(inputs).map(([name, value]) => [`${name}Source`, constant(value)]),
  );
  const { more, ...rest } = options;
  const { run } = await walk(
    graph(
      { ...sources, n: node },
      Object.keys(inputs)
        .map((name) => `${name}Source > n.${name}`)
        .join(";"),
      more,
    ),
    rest,
  );
  return run.failure ?? linesOf(run, "n")[0].outputs;
}

/** A loop that gives a node its count on `handle`, so many times. */
const repeated = (node, handle, budget, more) =>
  graph(
    { c: constant(0), ...loop("l", { budget }), n: node },
    `c > lIn.init_x; lIn.step > n.${handle}; lIn.step > lOut.x`,
    more,
  );

describe("llmCall", () => {
  async function requestOf(config, inputs, options) {
    let seen;
    const model = (request) => {
      seen = request;
      return "ok";
    };
    await fire(["llmCall", config], inputs, { model, ...options });
    return seen;
  }

  test("fills its template once, and leaves other braces alone", async () => {
    const config = {
      template: '{a} {b} {gone} {step} {note} {unknown} {"json": {a}}',
      ports: [{ name: "a" }, { name: "b" }, { name: "gone" }],
      system_prompt: "Be brief.",
      temperature: 0.5,
      max_tokens: 9,
      stop: "END",
    };
    const more = {
      containers: [{ id: "graph_state", states: { note: { config: { initial_value: "kept" } } } }],
      access_grants: [{ node_id: "n", container_id: "graph_state" }],
    };
    expect(await requestOf(config, { a: "{b}$&", b: [1] }, { more })).toMatchObject({
      agentId: "n",
      temperature: 0.5,
      maxTokens: 9,
      stop: ["END"],
      messages: [
        { role: "system", content: "Be brief." },
        { role: "user", content: '{b}$& [1] (none) 0 kept {unknown} {"json": {b}$&}' },
      ],
    });
  });

  test("takes a prompt in place of its template, and sends images beside the text", async () => {
    const { messages } = await requestOf({ template: "unused" }, { prompt: "Look.", rgb: [IMAGE, IMAGE] });
    expect(messages).toEqual([{ role: "user", content: "Look.", attachments: [IMAGE, IMAGE] }]);
  });

  test("gives n responses, from the model that its profile names", async () => {
    let count = 0;
    expect(
      await fire(["llmCall", { n: 2, profile: "small" }], {}, { models: { small: () => `r${++count}` } }),
    ).toEqual({ response: "r1", text: "r1", responses: ["r1", "r2"] });
    expect((await fire(["llmCall", { profile: "nope" }], {}, { model: () => "" })).code).toBe(
      "NODE_LOAD_FAILED",
    );
  });

  test("keeps a conversation, and writes to the graph's state", async () => {
    const more = {
      containers: [{ id: "graph_state", states: { said: { type: "accumulator" } } }],
      access_grants: [{ node_id: "n", container_id: "graph_state" }],
    };
    const model = ({ messages }) => messages.map(({ content }) => content).join("+");
    const { run, flow } = await walk(
      repeated(
        ["llmCall", { template: "q{step}", mode: "conversation", write_to_state: "said" }],
        "go",
        2,
        more,
      ),
      { model },
    );
    expect(flow.inspect(run).containers.graph_state.said).toEqual(["q0", "q0+q0+q1"]);
  });

  test("fails the run with LLM_FAILED, and is held to the token budget", async () => {
    expect((await fire("llmCall", {}, { model: () => Promise.reject(new Error("no")) })).code).toBe(
      "LLM_FAILED",
    );
    const model = () => ({ text: "ok", usage: { inputTokens: 6, outputTokens: 4 } });
    const { run, flow } = await walk(repeated("llmCall", "go", 5, { limits: { tokens: 1e9 } }), {
      model,
      limits: { tokens: 25 },
    });
    expect([run.failure.code, linesOf(run, "n").map(({ tokens }) => tokens)]).toEqual([
      "ACTIVATION_DENIED",
      [10, 10, 10],
    ]);
    expect((await flow.retry(run, { limits: { tokens: 100 } })).usage).toEqual({
      inputTokens: 30,
      outputTokens: 20,
    });
  });
});

describe("textParse", () => {
  const choice = { choices: "STOP, FORWARD,TURN,TURN LEFT", default: "FORWARD" };

  test.each([
    [choice, "I could stop.\nAction: turn left, not forward\n\nThanks", { value: "TURN LEFT", index: 3 }],
    [choice, "Unstoppable!", { value: "FORWARD", index: 1, rest: "Unstoppable!" }],
    [{ choices: "是,否" }, "答案是。", { value: "是", index: 0 }],
    [
      { mode: "regex", pattern: "Answer:\\s*(.+)" },
      "Hm.\nAnswer: 42",
      { value: "42", index: -1, rest: "Hm." },
    ],
    [
      { mode: "json_field", json_key: "a.b" },
      'See {this}:\n```json\n{"a": {"b": [1, "}"]}}\n```',
      { value: [1, "}"] },
    ],
    [{ mode: "json_field", json_key: "0.a" }, 'List: [{"a": 1}]', { value: 1 }],
    [{ mode: "json_field", json_key: "constructor", default: "none" }, "{}", { value: "none" }],
  ])("%j reads %j", async (config, text, expected) => {
    expect(await fire(["textParse", config], { text })).toMatchObject(expected);
  });

  test("a pattern that backtracks for ever does not freeze the page", async () => {
    expect(
      (await fire(["textParse", { mode: "regex", pattern: "^(a+)+$" }], { text: `${"a".repeat(50)}!` }))
        .message,
    ).toContain("too long");
  });
});

test("historyLog keeps its latest entries", async () => {
  const { run } = await walk(
    repeated(["historyLog", { max_entries: 2, template: "{step}={entry}" }], "entry", 3),
  );
  expect(linesOf(run, "n").at(-1).outputs.history).toBe("1=1\n2=2");
});

test("constants give their value, viewers show what arrives, and notes do nothing", async () => {
  const { run } = await walk(
    graph({ c: constant([1]), z: "nullSource", v: "metrics", note: "note" }, "c > v.metrics; z > v.other"),
  );
  expect(run.log.map(({ outputs }) => outputs)).toEqual([
    { value: [1] },
    { value: null },
    { metrics: [1], other: null },
  ]);
});

describe("code", () => {
  test("runs in the sandbox, with its state and what it prints", async () => {
    const code =
      "await new Promise((r) => setTimeout(r, 1)); state.sum = (state.sum ?? 0) + inputs.n; print(typeof document); return { sum: state.sum }";
    const { run } = await walk(repeated(["code", { code }], "n", 3));
    expect(linesOf(run, "n").at(-1)).toMatchObject({ outputs: { sum: 3 }, logs: ["undefined"] });
  });

  test.each([
    ["\nnull.x", /TypeError.*\n {4}at line 2/],
    ["for (;;);", /time limit/],
    ["await launch_subagents([])", /launch_subagents.? is not defined/],
  ])("%j fails the node", async (code, message) => {
    expect(await fire(["code", { code }], {}, { cellTimeoutMs: 200 })).toEqual({
      code: "NODE_FAILED",
      message: expect.stringMatching(message),
    });
  });
});

test("toolCall calls the tool in its config, or the one named on a wire", async () => {
  const tools = [spyTool("echo", (args) => args)];
  expect(await fire(["toolCall", { tool: "echo", args: { a: 1 } }], { b: 2 }, { tools })).toEqual({
    result: { a: 1, b: 2 },
  });
  expect(await fire("toolCall", { tool: "echo", args: { c: 3 } }, { tools })).toEqual({ result: { c: 3 } });
  expect((await fire("toolCall", { tool: "nope" }, { tools })).message).toContain("nope is not available");
});

test("map runs its subgraph for each item side by side, and gives the results in order", async () => {
  const gate = Promise.withResolvers();
  const types = {
    scale: async ({ item, by }) => ({
      value: item === 3 ? (gate.resolve() ?? item * by) : await gate.promise.then(() => item * by),
    }),
  };
  const subgraph = graph(
    { i: input("item"), k: input("by"), s: "scale", o: "graphOut" },
    "i > s.item; k > s.by; s > o",
  );
  expect(await fire({ type: "map", subgraph }, { items: [1, 2, 3], by: 10 }, { types })).toEqual({
    results: [10, 20, 30],
  });
  expect(await fire({ type: "map", subgraph }, { items: [] }, { types })).toEqual({ results: [] });
});

test("askUser waits across a reload, while the rest of the graph goes on", async () => {
  const store = await freshStore();
  const given = graph(
    {
      n: input("name"),
      q: ["askUser", { question: "Tea, {name}?", choices: ["yes", "no"] }],
      other: "slow",
      o: output("o"),
    },
    "n > q.name; n > other; q.answer > o",
  );
  const { run } = await walk(given, { store, inputs: { name: "Ada" } });
  expect([run.status, run.questions, linesOf(run, "other").length]).toMatchObject([
    "WAITING",
    [{ args: "Tea, Ada?", choices: ["yes", "no"] }],
    1,
  ]);
  expect((await flowWith({}, { store }).send(await store.load(run.id), "yes")).result()).toEqual({
    o: "yes",
  });
});

describe("nesting", () => {
  test("an agent in a loop is a new agent each time, with the wires as its inputs", async () => {
    const model = scripted({
      "n.agent": ["done(100)"],
      "n-2.agent": ["done(200)"],
      "*": ["done(INPUTS.k + (await launch_subagents([{ query: 'q' }]))[0])"],
    });
    const { run } = await walk(repeated(["agent", { query: "Add to {k}." }], "k", 2), { model });
    expect(run.agentIds).toEqual(["n", "n.agent", "n-2", "n-2.agent"]);
    expect([
      linesOf(run, "n").map(({ outputs }) => outputs.result),
      run.trajectory("n-2")[0].content,
    ]).toEqual([[100, 201], "Add to 1."]);
    expectAlternation(run);
  });

  const doubling = graph({ i: input("n"), d: "double", o: output("twice") }, "i > d; d > o");
  const nodeTypes = [
    { type: "double", repeatable: true, run: ({ value }) => ({ value: value.valueOf() * 2 }) },
  ];

  test("a graph is an agent's tool, and a fault in it is a rejection", async () => {
    const tools = [{ name: "double", description: "Doubles n.", graph: doubling }];
    const { run, flow, model } = await play(
      ["done(await Promise.all([double({ n: 4 }), double({ n: null }).catch((e) => e.message)]))"],
      { tools, nodeTypes },
    );
    expect(run.result()).toEqual([{ twice: 8 }, expect.stringContaining('Node "d" failed')]);
    expect(model.requests[0].messages[0].content).toContain("double({ n?: any })");
    for (let step = 0; step < run.steps; step++)
      expect((await flow.drive(run.at(step))).result()).toEqual(run.result());
    expectAlternation(run);
  });

  test("a graph that its cell no longer waits for is ended", async () => {
    const started = Promise.withResolvers();
    const stuck = {
      type: "double",
      repeatable: true,
      run: (_, context) => never(started.resolve(context.signal)),
    };
    const flow = new Flow({
      model: scripted(["await double({ n: 1 })"]),
      tools: [{ name: "double", description: "", graph: doubling }],
      nodeTypes: [stuck],
    });
    const start = flow.start("q");
    const driving = flow.drive(start);
    const signal = await started.promise;
    start.latest.inject({ target: "root", event: { type: "exec_action", code: "done('moved on')" } });
    expect([(await driving).result(), signal.aborted]).toEqual(["moved on", true]);
  });
});

describe("a custom node's calls", () => {
  /** Stops a run when a tool is first called, as a crash would cut it off, and retries it. */
  async function interrupted(run, options = {}) {
    const stop = new AbortController();
    const halt = spyTool("halt", () => (stop.signal.aborted ? "again" : never(stop.abort())), {
      repeatable: true,
    });
    const flow = flowWith({ custom: run }, { ...options, tools: [halt, ...(options.tools ?? [])] });
    const stopped = await flow.drive(flow.start(graph({ n: "custom", o: output("o") }, "n > o")), {
      signal: stop.signal,
    });
    return { flow, stopped, run: await flow.retry(stopped) };
  }

  test("are replayed in their recorded order, and none is made again", async () => {
    const wait = spyTool("wait", ({ ticks }) => afterTicks(ticks, ticks));
    let asked = 0;
    async function custom(_, { tool, model, record }) {
      const order = [];
      await Promise.all(
        [30, 1].map(async (ticks) =>
          order.push(await tool("wait", { ticks }), await tool("wait", { ticks: ticks + 1 })),
        ),
      );
      const drawn = await record("draw", () => Math.random());
      const { text } = await model({ messages: [{ role: "user", content: `${order} ${drawn}` }] });
      return { value: [order, text === `${order} ${drawn}`, await tool("halt")] };
    }
    const { run } = await interrupted(custom, {
      tools: [wait],
      model: ({ messages }) => ++asked && messages[0].content,
    });
    expect([run.result().o, wait.calls.length, asked]).toEqual([[[1, 2, 30, 31], true, "again"], 4, 1]);
  });

  test("that differ in a replay fail the run, and a retry starts the node afresh", async () => {
    let tries = 0;
    const { run, flow } = await interrupted(async (_, { tool }) => ({
      value: await tool("halt", { tries: ++tries }),
    }));
    expect(run.failure).toEqual({
      code: "REPLAY_DIVERGED",
      message: expect.stringContaining("halt with other arguments"),
    });
    expect((await flow.retry(run)).result()).toEqual({ o: "again" });
  });

  test("that succeeded are not made again when the node is retried, and those that failed are", async () => {
    const pay = spyTool("pay");
    const flaky = spyTool("flaky", () =>
      flaky.calls.length > 2 ? "at last" : Promise.reject(new Error("not yet")),
    );
    const custom = async (_, { tool }) => ({ value: [await tool("pay"), await tool("flaky")] });
    const { run, flow } = await walk(graph({ n: "custom", o: output("o") }, "n > o"), {
      types: { custom },
      tools: [pay, flaky],
    });
    expect([(await flow.retry(await flow.retry(run))).result(), pay.calls.length]).toEqual([
      { o: ["ok", "at last"] },
      1,
    ]);
  });
});

describe("a node that is not repeatable", () => {
  test("starts once its intent is on disk, and after a crash waits for a retry", async () => {
    const store = await freshStore();
    let [starts, crashed] = [0, undefined];
    const stop = new AbortController();
    async function run(_, { runId }) {
      if (++starts > 1) return { value: "sent" };
      crashed = (await store.load(runId)).branch();
      return never(stop.abort());
    }
    const flow = flowWith({ send: { repeatable: false, run } }, { store });
    await flow.drive(flow.start(graph({ n: "send", o: output("o") }, "n > o")), { signal: stop.signal });
    const found = await flow.drive(crashed);
    expect([found.failure.code, starts]).toEqual(["OUTCOME_UNKNOWN", 1]);
    expect([(await flow.retry(found)).result(), starts]).toEqual([{ o: "sent" }, 2]);
  });

  test("hands its result to a branch made while it ran", async () => {
    let starts = 0;
    const types = { send: { repeatable: false, run: () => afterTicks(30, { value: ++starts }) } };
    const { run, flow } = await walk(graph({ n: "send", c: constant(0), o: output("o") }, "n > o"), {
      types,
    });
    expect([(await flow.drive(run.at(1))).result(), starts]).toEqual([{ o: 1 }, 1]);
  });

  test("stays alive from step to step while it waits", async () => {
    let starts = 0;
    const types = {
      asks: {
        repeatable: false,
        run: async (_, { ask, agent }) => ({ value: [++starts, await agent("q"), await ask("Well?")] }),
      },
    };
    const flow = flowWith(types, { model: () => js("done('agent')") });
    let run = flow.start(graph({ n: "asks", o: output("o") }, "n > o"));
    while (run.status === "RUNNING") run = await flow.step(run);
    flow.dispose();
    expect((await flow.send(run, "yes")).result()).toEqual({ o: [1, "agent", "yes"] });
  });
});

test("a config's objects keep every key", async () => {
  const args = { prototype: "v1", constructor: "Ferrari", n: 1 };
  const make = spyTool("make");
  await fire(["toolCall", { tool: "make", args }], {}, { tools: [make] });
  expect(Object.entries(make.calls[0])).toEqual(Object.entries(args));
  const agent = NODE_TYPES.find(({ type }) => type === "agent");
  const { value } = agent.configSchema["~standard"].validate({ query: "q", output_schema: args });
  expect(Object.keys(value.output_schema)).toEqual(Object.keys(args));
  expect(await fire(["toolCall", { tool: "make", args: 1 }], {}, { tools: [make] })).toMatchObject({
    code: "NODE_LOAD_FAILED",
    message: expect.stringContaining("args"),
  });
});

test("an llmCall that writes to an undeclared state fails before the model is called", async () => {
  let calls = 0;
  const more = {
    containers: [{ id: "graph_state", states: { plan: {} } }],
    access_grants: [{ node_id: "n", container_id: "graph_state" }],
  };
  const failure = await fire(
    ["llmCall", { write_to_state: "typo" }],
    {},
    { more, model: () => `${++calls}` },
  );
  expect([failure.code, calls]).toEqual(["NODE_FAILED", 0]);
  expect(failure.message).toContain('has no state "typo"');
});

test("map gives plain values where its graphOut nodes share one name", async () => {
  const subgraph = graph({ i: input("item"), a: output(), b: output("output") }, "i > a; i > b");
  expect(await fire({ type: "map", subgraph }, { items: [1, 2] })).toEqual({ results: [1, 2] });
});

test("a node's config.state is seen by other nodes, and by itself when it is invoked", async () => {
  const first = stage("first", { onResponse: () => go("second") });
  const child = stage("child", {
    getPrompt() {
      return `own ${this.getState().rate}`;
    },
  });
  const second = stage("second", {
    getPrompt: ({ nodes }) => `other ${nodes.first.rate}`,
    onResponse() {
      return this.invoke(child);
    },
  });
  const nodes = { first: ["first", { state: { rate: 5 } }], child: ["child", { state: { rate: 7 } }] };
  const { talk, model } = converse([first, second, child], {}, { nodes });
  await talk("hi");
  expect([model.seen("second")[0], model.seen("child")[0]]).toEqual(["system: other 5", "system: own 7"]);
});
