import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, test } from "vitest";
import {
  answering,
  asking,
  driveCells,
  mapOver,
  prompts,
  refusal,
  tooLong,
  totalOf,
} from "../support/callers.js";
import { graph, walk } from "../support/graphs.js";
import { keyFor } from "../support/keys.js";
import { freshStore, js, never, play, scripted, spyTool } from "../support/runs.js";
import { calls, converse, stage } from "../support/stages.js";
import { afterTicks, watchCells } from "../support/waiting.js";

/** A tool that is under way until `held` resolves, and notes whether it was told to abort. It rejects for "bad". */
function mailer(held) {
  const tool = spyTool("send_email", async ({ to }, { signal }) => {
    await (to === "bad" ? afterTicks(20) : (held ?? afterTicks(80)));
    if (to === "bad") throw new Error("No such address.");
    tool.sent.push(signal.aborted ? "aborted" : to);
    return "sent";
  });
  return Object.assign(tool, { sent: [] });
}
const SEND_ALL = `await Promise.all(["a", "bad", "b", "c"].map((to) => send_email({ to })))`;

describe("when a cell ends", () => {
  test("the emails under way are sent, and the model hears how each ended", async () => {
    const { runtime, cellEnded } = watchCells();
    const email = mailer(cellEnded);
    const { model } = await play([SEND_ALL, "done()"], { tools: [email], runtime });
    expect(email.sent).toEqual(["a", "b", "c"]);
    expect(model.lastTold()).toContain(
      'were done, and their effects stand: send_email({"to":"a"}), send_email({"to":"b"}), send_email({"to":"c"}).',
    );
    expect(model.lastTold()).toContain('These calls failed: send_email({"to":"bad"}) (No such address.).');
  });

  test("those that waited for a slot are never started, and it hears that", async () => {
    const { runtime, cellEnded } = watchCells();
    const email = mailer(cellEnded);
    const cell = `await Promise.all(["bad", "a", "b", "c", "d", "e"].map((to) => send_email({ to })))`;
    const { model } = await play([cell, "done()"], { tools: [email], maxConcurrency: 2, runtime });
    const [, done, unstarted] = /effects stand: (.*)\..*never started: (.*)\./s.exec(model.lastTold());
    expect([done.match(/send_email/g).length, unstarted]).toEqual([
      email.sent.length,
      expect.stringContaining('"e"'),
    ]);
  });

  test("an answer is held back if a call that the cell did not await was never made", async () => {
    const email = mailer();
    const cells = [`send_email({ to: "a" }); done("Sent.")`, `await send_email({ to: "a" }); done("Sent.")`];
    const { run, model } = await play(cells, { tools: [email] });
    expect([run.result(), email.sent, model.lastTold()]).toEqual([
      "Sent.",
      ["a"],
      expect.stringMatching(/never started.*held back/s),
    ]);
  });

  test("in a child, likewise", async () => {
    const { runtime, cellEnded } = watchCells();
    const email = mailer(cellEnded);
    const script = {
      root: ["done(await launch_subagents([{ query: 'q', name: 'c' }]))"],
      "root.c": [SEND_ALL, "done()"],
    };
    const { model } = await play(script, { tools: [email], runtime });
    expect([email.sent, model.lastTold("root.c")]).toEqual([
      ["a", "b", "c"],
      expect.stringContaining("were done"),
    ]);
  });

  test("in an error, its queries under way finish, and are not bought again", async () => {
    const cells = [
      "await Promise.all(['Q:a', 'Q:bad', 'Q:b'].map((q) => llm_query(q)))",
      "done(await llm_query_batched(['Q:a', 'Q:b']))",
    ];
    const { runtime, cellEnded } = watchCells();
    const { run, model } = await driveCells(
      cells,
      (word) => (word === "bad" ? afterTicks(20, tooLong()) : cellEnded.then(() => word)),
      { runtime },
    );
    expect([run.result(), model.asked]).toEqual([
      ["a", "b"],
      ["a", "bad", "b"],
    ]);
  });

  test("a query that has lost a race is aborted, and counted", async () => {
    let signal;
    const answer = (word, request) => {
      if (word === "quick") return afterTicks(20, { text: word, usage: { inputTokens: 0, outputTokens: 0 } });
      ({ signal } = request);
      return never();
    };
    const { run } = await driveCells(
      ["done(await Promise.race([llm_query('Q:slow'), llm_query('Q:quick')]))"],
      answer,
    );
    expect([
      run.result(),
      signal.aborted,
      run.events.filter(({ type }) => type === "tokens_spent").length,
    ]).toEqual(["quick", true, 1]);
  });

  test("by an injection, its side effect ends, and the model's next turn is told", async () => {
    const injected = Promise.withResolvers();
    const email = mailer(injected.promise);
    const model = scripted([`await send_email({ to: "a" })`, "done()"]);
    const flow = new Flow({ model, tools: [email] });
    const start = flow.start("q");
    const driving = flow.drive(start);
    await expect.poll(() => email.calls.length, { interval: 1, timeout: 20_000 }).toBe(1);
    start.latest.inject({ target: "root", event: { type: "exec_action", code: "1" } });
    injected.resolve(afterTicks(20));
    await driving;
    expect([email.sent, model.lastTold()]).toEqual([
      ["a"],
      expect.stringContaining('effects stand: send_email({"to":"a"})'),
    ]);
  });

  test("over a graph that failed, the model hears of the node that had started beside the fault", async () => {
    const paid = [];
    const nodeTypes = [
      { type: "pay", run: (_, { signal }) => afterTicks(60).then(() => void paid.push(signal.aborted)) },
      {
        type: "broken",
        repeatable: true,
        run: () => afterTicks(20).then(() => Promise.reject(new Error("Broken."))),
      },
    ];
    const tools = [{ name: "order", description: "", graph: graph({ pay: "pay", broken: "broken" }) }];
    const { model } = await play(["await order().catch(String)", "done()"], { tools, nodeTypes });
    expect([paid, model.lastTold()]).toEqual([
      [false],
      expect.stringContaining("effects stand: the node pay"),
    ]);
  });
});

