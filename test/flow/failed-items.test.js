import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, inject, test } from "vitest";
import { answering, driveCells, mapOver, prompts, refusal, tooLong } from "../support/callers.js";
import { graph, output, walk } from "../support/graphs.js";
import { spyTool } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

const FAULTS = [
  ["too long", tooLong(), /too long for the model/],
  ["filtered", { text: "", blocked: true }, /content filter/],
  [
    "filtered by Azure",
    refusal(400, "Filtered by Azure OpenAI's content management policy."),
    /content filter/,
  ],
];
const SLOTS = "done(all.map((one) => (one instanceof Error ? null : one)))";

describe.each(FAULTS)("a prompt that is %s", (_, fault, cause) => {
  const answer = (word) => (word === "7" ? fault : afterTicks(5, `a${word}`));
  const slots = Array.from({ length: 20 }, (_, index) => (index === 7 ? null : `a${index}`));

  test.each([
    ["query", "queries", `llm_query_batched(${prompts(20)})`],
    ["agent", "sub-agents", `launch_subagents(${prompts(20)}.map((query) => ({ query })))`],
  ])("fails one %s of 20, and the model answers knowing", async (kind, noun, call) => {
    const { run, model } = await driveCells([`var all = await ${call}; ${SLOTS}`, SLOTS], answer);
    expect([run.result(), model.asked.length]).toEqual([slots, 20]);
    expect(model.told[1]).toMatch(
      new RegExp(`1 of 20 ${noun} failed.*\\n- 7: .*${cause.source}.*held back`, "s"),
    );
    const listed = [{ kind, ownerId: "root", index: 7, message: expect.stringMatching(cause) }];
    expect([run.failedItems, (await importRun(await exportRun(run))).failedItems]).toEqual([listed, listed]);
  });

  test.each([
    ["an llmCall", ["llmCall", { template: "Q:{item}" }], "text"],
    ["a hop", ["prompt", { content: "Q:{{item}}" }], "text"],
    ["a chat node", ["chat", { prompt: "p", hooks: { onEnter: "return 'Q:' + state.inputs.item" } }], "text"],
    ["an agent", ["agent", { query: "Q:{item}" }], "result"],
  ])("in %s fails one item of a map", async (_, node, handle) => {
    const { run } = await walk(mapOver([6, 7, 8], node, handle), { model: answering(answer) });
    expect(run.result(), run.failure?.message).toEqual({
      output: ["a6", { error: expect.stringMatching(cause) }, "a8"],
    });
    expect(run.failedItems).toMatchObject([{ kind: "item", ownerId: "each", index: 1 }]);
  });

  test("fails a node that is no item, and a retry asks again", async () => {
    const model = answering(() => (model.asked.length > 1 ? "yes" : fault));
    const { run, flow } = await walk(
      graph({ n: ["agent", { query: "Q:x" }], out: output() }, "n.result > out"),
      { model },
    );
    expect([run.failure.code, (await flow.retry(run)).result()]).toEqual(["LLM_FAILED", { output: "yes" }]);
  });

  test("in a graph that a cell calls is counted too", async () => {
    const tools = [{ name: "read", description: "", graph: graph({ n: ["llmCall", { template: "Q:7" }] }) }];
    const { run, model } = await driveCells(
      ["done(await read().catch(() => 'none'))", "done('none')"],
      answer,
      { tools },
    );
    expect([run.result(), run.failedItems.length, model.told[1]]).toEqual([
      "none",
      1,
      expect.stringMatching(cause),
    ]);
  });
});

test("a child whose answer never fits its schema fails its slot", async () => {
  const cell =
    "var all = await launch_subagents([{ query: 'Q:x', output_schema: { type: 'number' } }, { query: 'Q:y' }])";
  const { run } = await driveCells([cell, SLOTS], (word) => word, { childMaxIters: 2 });
  expect([run.result(), run.failedItems]).toMatchObject([[null, "y"], [{ kind: "agent", index: 0 }]]);
});

test("an answer is held back once for each query of the user's, also on the last turn", async () => {
  const cell = "done((await llm_query_batched(['Q:a' + Math.random().toFixed(9).slice(2), 'Q:b'])).length)";
  const { run, flow, model } = await driveCells([cell], (word) => (word === "b" ? "yes" : tooLong()), {
    maxIters: 1,
  });
  expect([run.result(), model.told.length, run.failedItems.length]).toEqual([2, 2, 2]);
  expect([(await flow.send(run, "Again.")).result(), model.told.length]).toEqual([2, 4]);
});

test("an item that a later cell has got is no longer listed", async () => {
  const model = answering(
    () => (model.asked.length === 1 ? { text: "", blocked: true } : "yes"),
    ["await llm_query_batched(['Q:a', 'Q:b'])", "done(await llm_query('Q:a'))"],
  );
  const flow = new Flow({ model });
  const run = await flow.drive(flow.start("Go."));
  expect([run.at(2).failedItems.length, run.failedItems]).toEqual([1, []]);
});

