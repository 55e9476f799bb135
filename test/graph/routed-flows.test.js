import { DEFAULT_LIMITS, exportRun, Flow, importGraph, importRun, validateGraph } from "tabloom";
import { describe, expect, inject, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { constant, graph, linesOf, loop, output } from "../support/graphs.js";
import { freshStore, js, never, spyTool } from "../support/runs.js";
import { calls, replying, stage } from "../support/stages.js";
import { realDelay } from "../support/waiting.js";

const prompt = (content = "p", more = {}) => ["prompt", { content, ...more }];
const extracting = (...extractionSpec) =>
  prompt("p", {
    extractionSpec: extractionSpec.map((field) => (typeof field === "string" ? { field } : field)),
  });
const data = (path) => ({ var: `message.data.${path}` });
const call = (name, args) => calls({ name, args });

/** A flow whose first node is its entry. `conditions` go on its edges in order. */
function flowOf(nodes, edges, { conditions = [], ...fields } = {}) {
  const given = graph(nodes, edges, { entry: Object.keys(nodes)[0], ...fields });
  for (const [index, condition] of conditions.entries()) given.edges[index].condition = condition;
  return given;
}

async function walk(given, script, { inputs, asSelf, before, ...options } = {}) {
  const model = replying(script);
  const flow = new Flow({ model, ...options });
  await before?.(flow.records);
  return { flow, model, run: await flow.drive(flow.start(given, { inputs, asSelf })) };
}

const chain = (length, node = prompt(), fields = {}) => {
  const ids = Array.from({ length }, (_, index) => `n${index}`);
  return flowOf(
    Object.fromEntries(ids.map((id) => [id, node])),
    ids
      .slice(1)
      .map((id, index) => `n${index} -> ${id}`)
      .join(";"),
    fields,
  );
};

describe("routing", () => {
  const triage = flowOf(
    { classify: extracting({ field: "confidence", shape: "number" }), high: prompt("HIGH"), other: prompt() },
    "classify -next.1.high-> high; classify -> other",
    { conditions: [{ ">=": [data("confidence"), 0.8] }] },
  );

  test("takes the first edge whose condition fires, else the fall-through, and keeps what each saw", async () => {
    const { run, model } = await walk(triage, { classify: ['{"confidence": 0.9}'] });
    expect(run.hops).toEqual([
      {
        node: "classify",
        edgeOut: "next.1.high",
        startedAt: expect.any(Number),
        finishedAt: expect.any(Number),
        tokensSpent: 11,
        tried: [{ edge: "e1", name: "next.1.high", target: "high", saw: { "message.data.confidence": 0.9 } }],
      },
      {
        node: "high",
        edgeOut: null,
        startedAt: expect.any(Number),
        finishedAt: expect.any(Number),
        tokensSpent: 11,
      },
    ]);
    expect([model.seen("classify").join(), model.seen("high")]).toEqual([
      expect.not.stringContaining("HIGH"),
      ["user: HIGH"],
    ]);
    expect((await walk(triage, { classify: ["I cannot tell."] })).run.hops[0]).toMatchObject({
      edgeOut: "next",
      tried: [{ saw: { "message.data.confidence": null } }, { edge: "e2" }],
    });
  });

  test("completes the run where no edge fires", async () => {
    const { run } = await walk(flowOf({ a: prompt(), b: prompt() }, "a -> b", { conditions: [false] }), {
      a: ["the end"],
    });
    expect([run.status, run.result(), run.hops.map(({ edgeOut }) => edgeOut)]).toEqual([
      "COMPLETED",
      "the end",
      [null],
    ]);
  });

  test("inlines the content of references, unexpanded, and does not run them", async () => {
    const given = graph(
      {
        a: prompt("Ask {{x}}"),
        rules: { type: "prompt", label: "Rules", config: { content: "Be {{x}}." } },
        n: ["note", { markdown: "A note." }],
      },
      "a -documents-> rules; a -depends-on-> n",
    );
    const { model } = await walk(given, {}, { inputs: { x: "this" } });
    expect([model.requests.length, model.seen("a")]).toEqual([
      1,
      ["user: Ask this\n\n## Rules\nBe {{x}}.\n\n## n\nA note."],
    ]);
  });

  test.each([
    [{ missing: "message.data.absent" }, true],
    [{ missing: ["message.data.hint"] }, false],
    [{ "==": [data("absent"), null] }, true],
    [{ "==": [{ var: "output.value.n" }, 3] }, true],
    [{ "==": [{ var: "memory.config:limits.max" }, 5] }, true],
    [{ var: "memory.nothing.here" }, false],
    [
      {
        and: [
          { ">": [{ var: "now()" }, { var: "today()" }] },
          { "==": [{ today: [] }, { substr: [{ now: [] }, 0, 10] }] },
        ],
      },
      true,
    ],
    [{ some: [data("list"), { ">": [{ var: "" }, 1] }] }, true],
    [{ or: ["constructor", "hint.length", "list.map", "list.0.toFixed", "hint.__proto__"].map(data) }, false],
    [{ some: [data("list"), { var: "constructor.name" }] }, false],
    [{ in: ["__secret", { cat: [{ var: "message.data" }] }] }, false],
  ])("from any node, %j is %s", async (condition, fires) => {
    const given = flowOf({ a: constant({ n: 3 }), b: constant(0) }, "a -> b", { conditions: [condition] });
    const { run } = await walk(
      given,
      {},
      {
        inputs: { hint: "x", list: [1, 2], __secret: 1 },
        before: (records) => records.put("config:limits", { data: { max: 5 } }),
      },
    );
    expect([run.status, linesOf(run, "b").length]).toEqual(["COMPLETED", Number(fires)]);
  });

  const deep = Array.from({ length: 100 }).reduce((rule) => ({ "!": rule }), true);
  test.each([
    [{ or: [true, { nope: [] }] }, 'unknown operator "nope"'],
    [{ log: 1 }, 'unknown operator "log"'],
    [{ "var.constructor": [] }, "unknown operator"],
    [{ var: "confidence" }, "in no scope"],
    [{ missing: ["exceptions.0"] }, "reserved"],
    [data("__plumbing"), "reserved"],
    [{ "==": [1, 1], "!=": [1, 2] }, "must have one key"],
    [deep, "64 levels"],
  ])("a condition is refused at load: %#", async (condition, message) => {
    const { run, model } = await walk(
      flowOf({ a: prompt(), b: prompt() }, "a -> b", { conditions: [condition] }),
    );
    expect([run.failure, model.requests]).toEqual([
      { code: "EDGE_CONDITION_ERROR", message: expect.stringContaining(message) },
      [],
    ]);
  });

  test.each([
    [{ var: { cat: ["no", "scope"] } }, "in no scope"],
    [
      { reduce: [Array(40).fill(0), { merge: [{ var: "accumulator" }, { var: "accumulator" }] }, [1]] },
      "too much work",
    ],
  ])(
    "a condition that cannot be evaluated fails the run, and never falls through: %#",
    async (condition, message) => {
      const { run } = await walk(
        flowOf({ a: prompt(), b: prompt() }, "a -next.1-> b; a -> b", { conditions: [condition] }),
      );
      expect([run.failure, linesOf(run, "b")]).toEqual([
        { code: "EDGE_CONDITION_ERROR", message: expect.stringContaining(message) },
        [],
      ]);
    },
  );

  test("a cycle goes round until its condition lets it out, and what follows it fires once", async () => {
    const given = flowOf(
      {
        draft: prompt("Write {{feedback}}"),
        review: extracting({ field: "ok", shape: "boolean" }, "feedback"),
        publish: prompt("{{final}}"),
        o: output("o"),
      },
      "review -next.1-> publish; review -> draft; draft -> review; draft.text > publish.final; publish.text > o",
      { conditions: [data("ok")] },
    );
    const { run, model } = await walk(given, {
      draft: ["v1", "v2"],
      review: ['{"ok": false, "feedback": "more"}', '{"ok": true}'],
      publish: [({ messages }) => messages[0].content],
    });
    expect([run.result(), model.seen("draft"), run.log.filter(({ status }) => status === "skipped")]).toEqual(
      [{ o: "v2" }, ["user: Write more"], []],
    );
  });
});

describe("message.data", () => {
  test("is the inputs under what was extracted, without plumbing, and is inserted once and unescaped", async () => {
    const template =
      "{{intent}} {{hint}} {{__x}}{{message.data.hint}} {{{list}}} {{#list}}[{{.}}]{{/list}}{{^absent}}-{{/absent}}|{{constructor}}{{hint.length}}{{list.map}}{{#toString}}!{{/toString}}";
    const inputs = { intent: "hinted", hint: "<a> & {{intent}}", __x: 1, list: [1, 2] };
    const { run, model } = await walk(
      flowOf({ a: extracting("intent"), b: prompt(template) }, "a -> b"),
      { a: ['{"intent": "found", "extra": 1}'] },
      { inputs },
    );
    expect([run.data, model.seen("b")]).toEqual([
      { intent: "found" },
      ["user: found <a> & {{intent}} <a> & {{intent}} [1,2] [1][2]-|"],
    ]);
  });

  test.each([
    [
      "number",
      [0.9, "0.9", " -3 "],
      [0.9, 0.9, -3],
      ["high", "", "1,5", "0x10", "12345678901234567890", true, null],
    ],
    ["boolean", [false, "True"], [false, true], ["yes", 1]],
    ["string[]", [["a"], [1]], [["a"], ["1"]], ["a", [{}]]],
    ["date", ["x", 5], ["x", "5"], [["x"], null]],
    [undefined, ["x"], ["x"], [{}]],
  ])(
    "a %s field is converted where that is exact, and else left out",
    async (shape, given, converted, wrong) => {
      const extractedFrom = async (f) =>
        (
          await walk(flowOf({ a: extracting({ field: "f", shape }) }), {
            a: [`Here: ${JSON.stringify({ f })}`],
          })
        ).run.data;
      expect(await Promise.all([...given, ...wrong].map(extractedFrom))).toEqual([
        ...converted.map((f) => ({ f })),
        ...wrong.map(() => ({})),
      ]);
    },
  );

  test("an extraction asks for structured output, with each field's description", async () => {
    const { model } = await walk(
      flowOf({ a: extracting({ field: "n", shape: "number", description: "how many" }) }),
    );
    expect(model.requests[0].responseSchema.properties.n).toEqual({
      anyOf: [{ type: "number" }, { type: "null" }],
      description: "how many",
    });
    expect(model.seen("a")[0]).toContain('- "n" (number): how many');
  });

  test.each([
    ...["exception", "exceptions", "exceptions.a", "exception[0]", "__x"].map((field) => [
      extracting(field),
      "reserved",
    ]),
    [prompt("p", { extractionSpec: [{}] }), '"extractionSpec.0.field" is missing'],
    [
      prompt("p", { extractionSpec: [{ field: "a" }], tools: ["read_record"] }),
      "both tools and an extractionSpec",
    ],
    [prompt("p", { tools: ["read_recrod"] }), '"read_recrod"'],
    [prompt("{{#open}}"), "does not parse"],
  ])("%j fails at load, before any model call", async (node, message) => {
    const { run, model } = await walk(flowOf({ first: prompt(), a: node }, "first -> a"));
    expect([run.failure, model.requests]).toEqual([
      { code: "NODE_LOAD_FAILED", message: expect.stringContaining(message) },
      [],
    ]);
  });

  test("a field that only begins like a reserved one is fine", () => {
    expect(validateGraph(flowOf({ a: extracting("exceptional") }))).toEqual([]);
  });
});

describe("tools", () => {
  const ALL = ["read_record", "create_record", "update_record"];
  const using = (tools = ALL, fields = {}) => flowOf({ a: prompt("p", { tools }) }, "", fields);

  test("create, update with a shallow merge, read and log; writes cost an action, and log and fail are always on", async () => {
    const script = [
      call("create_record", {
        urn: "local::crm::tasks:1",
        name: "Task",
        tags: ["t"],
        data: { keep: 1, nested: { a: 1 } },
      }),
      call("update_record", { urn: "crm::tasks:1", content: "text", data: { nested: { b: 2 } } }),
      call("create_record", { urn: "x", name: "n", abstract: "a".repeat(2001) }),
      call("create_record", { urn: "x" }),
      call("log", { message: "made it" }),
      call("read_record", { urn: "crm::tasks:1" }),
    ];
    const { run, flow, model } = await walk({ ...using(), limits: { actions: 50 } }, { a: script });
    const record = await flow.records.get("crm::tasks:1");
    expect(record).toMatchObject({
      urn: "local::crm::tasks:1",
      name: "Task",
      nodeType: "record",
      content: "text",
      tags: ["t"],
      createdBy: `run:${run.id}`,
    });
    expect([record.data, JSON.parse(model.requests.at(-1).messages.at(-1).content)]).toEqual([
      { keep: 1, nested: { b: 2 } },
      record,
    ]);
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual([...ALL, "log", "fail"]);
    expect(run.hops[0].toolCalls.map(({ ok }) => ok)).toEqual([true, true, false, false, true, true]);
    expect([run.hops[0].logs, run.hops[0].toolCalls[0], run.record.budgetActions]).toEqual([
      ["made it"],
      { name: "create_record", ok: true, ms: expect.any(Number) },
      47,
    ]);
  });

  test("at the cap of tool steps the loop ends, and the last text stands", async () => {
    const looking = spyTool("look", () => "seen", { repeatable: true });
    const script = {
      a: Array.from({ length: 20 }, (_, step) => ({ ...calls("look"), text: `step ${step}` })),
    };
    const capped = async (limits) =>
      (await walk(using(["look"], { limits }), script, { tools: [looking] })).run.result();
    expect([
      await capped({}),
      await capped({ toolStepsPerHop: 2 }),
      await capped({ toolStepsPerHop: 0 }),
    ]).toEqual(["step 7", "step 1", "step 7"]);
  });

  test.each([
    ["another store", "other::m::x", false, false],
    ["a locked memory", "vault::x", true, false],
    ["a private memory", "mine::x", false, false],
    ["a private memory, as its user", "mine::x", true, true],
  ])("reaching %s", async (_, urn, asSelf, allowed) => {
    const before = (records) =>
      Promise.all([records.setAccess("vault", "locked"), records.setAccess("mine", "private")]);
    const reading = await walk(using(), { a: [call("read_record", { urn })] }, { asSelf, before });
    const writing = await walk(
      flowOf({ a: prompt("p", { output: { writeTo: urn } }) }),
      {},
      { asSelf, before },
    );
    expect([reading.run.failure?.code, writing.run.failure?.code]).toEqual(
      allowed ? [undefined, undefined] : ["ACTIVATION_DENIED", "OUTPUT_WRITE_FAILED"],
    );
  });

  test("an imported run does not act for the user", async () => {
    expect(
      (await importRun(await exportRun(new Flow().start(using(), { asSelf: true })))).settings.asSelf,
    ).toBeUndefined();
  });

  test("fail is AUTHOR_FAIL, and a tool that throws is TOOL_FAILED and is not tried again", async () => {
    const boom = spyTool("boom", () => Promise.reject(new Error("bang")));
    expect((await walk(using(), { a: [call("fail", { reason: "Spam." })] })).run.failure).toEqual({
      code: "AUTHOR_FAIL",
      message: expect.stringContaining("Spam."),
    });
    expect([
      (await walk(using(["boom"]), { a: [calls("boom")] }, { tools: [boom] })).run.failure.code,
      boom.calls.length,
    ]).toEqual(["TOOL_FAILED", 1]);
    expect((await walk(using(), { a: [call("update_record", { urn: "absent" })] })).run.failure.code).toBe(
      "TOOL_FAILED",
    );
  });

  test("importGraph takes Hadron's names", async () => {
    const node = {
      id: "a",
      loc: "flow:a",
      content: "p",
      data: {
        tools: ["hadron_create_node", "hadron_read_node", "hadron_update_node"],
        output: { writeTo: "x" },
      },
    };
    expect(importGraph(JSON.stringify({ nodes: [node] })).nodes).toEqual([
      {
        id: "a",
        loc: "flow:a",
        type: "prompt",
        config: {
          content: "p",
          tools: ["create_record", "read_record", "update_record"],
          output: { writeTo: "x" },
        },
      },
    ]);
  });
});

describe("output", () => {
  const appending = flowOf({ a: prompt("p", { output: { writeTo: "flow:alerts", mode: "append" } }) });

  test("only a node that declares it writes in mid-flow, and the last always does", async () => {
    const given = flowOf(
      { a: prompt(), b: prompt("p", { output: { writeTo: "flow:alerts" } }), c: prompt() },
      "a -> b; b -> c",
      { memory: "ops" },
    );
    const { run, flow } = await walk(
      given,
      { b: ["B"], c: ["C"] },
      { before: (records) => records.put("ops::flow:alerts", { content: "old", tags: ["kept"] }) },
    );
    expect(await flow.records.list("ops")).toMatchObject([
      { loc: "flow:alerts", name: "alerts", content: "B", tags: ["kept"] },
      { loc: `runs:${run.id}`, name: run.id, content: "C", nodeType: "record", createdBy: `run:${run.id}` },
    ]);
    expect(run.record.curNodeUrn).toBe(`local::ops::runs:${run.id}`);
  });

  test("runs that append to one record at once lose nothing", async () => {
    const store = await freshStore();
    const stores = [store, await freshStore(store.name)];
    await Promise.all(
      Array.from({ length: 10 }, (_, n) => walk(appending, { a: [`#${n}`] }, { store: stores[n % 2] })),
    );
    expect((await store.records.get("flow:alerts")).content.split("\n\n---\n\n").sort()).toEqual(
      Array.from({ length: 10 }, (_, n) => `#${n}`),
    );
  });

  test("a crash at any write of a hop leaves exactly one append after resuming", async () => {
    const { put } = IDBObjectStore.prototype;
    let crashes = 0;
    for (let survives = 0, crashed = true; crashed; survives++) {
      const store = await freshStore();
      const start = new Flow().start(appending);
      await store.save(start);
      // From some write on, nothing reaches the disk any more, as when the tab is gone.
      let left = survives;
      const spy = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(function (...args) {
        if (left-- <= 0) throw new DOMException("Gone.", "AbortError");
        return put.apply(this, args);
      });
      // The model takes long enough for the hop's start to be a write of its own.
      await new Flow({ model: () => realDelay(60, "once"), store })
        .drive(start)
        .finally(() => spy.mockRestore());
      crashed = left < 0;
      crashes += Number(crashed);
      const run = await new Flow({ model: () => "once", store }).drive(await store.load(start.id));
      expect([run.status, (await store.records.get("flow:alerts")).content]).toEqual(["COMPLETED", "once"]);
    }
    expect(crashes).toBeGreaterThan(6);
  });
});

describe("budgets", () => {
  const costing = (tokens) => () => ({ text: "ok", usage: { inputTokens: tokens - 1, outputTokens: 1 } });

  test("the defaults", () => {
    expect(DEFAULT_LIMITS).toEqual({ tokens: 2_000_000, agents: 2000, maxHops: 50, toolStepsPerHop: 8 });
  });

  test("the first hop is free, each further one costs an action, and so does a write", async () => {
    expect((await walk(chain(3, prompt(), { limits: { actions: 50 } }))).run.record).toMatchObject({
      budgetActions: 47,
      budgetTokens: 2_000_000 - 33,
      attempts: 1,
      status: "COMPLETED",
    });
    const { run, flow, model } = await walk(
      chain(3, prompt("p", { output: { writeTo: "x" } }), { limits: { actions: 3 } }),
    );
    expect([
      run.failure.code,
      model.requests.length,
      run.record.curNodeUrn,
      run.record.budgetActions,
    ]).toEqual(["ACTIVATION_DENIED", 2, "n2", 0]);
    expect((await flow.retry(run, { limits: { actions: 5 } })).record).toMatchObject({
      status: "COMPLETED",
      attempts: 2,
      budgetActions: 0,
    });
  });

  test("each call is capped at what is left, and at 32,000, and none starts once the budget is spent", async () => {
    const caps = [];
    const { run } = await walk(
      chain(5, prompt(), { limits: { tokens: 100_000 } }),
      {},
      { model: ({ maxTokens }) => caps.push(maxTokens) && costing(40_000)() },
    );
    expect([caps, run.failure.code, run.record.budgetTokens]).toEqual([
      [32_000, 32_000, 20_000],
      "ACTIVATION_DENIED",
      0,
    ]);
  });

  test("a limit bounds the whole run, through all iterations", async () => {
    const looping = (limits) =>
      graph(
        { c: constant(0), ...loop("l", { budget: 60 }), p: prompt() },
        "c > lIn.init_x; lIn -> p; p.text > lOut.x",
        { limits },
      );
    const ends = async (limits) =>
      (await walk(looping(limits), {}, { model: costing(30_000) })).run.failure?.code;
    expect([
      await ends({}),
      await ends({ tokens: 100_000 }),
      await ends({ actions: 50 }),
      await ends({ tokens: -1 }),
    ]).toEqual([undefined, "ACTIVATION_DENIED", "ACTIVATION_DENIED", undefined]);
  });

  test("a cycle with no model in it ends at 50 hops", async () => {
    const { run } = await walk(flowOf({ a: constant(0), b: constant(0) }, "a -> b; b -> a"));
    expect([run.failure.code, run.hops.length]).toEqual(["MAX_HOPS_EXCEEDED", 50]);
  });

  test("a run times out at its limit", async () => {
    const clock = manualClock();
    const script = { n0: [() => never(clock.advance(30))] };
    expect(
      (await walk(chain(1, prompt(), { limits: { timeoutMs: 30 } }), script, { clock })).run,
    ).toMatchObject({ status: "TIMED_OUT", failure: { code: "TIMEOUT" } });
  });

  test("the trail, the data, the checkpoint and the budgets can be read in mid-run, and after a cancellation", async () => {
    const stop = new AbortController();
    let seen;
    const look = () => {
      seen = start.latest.record;
      return never(stop.abort());
    };
    const flow = new Flow({ model: replying({ a: ['{"k": "v"}'], b: [look] }) });
    const start = flow.start(
      flowOf({ a: extracting("k"), b: prompt() }, "a -> b", { limits: { actions: 50 } }),
    );
    const { record } = await flow.drive(start, { signal: stop.signal });
    expect(start.record.curNodeUrn).toBe("a");
    expect(seen).toMatchObject({
      status: "RUNNING",
      curNodeUrn: "b",
      data: { k: "v" },
      hops: [{ node: "a" }],
      budgetTokens: 1_999_989,
      budgetActions: 49,
      finishedAt: undefined,
    });
    expect(record).toMatchObject({ status: "CANCELLED", curNodeUrn: "b", finishedAt: expect.any(Number) });
  });
});

describe("against a server", () => {
  async function through(plan, node, config) {
    const [name, { strict }] = [crypto.randomUUID(), inject("urls")];
    const { run } = await walk(
      flowOf({ a: node }),
      {},
      {
        model: { provider: "openai-compatible", model: "m", baseUrl: `${strict}/${name}/${plan}`, ...config },
      },
    );
    return { run, bodies: (await (await fetch(`${strict}/log/${name}`)).json()).map(({ body }) => body) };
  }

  test("a cap or a schema that the model refuses is left out, and a known cap is kept to", async () => {
    const { run, bodies } = await through("cap-too-high,no-schemas,ok", extracting("a"));
    expect([run.status, bodies.map((body) => [body.max_tokens, body.response_format?.type])]).toEqual([
      "COMPLETED",
      [
        [32_000, "json_schema"],
        [undefined, "json_schema"],
        [undefined, undefined],
      ],
    ]);
    expect((await through("ok", prompt(), { maxOutputTokens: 4096 })).bodies[0].max_tokens).toBe(4096);
  });

  test("a model without tools is NO_TOOL_SUPPORT, and any other refusal LLM_FAILED", async () => {
    const node = prompt("p", { tools: ["read_record"] });
    const runs = await Promise.all([
      through("no-tools", node),
      through("ok", node, { tools: false }),
      through("401", node),
    ]);
    expect(runs.map(({ run }) => run.failure.code)).toEqual([
      "NO_TOOL_SUPPORT",
      "NO_TOOL_SUPPORT",
      "LLM_FAILED",
    ]);
  });

  test.each([
    ["anthropic", "claude-sonnet-4-5", "/v1"],
    ["openai", "gpt-5", "/v1"],
    ["google", "gemini-2.5-flash", "/v1beta"],
    ["bedrock", "us.anthropic.claude-sonnet-4-5", ""],
    ["openai-compatible", "llama", "/v1"],
  ])("the tool loop runs on %s", async (provider, model, path) => {
    const given = flowOf({ a: prompt("Use the log tool.", { tools: ["read_record"] }) });
    const { run } = await walk(
      given,
      {},
      { model: { provider, model, apiKey: "sk-test-key", baseUrl: inject("urls").aimock + path } },
    );
    expect([run.failure, run.result(), run.hops[0]?.logs]).toEqual([undefined, "It is logged.", ["noted"]]);
  });
});

test("a schedule that cannot be read is refused", async () => {
  const flow = new Flow();
  await expect(flow.schedule(chain(1), { name: "n", cron: "every day" })).rejects.toThrow("cannot be read");
  await expect(
    flow.schedule(chain(1), { name: "n", cron: "0 9 * * *", timeZone: "Mars/Olympus" }),
  ).rejects.toThrow("cannot be read");
});

test("one graph of all four systems resumes after a reload at any step, and repeats no call", async () => {
  const nodes = {
    triage: extracting("topic"),
    other: prompt(),
    ...loop("l", { budget: 2 }),
    research: ["agent", { query: "Look into it." }],
    advise: "advise",
  };
  const edges =
    "triage -next.1-> lIn; triage -> other; triage.data > lIn.init_x; lIn.step > research.step; research.result > lOut.x; lOut -> advise; lOut.final_x > advise.finding";
  const given = flowOf(nodes, edges, { conditions: [{ "==": [data("topic"), "logs"] }] });
  const advise = stage("advise", { getPrompt: ({ inputs }) => `Found ${inputs.finding}.` });
  const asked = [];
  function model({ agentId, messages }) {
    asked.push(`${agentId} ${messages.length}`);
    if (agentId === "triage") return '{"topic": "logs"}';
    if (agentId === "advise")
      return messages.length > 2
        ? call("terminate_session", { message: messages[0].content })
        : "Anything else?";
    if (agentId.includes(".")) return js("done(INPUTS.n * 2)");
    return js(
      messages.length === 2
        ? "const n = INPUTS.step + 20"
        : "done((await launch_subagents([{ query: 'q', inputs: { n } }]))[0])",
    );
  }
  const store = await freshStore();
  let run = new Flow({ nodeTypes: [advise] }).start(given);
  while (!run.finished) {
    const flow = new Flow({ model, store, nodeTypes: [advise] });
    run = await store.load((await (run.status === "WAITING" ? flow.send(run, "No.") : flow.step(run))).id);
    flow.dispose();
  }
  expect([run.result(), asked.length, new Set(asked).size]).toEqual(["Found 42.", 9, 9]);
});

test("a payload field named message can be rendered", async () => {
  const model = replying();
  await new Flow({ model }).run(
    graph({ a: prompt("Classify: {{message}}, {{message.data.message}}") }, "", { entry: "a" }),
    { inputs: { message: "It is down" } },
  );
  expect(model.seen("a")).toEqual(["user: Classify: It is down, It is down"]);
});

test("parallel hops keep within limits.actions", async () => {
  const wired = graph(
    {
      c: ["constant", { value: 1 }],
      a: prompt("a", { extractionSpec: [{ field: "x" }] }),
      b: prompt("b", { extractionSpec: [{ field: "x" }] }),
    },
    "c > a.in; c > b.in",
  );
  // The second hop gets its reply while the first is writing, and so has not ended.
  const writing = Promise.withResolvers();
  const flow = new Flow({ model: replying({ b: [() => writing.promise] }), limits: { actions: 1 } });
  flow.subscribe(({ event }) => event?.name === "write_output" && writing.resolve("late"));
  const run = await flow.drive(flow.start(wired));
  expect([
    run.failure.code,
    run.record.budgetActions,
    (await flow.records.get(`runs:${run.id}`))?.content,
  ]).toEqual(["ACTIVATION_DENIED", 0, "ok"]);
});

test("a failed hop's writes count against limits.actions", async () => {
  const turn = (n) => [call("create_record", { urn: `r${n}`, name: "r" }), call("fail", { reason: "no" })];
  const flow = new Flow({ model: replying({ a: [1, 2, 3].flatMap(turn) }), limits: { actions: 1 } });
  let run = flow.start(
    graph({ a: prompt("p", { tools: ["create_record"] }) }, "", { entry: "a", requiresUserMessage: true }),
  );
  for (const text of ["1", "2", "3"]) run = await flow.send(run, text);
  expect((await flow.records.list()).length).toBe(1);
});

test("the record shows a spent token budget", async () => {
  const big = { ...call("log", { message: "x" }), usage: { inputTokens: 60000, outputTokens: 0 } };
  const flow = new Flow({ model: replying({ a: [big, big] }), limits: { tokens: 100_000 } });
  const run = await flow.drive(
    flow.start(graph({ a: prompt("p", { tools: ["read_record"] }) }, "", { entry: "a" })),
  );
  expect([run.failure.code, run.record.budgetTokens]).toEqual(["ACTIVATION_DENIED", 0]);
});