describe("when something else fails the run", () => {
  const answer = (state) => (word) => {
    if (word === "3" && !state.isMended) return afterTicks(20, refusal(402));
    return afterTicks(80, { text: word, usage: { inputTokens: 9, outputTokens: 1 } });
  };
  const items = ["0", "1", "2", "3", "4"];

  test.each([
    ["children", `done(await launch_subagents(${prompts(5)}.map((query) => ({ query }))))`, "Go."],
    ["queries", `done(await llm_query_batched(${prompts(5)}))`, "Go."],
    ["items of a map", "", mapOver(items, ["llmCall", { template: "Q:{item}" }])],
    [
      "nodes",
      "",
      graph(Object.fromEntries(items.map((id) => [`n${id}`, ["llmCall", { template: `Q:${id}` }]]))),
    ],
    [
      "hops",
      "",
      graph(Object.fromEntries(items.map((id) => [`n${id}`, ["prompt", { content: `Q:${id}` }]]))),
    ],
  ])(
    "the calls of the other %s finish and are counted, however often it is retried",
    async (_, cell, task) => {
      const state = {};
      const model = answering(answer(state), [cell]);
      const flow = new Flow({ model });
      const failed = await flow.retry(await flow.retry(await flow.drive(flow.start(task))));
      expect([failed.failure.code, totalOf(failed)]).toEqual(["LLM_FAILED", 40]);
      state.isMended = true;
      const run = await flow.retry(failed);
      expect([run.status, model.asked.filter((word) => word !== "3").sort()]).toEqual([
        "COMPLETED",
        ["0", "1", "2", "4"],
      ]);
    },
  );

  test("a stop still cuts off what is under way", async () => {
    const stop = new AbortController();
    const types = {
      pay: { repeatable: false, run: () => never() },
      broken: () => Promise.reject(new Error("Broken.")),
    };
    const flow = new Flow({
      nodeTypes: Object.entries(types).map(([type, run]) => ({ type, ...(run.run ? run : { run }) })),
    });
    flow.subscribe(({ event }) => event?.type === "node_failed" && afterTicks(20).then(() => stop.abort()));
    expect(
      (await flow.drive(flow.start(graph({ pay: "pay", broken: "broken" })), { signal: stop.signal })).status,
    ).toBe("CANCELLED");
  });

  test("a node with side effects gets to make the calls that it is made of", async () => {
    const email = mailer();
    const pay = async (_, context) => ({
      value: [await afterTicks(50), await context.tool("send_email", { to: "a" })][1],
    });
    const types = {
      pay: { repeatable: false, run: pay },
      broken: () => afterTicks(10).then(() => Promise.reject(new Error("No."))),
    };
    const { run } = await walk(graph({ pay: "pay", broken: "broken" }), { types, tools: [email] });
    expect([run.failure.code, run.log[0].status, email.sent]).toEqual(["NODE_FAILED", "fired", ["a"]]);
  });

  test("a fault in a hook lets a side effect end too", async () => {
    const email = mailer();
    const types = {
      mail: (_, context) => context.tool("send_email", { to: "a" }).then(() => ({})),
      wait: () => afterTicks(30, {}),
      late: () => ({}),
    };
    const flow = new Flow({
      tools: [email],
      nodeTypes: Object.entries(types).map(([type, run]) => ({ type, run, repeatable: true })),
    });
    const start = flow.start(graph({ mail: "mail", wait: "wait", late: "late" }, "wait -> late"));
    const has = (id) => id === "late" && null.has;
    await expect(flow.drive(start, { breakpoints: { has } })).rejects.toThrow(TypeError);
    expect([(await flow.drive(start.latest)).status, email.sent]).toEqual(["COMPLETED", ["a"]]);
  });
});