test("a parent is told that its child has answered without some items", async () => {
  const cells = ["print(await launch_subagents([{ query: 'Count.', name: 'c' }]))", "done(1)"];
  const [root, child] = [
    answering(tooLong, cells),
    answering(tooLong, ["await llm_query_batched(['Q:a', 'Q:b'])", "done(0)"]),
  ];
  const flow = new Flow({ model: (request) => (request.agentId === "root" ? root : child)(request) });
  const run = await flow.drive(flow.start("Go."));
  expect([root.told[1], run.failedItems.length]).toEqual([
    expect.stringContaining("root.c answered without 2 of its own items"),
    2,
  ]);
});

test("a retry of a map does not run a failed item's side effects again", async () => {
  const pay = spyTool("pay");
  const n = async ({ item }, context) => {
    await context.tool("pay", { item });
    return { text: (await context.model({ messages: [{ role: "user", content: `Q:${item}` }] })).text };
  };
  const model = answering((word) =>
    word === "a" ? tooLong() : afterTicks(50, model.asked.length > 2 ? "yes" : refusal(400)),
  );
  const { run, flow } = await walk(mapOver(["a", "b"], "n"), { model, tools: [pay], types: { n } });
  const again = await flow.retry(run);
  expect([run.status, again.result().output[1], again.failedItems.length, pay.calls.length]).toEqual([
    "FAILED",
    "yes",
    1,
    2,
  ]);
});

test.each([
  ["queries", (model) => [new Flow({ model }), "Go."], "query"],
  [
    "a map",
    (model) => [new Flow({ model }), mapOver([0, 1, 2], ["llmCall", { template: "Q:{item}" }])],
    "item",
  ],
])("a batch of %s tells how far it has got", async (_, make, kind) => {
  const last = Promise.withResolvers();
  const [flow, task] = make(
    answering(
      (word) => ["yes", tooLong(), last.promise][word],
      [`await llm_query_batched(${prompts(3)})`, "done()"],
    ),
  );
  const start = flow.start(task);
  const driving = flow.drive(start);
  await expect
    .poll(() => start.latest.batches, { timeout: 20_000 })
    .toMatchObject([{ kind, total: 3, ended: 2, failed: 1 }]);
  last.resolve("yes");
  expect((await driving).batches).toEqual([]);
});

test("the items that a Flow used as a model has gone without are listed by the run that asked", async () => {
  const cells = [`await llm_query_batched(${prompts(3)})`, "done('Two of three.')"];
  const inner = new Flow({ model: answering((word) => (word === "1" ? tooLong() : "ok"), cells) });
  const { run } = await walk(graph({ n: ["llmCall", { template: "Go." }] }), { model: inner });
  expect((await importRun(await exportRun(run))).failedItems).toMatchObject([
    { kind: "query", ownerId: "default/root", index: 1 },
  ]);
});

describe("a reply that is cut at the output limit", () => {
  const cut = { text: '{ "sku": "a" }, { "sk', truncated: true };

  test.each([
    ["an llmCall", ["llmCall", { template: "Q:{item}" }]],
    [
      "an extraction",
      ["prompt", { content: "Q:{{item}}", max_tokens: 9, extractionSpec: [{ field: "sku" }] }],
    ],
  ])("fails one item of a map, in %s", async (_, node) => {
    const { run } = await walk(mapOver([0, 1], node), {
      model: answering((word) => (word === "1" ? cut : "{}")),
    });
    expect(run.result().output).toEqual(["{}", { error: expect.stringContaining("cut off") }]);
  });

  test("fails a lone node, whose retry asks again", async () => {
    const model = answering(() => (model.asked.length > 1 ? "Whole." : cut));
    const { flow, run } = await walk(graph({ n: ["llmCall", { template: "Q:x" }] }), { model });
    expect([run.failure.code, (await flow.retry(run)).result()]).toEqual(["LLM_FAILED", "Whole."]);
  });

  test("fails also where the node has set that limit itself", async () => {
    const node = ["llmCall", { template: "Q:x", max_tokens: 9 }];
    const { run } = await walk(graph({ n: node }), { model: answering(() => cut) });
    expect(run.failure.message).toContain("cut off at the output limit");
  });
});

test("a prompt that is over a model's stated context is not sent, since the server might drop part of it", async () => {
  const { strict } = inject("urls");
  const small = {
    provider: "openai-compatible",
    model: "m",
    baseUrl: `${strict}/small/ok`,
    contextTokens: 4096,
  };
  const cells = ["await llm_query_batched(['a', 'b'.repeat(100_000)], { model: 'small' })", "done()"];
  const { run } = await driveCells(cells, undefined, { models: { small } });
  expect(run.failedItems).toMatchObject([{ index: 1, message: expect.stringContaining("4096") }]);
  expect(await (await fetch(`${strict}/log/small`)).json()).toHaveLength(1);
});

test("a failed query stays listed although a later one has its prompt, with other instructions", async () => {
  const cells = [
    "await llm_query_batched(['Q:a', 'Q:b'])",
    "await llm_query('Q:b', { system: 'Other.' }); done()",
  ];
  const answer = (word, { messages }) => (word === "b" && messages.length === 1 ? tooLong() : "ok");
  expect((await driveCells(cells, answer)).run.failedItems).toMatchObject([{ index: 1 }]);
});

test("a prompt that a Flow's own model will not take fails one query", async () => {
  const inner = new Flow({ model: answering((word) => (word === "1" ? tooLong() : "ok")) });
  const cells = [`var all = await llm_query_batched(${prompts(3)}, { model: "inner" })`, SLOTS];
  const { run } = await driveCells(cells, undefined, { models: { inner } });
  expect([run.result(), run.failedItems.length]).toEqual([["ok", null, "ok"], 1]);
});

test("an item that fails inside a graph holds back the answer of the cell that called it", async () => {
  const tools = [
    { name: "all", description: "", graph: mapOver([0, 1], ["llmCall", { template: "Q:{item}" }]) },
  ];
  const answer = (word) => (word === "1" ? tooLong() : "ok");
  const { run, model } = await driveCells(["await all(); done(2)", "done(1)"], answer, { tools });
  expect([run.result(), model.told[1]]).toEqual([
    1,
    expect.stringMatching(/1 items or steps failed.*too long/s),
  ]);
});

describe("a node that has gone on without something is listed", () => {
  const urgency = ["prompt", { content: "Q:x", extractionSpec: [{ field: "urgency", shape: "number" }] }];
  const reasonsOf = async (given, reply, options) => {
    const { run } = await walk(given, { model: answering(() => reply), ...options });
    expect(run.failure ?? run.status).toBe("COMPLETED");
    return (await importRun(await exportRun(run))).failedItems.map(({ message }) => message).join();
  };

  test.each([
    ['{ "urgency": "9/10" }', /"urgency" was left out, since "9\/10"/],
    ["Very urgent.", /no JSON object/],
    ['{ "urgency": null }', /^$/],
  ])("for the extraction %s", async (reply, reason) => {
    expect(await reasonsOf(graph({ n: urgency }), reply)).toMatch(reason);
  });

  test("for a hop that was still calling tools", async () => {
    const reply = { text: "Next.", toolCalls: [{ name: "look", args: {} }] };
    const given = graph({ n: ["prompt", { content: "Q:x", tools: ["look"] }] });
    expect(await reasonsOf(given, reply, { tools: [spyTool("look")] })).toMatch(/after 8 rounds/);
  });

  test.each([
    [undefined, /found nothing/],
    ["no", /^$/],
  ])("for a textParse with the default %s", async (fallback, reason) => {
    const nodes = {
      a: ["llmCall", { template: "Q:x" }],
      n: ["textParse", { choices: "yes,no", default: fallback }],
    };
    expect(await reasonsOf(graph(nodes, "a.text > n.text"), "Sorry.")).toMatch(reason);
  });

  test.each([
    [undefined, /after 500 iterations/],
    [500, /^$/],
  ])("for a loop whose stop never comes, with the budget %s", async (step_budget, reason) => {
    const nodes = {
      seed: ["constant", { value: 0 }],
      in: ["iterIn", { pairedWith: "out", step_budget }],
      n: "n",
      out: ["iterOut", { pairedWith: "in", ports: [{ name: "x" }] }],
    };
    const types = { n: () => ({ value: false }) };
    expect(
      await reasonsOf(graph(nodes, "seed > in.iterout_x; in.step > n.step; n > out.stop; n > out.x"), "", {
        types,
      }),
    ).toMatch(reason);
  });
});

test("a Flow's partial answer holds back the cell that asked, and is still known as partial when it is reused", async () => {
  const cells = [`await llm_query_batched(${prompts(3)})`, "done('Two of three.')"];
  const inner = new Flow({ model: answering((word) => (word === "1" ? tooLong() : "ok"), cells) });
  const outer = ["done(await llm_query('Go.', { model: 'inner' }))", "done('Told.')"];
  const { flow, run } = await driveCells(outer, undefined, { models: { inner } });
  const again = await importRun(await exportRun(await flow.drive(flow.start("Go.", { reuse: run }))));
  expect([run.result(), again.failedItems.length, again.usage.inputTokens]).toEqual(["Told.", 1, 0]);
});