describe("a conversation's turn that fails", () => {
  const refunding = (refund, more) =>
    stage("a", {
      getTools() {
        this.saveState({ touched: true });
        return [refund];
      },
      ...more,
    });
  const call = { name: "refund", args: { order: 7 }, id: "c1", providerData: { signature: "s" } };

  test.each([402, 400])(
    "with %s keeps its message and its refund in the history, across a reload",
    async (status) => {
      const [refund, store] = [spyTool("refund", () => "Refunded 7."), await freshStore()];
      const script = { a: [calls(call), refusal(status), "It was refunded.", "Bye."] };
      const { talk, flow, model } = converse([refunding(refund)], script, { store });
      const failed = await (await freshStore(store.name)).load((await talk("Refund 7.")).id);
      expect(flow.inspect(failed).nodes).toEqual({});
      const run = await flow.send(await flow.send(await store.load(failed.id), "Hello?"), "Thanks.");
      expect(model.seen("a").slice(1)).toEqual([
        "user: Refund 7.",
        "assistant: ",
        "tool: Refunded 7.",
        "user: Hello?",
        "assistant: It was refunded.",
        "user: Thanks.",
      ]);
      expect([model.requests.at(-1).messages[2].toolCalls, refund.calls.length]).toEqual([[call], 1]);
      expect(flow.exchanges(run).at(-1).request.messages).toEqual(model.requests.at(-1).messages);
    },
  );

  test("by a stop says that the call under way may have taken effect", async () => {
    const stop = new AbortController();
    const refund = spyTool("refund", () => never(stop.abort()));
    const { flow, graph, model } = converse([refunding(refund)], { a: [calls(call), "Let me check."] });
    await flow.send(await flow.send(flow.start(graph), "Refund 7.", { signal: stop.signal }), "Well?");
    expect(model.seen("a").slice(3)).toEqual([expect.stringContaining("may or may not"), "user: Well?"]);
  });

  test("keeps the message as onEnter left it, and only the start of one that was too long", async () => {
    const onEnter = (message) => ({ ...message, content: message.content.replace("1234", "****") });
    const { talk, model } = converse([stage("a", { onEnter })], { a: [tooLong(), refusal(402)] });
    await talk("x".repeat(50_000), "PIN 1234", "Hello?");
    expect(model.seen("a").slice(1)).toEqual([
      expect.stringMatching(/^user: x{2000}\n\(The rest/),
      "user: PIN ****",
      "user: Hello?",
    ]);
  });

  test("keeps a side effect that a worker had made", async () => {
    const refund = spyTool("refund", () => "Refunded 7.");
    const worker = async (_, context) => {
      await context.tool("refund", { order: 7 });
      await context.model(asking("Summarise."));
    };
    const a = stage("a", {
      onResponse: async (text) => (text === "Wait." ? (await import("tabloom")).go("worker") : text),
    });
    const options = {
      tools: [refund],
      types: { worker },
      nodes: { worker: { type: "worker", config: {} } },
      edges: "a -> worker",
    };
    const { talk, model } = converse([a], { a: ["Wait."], worker: [refusal(402)] }, options);
    await talk("Refund 7.", "Hello?");
    expect(model.seen("a").slice(-2)).toEqual(["tool: Refunded 7.", "user: Hello?"]);
  });
});

test.each([
  ["that calls done", "await wait(); done('first')", 20],
  ["of the last turn", "await wait()", 1],
])("a note that comes during the cell %s reaches the model", async (_, cell, maxIters) => {
  const model = scripted([cell, "done('second')"]);
  const note = { target: "root", event: { type: "exec_output", content: "Use euros." } };
  const wait = spyTool("wait", () => void start.latest.inject(note));
  const flow = new Flow({ model, tools: [wait], maxIters });
  const start = flow.start("q");
  const run = await flow.drive(start);
  expect([run.result(), model.lastTold()]).toEqual(["second", expect.stringContaining("Use euros.")]);
  expect(() => run.inject(note)).toThrow("has finished");
});

test.each([
  ["queries", "['a', 'b'].forEach(async (word) => all.push(await llm_query('Q:' + word)))"],
  ["later queries", "await llm_query('Q:a'); llm_query('Q:b').then((reply) => all.push(reply))"],
  ["children", "launch_subagents([{ query: 'Q:a' }]).then((results) => all.push(...results))"],
])("an answer is held back where the cell has forgotten to await its %s", async (_, code) => {
  const { run, model } = await driveCells(
    [`var all = []; ${code}; done(all)`, "done('Mended.')"],
    () => "ok",
  );
  expect([run.result(), model.told[1]]).toEqual(["Mended.", expect.stringContaining("held back")]);
});

// With one slot, the second query starts only after the first has failed.
test.each([undefined, 1])(
  "the queries beside one whose failure the cell has caught finish, and are not bought again, with maxConcurrency %s",
  async (maxConcurrency) => {
    const cells = [
      `try { await Promise.all(${prompts(4)}.map((prompt) => llm_query(prompt))) } catch {}`,
      "done(await llm_query_batched(['Q:1', 'Q:2', 'Q:3']))",
    ];
    const { runtime, cellEnded } = watchCells();
    const { run, model } = await driveCells(
      cells,
      (word) => (word === "0" ? tooLong() : cellEnded.then(() => word)),
      { runtime, maxConcurrency },
    );
    expect([run.result(), model.asked.length]).toEqual([["1", "2", "3"], 4]);
  },
);

test("an error that the cell caught long before does not keep it waiting for the loser of a race", async () => {
  const cell =
    "await llm_query('Q:bad').catch(() => {}); await Promise.race(['Q:slow', 'Q:fast'].map((q) => llm_query(q)))";
  const answer = (word) => ({ bad: tooLong, slow: never, fast: () => afterTicks(10, "ok") })[word]();
  expect((await driveCells([cell, "done(1)"], answer)).run.result()).toBe(1);
});

describe("a side effect inside a Flow that serves as a model", () => {
  const innerWith = (refund, after = () => js("done('Refunded.')")) =>
    new Flow({
      model: ({ messages }) => (messages.length > 2 ? after() : js("await refund({ order: 17 })")),
      tools: [refund],
    });

  test("is told to the parent of a child that fails", async () => {
    const inner = innerWith(spyTool("refund"), () => ({ text: "", blocked: true }));
    const cells = ["await launch_subagents([{ query: 'Refund.', model: 'inner' }])", "done()"];
    const { model } = await driveCells(cells, undefined, { models: { inner } });
    expect(model.told[1]).toMatch(/were done.*refund/);
  });

  test("brings no key of the Flow that asks into its journal", async () => {
    const apiKey = keyFor("outer");
    const refund = spyTool("refund", () => Promise.reject(new Error(`401 for ${apiKey}`)));
    const inner = innerWith(refund, () => js(`done("It says: ${apiKey}")`));
    const { run } = await driveCells(["done(await llm_query('x', { model: 'inner' }))"], undefined, {
      models: { inner, other: { provider: "openai", model: "m", apiKey } },
    });
    expect([run.result(), JSON.stringify(run.events).includes(apiKey)]).toEqual([
      "It says: [redacted]",
      false,
    ]);
  });

  test("that has ended does not keep a lost race waiting for a silent model", async () => {
    const silent = Promise.withResolvers();
    const cell = "await Promise.race([llm_query('x', { model: 'inner' }), silent()])";
    const { run } = await driveCells([cell, "done(1)"], undefined, {
      models: { inner: innerWith(spyTool("refund"), () => never(silent.resolve())) },
      tools: [spyTool("silent", () => silent.promise, { repeatable: true })],
    });
    expect(run.result()).toBe(1);
  });

  test("stays in the history of a turn that fails", async () => {
    const inner = innerWith(spyTool("refund"), () => Promise.reject(refusal(402)));
    const flow = new Flow({ model: inner });
    const chat = graph({ n: ["chat", { prompt: "Talk." }] }, "", { entry: "n", requiresUserMessage: true });
    const failed = await importRun(await exportRun(await flow.send(flow.start(chat), "Refund me.")));
    const next = new Flow({ model: ({ messages }) => JSON.stringify(messages.slice(1)) });
    expect(JSON.parse((await next.send(failed, "Hello?")).reply)).toMatchObject([
      { content: "Refund me." },
      { toolCalls: [{ name: "refund", args: { order: 17 } }] },
      { role: "tool", content: "Done." },
      { content: "Hello?" },
    ]);
  });

  test.each([
    ["has lost a race", "await Promise.race([llm_query('x', { model: 'inner' }), begun()])", true],
    ["is followed by an error", "await llm_query('x', { model: 'inner' }); throw new Error('Oops.')", false],
  ])("is seen through, and the model hears of it, where its query %s", async (_, cell, outlastsCell) => {
    const { runtime, cellEnded } = watchCells();
    const begun = Promise.withResolvers();
    const aborted = [];
    const refund = spyTool("refund", async (_, { signal }) => {
      begun.resolve();
      await (outlastsCell ? cellEnded : afterTicks(20));
      return aborted.push(signal.aborted);
    });
    const { model } = await driveCells([cell, "done()"], undefined, {
      runtime,
      models: { inner: innerWith(refund) },
      tools: [spyTool("begun", () => begun.promise, { repeatable: true })],
    });
    expect([aborted, model.told[1]]).toEqual([
      [false],
      expect.stringMatching(/were done.*refund\({"order":17}\)/),
    ]);
  });
});

test("a side effect that was about to start at a stop is made when the run goes on", async () => {
  const stop = new AbortController();
  const [first, second] = [spyTool("first", () => stop.abort()), spyTool("second", () => "made")];
  const code = "const [, outcome] = await Promise.allSettled([first(), second()]); return outcome";
  const flow = new Flow({ tools: [first, second] });
  const graph = { nodes: [{ id: "n", type: "code", config: { code } }] };
  const stopped = await flow.drive(flow.start(graph), { signal: stop.signal });
  expect([stopped.failure.code, second.calls]).toEqual(["CANCELLED", []]);
  const run = await flow.retry(stopped);
  expect([run.log[0].outputs, second.calls.length]).toEqual([{ status: "fulfilled", value: "made" }, 1]);
});
