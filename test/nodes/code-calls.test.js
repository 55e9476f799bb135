// What code in a graph can call: tools, models, a person, its containers, and a stop.
import { exportRun, Flow, findJson, importRun, RECORD_TOOLS, validateGraph } from "tabloom";
import { describe, expect, test } from "vitest";
import { constant, graph, linesOf, loop, outcome, output, walk } from "../support/graphs.js";
import { freshStore, never, resultOf, spyTool } from "../support/runs.js";
import { calls, replying } from "../support/stages.js";

const TALLY = {
  containers: [{ id: "tally", states: { sum: { type: "counter", reset_on: ["again"] } } }],
  access_grants: [{ node_id: "n", container_id: "tally" }],
};
const alone = (code, more) => graph({ n: ["code", { code }], out: output("x") }, "n > out", more);
const shout = ({ messages }) => messages.at(-1).content.toUpperCase();

function failsOnce(name, message = "Failed to fetch") {
  const tool = spyTool(name, () => (tool.calls.length > 1 ? "ok" : Promise.reject(new Error(message))));
  return tool;
}

describe("a code node", () => {
  test("calls tools and models, side by side and in turn", async () => {
    const tools = [spyTool("double", ({ n }) => 2 * n)];
    const code = `
      const [a, b] = await Promise.all([double({ n: 1 }), double({ n: 2 })]);
      return { value: [await double({ n: a + b }), await llm_query("hi"), await llm_query_batched(["a", "b"])] };`;
    expect(await outcome(alone(code), { tools, model: shout })).toEqual({ x: [12, "HI", ["A", "B"]] });
  });

  test.each(["return {}", "await look(); return {}", "stop()"])(
    "makes the calls that it did not await, before %j",
    async (end) => {
      const send = spyTool("send");
      const code = `for (let i = 0; i < 5; i++) send({ i }); ${end}`;
      const { run } = await walk(alone(code), { tools: [send, spyTool("look")], maxConcurrency: 2 });
      expect([run.status, send.calls.length]).toEqual(["COMPLETED", 5]);
    },
  );

  test.each(["await look(); return {}", "stop()"])(
    "waits for approval of a call that it did not await, before %j",
    async (end) => {
      const tools = [spyTool("pay", () => 1, { needsApproval: true }), spyTool("look")];
      expect((await walk(alone(`pay(); ${end}`), { tools })).run.status).toBe("WAITING");
    },
  );

  test.each([
    ["send(); return {}", 1],
    ["send(); await look(); await look(); return {}", 1],
    ["await send().catch(() => {}); return {}", 0],
    ["await Promise.allSettled([send()]); return {}", 0],
  ])("lists a failed call only if nothing caught it: %s", async (code, count) => {
    const { run } = await walk(alone(code), { tools: [failsOnce("send"), spyTool("look")] });
    expect([run.status, run.failedItems.length]).toEqual(["COMPLETED", count]);
  });

  test("is told if a tool has the name of a builtin, and calls neither", async () => {
    const emit = spyTool("emit");
    expect((await outcome(alone("await emit({})"), { tools: [emit] })).message).toMatch(/both a builtin and/);
    expect(emit.calls).toEqual([]);
  });

  test("can give up on a query with a timer, even with one slot", async () => {
    const code =
      "return { value: await Promise.race([llm_query('hi'), new Promise((r) => setTimeout(r, 1, 'late'))]) }";
    expect(await outcome(alone(code), { model: never, maxConcurrency: 1 })).toEqual({ x: "late" });
  });

  test("goes on after a reload with its variables, its clock and its random numbers, and repeats nothing", async () => {
    const store = await freshStore();
    const send = spyTool("send");
    const code = `
      const stamp = [Date.now(), Math.random()];
      await send({ stamp });
      return { value: { stamp, answer: await ask_user("Go on?") } };`;
    const { run } = await walk(alone(code), { tools: [send], store });
    const loaded = await store.load(run.id);
    const done = await new Flow({ tools: [send], store }).drive(loaded.answer(loaded.questions[0], "yes"));
    expect(send.calls).toHaveLength(1);
    expect(done.result()).toEqual({ x: { ...send.calls[0], answer: "yes" } });
  });

  test("has a retry make only the call that failed", async () => {
    const charge = spyTool("charge");
    const mail = spyTool("mail", () =>
      mail.calls.length > 1 ? "sent" : Promise.reject(new Error("It is down.")),
    );
    const code = "await charge({ at: Date.now() }); return { value: await mail() }";
    const { flow, run } = await walk(alone(code), { tools: [charge, mail] });
    expect(run.failure.message).toMatch(/It is down/);
    expect((await flow.retry(run)).result()).toEqual({ x: "sent" });
    expect([charge.calls.length, mail.calls.length]).toEqual([1, 2]);
  });

  test("has a retry leave alone a failure that it dealt with, although the last one reads the same", async () => {
    const tools = [failsOnce("card"), spyTool("bank"), failsOnce("mail")];
    const { flow, run } = await walk(alone("try { await card() } catch { await bank() } await mail()"), {
      tools,
    });
    expect((await flow.retry(run)).status).toBe("COMPLETED");
    expect(tools.map(({ calls }) => calls.length)).toEqual([1, 1, 2]);
  });

  test.each(["{ cause }", "{}"])(
    "has a retry make the call again whose error it wrapped, with %s",
    async (options) => {
      const tools = [failsOnce("mail"), spyTool("note")];
      const code = `try { await mail() } catch (cause) { await note(); throw new Error("No mail", ${options}) }`;
      const { flow, run } = await walk(alone(code), { tools });
      expect((await flow.retry(run)).status).toBe("COMPLETED");
      expect(tools.map(({ calls }) => calls.length)).toEqual([2, 1]);
    },
  );

  test.each(["1", "Date.now()"])(
    "has a retry repeat no side effect that ran beside the failure, with the argument %s",
    async (at) => {
      const tools = [failsOnce("mail"), spyTool("look", () => 1, { repeatable: true }), spyTool("charge")];
      const code = `
      const [mailed] = await Promise.allSettled([mail(), look().then(() => charge({ at: ${at} }))]);
      if (mailed.reason) throw mailed.reason;`;
      const { flow, run } = await walk(alone(code), { tools });
      expect((await flow.retry(run)).status).toBe("COMPLETED");
      expect(tools.map(({ calls }) => calls.length)).toEqual([2, 1, 1]);
    },
  );

  test("goes on from any event in a branch, with the same result", async () => {
    const tools = [spyTool("double", ({ n }) => 2 * n)];
    const code =
      "const [a, b] = await Promise.all([double({ n: 1 }), llm_query('x')]); return { value: [await double({ n: a }), b] }";
    const { flow, run } = await walk(
      graph({ n: ["code", { code }], m: ["code", { code }], out: output("x") }, "n > out"),
      { tools, model: shout },
    );
    for (let length = 1; length < run.events.length; length++) {
      const cut = new run.constructor(run.journal.fork(length));
      const result = (await flow.drive(cut)).result();
      // A side effect that was under way at the cut has an unknown outcome.
      if (result) expect(result).toEqual({ x: [4, "X"] });
      else expect(cut.latest.failure.code).toBe("OUTCOME_UNKNOWN");
    }
  });

  test("lists a query that failed in a batch", async () => {
    const model = (request) => (shout(request) === "B" ? { text: "", blocked: true } : "fine");
    const code = "return { value: (await llm_query_batched(['a', 'b'])).map((one) => one instanceof Error) }";
    const { run } = await walk(alone(code), { model });
    expect([run.result(), run.failedItems.length]).toEqual([{ x: [false, true] }, 1]);
  });

  test.each([
    ["await llm_query('a')", "LLM_FAILED"],
    ["await llm_query('a').catch(() => { throw new Error('Mine.') })", "NODE_FAILED"],
  ])("fails as the model did only if it lets the model's error through: %s", async (code, expected) => {
    const model = () => Promise.reject(Object.assign(new Error("No."), { status: 400 }));
    const { run } = await walk(alone(code), { model });
    expect(run.failure.code).toBe(expected);
  });

  test("waits for approval of a tool that needs it", async () => {
    const pay = spyTool("pay", () => "paid", { needsApproval: true });
    const { flow, run } = await walk(alone("return { value: await pay() }"), { tools: [pay] });
    expect([run.status, pay.calls]).toEqual(["WAITING", []]);
    expect((await flow.drive(run.answer(run.questions[0], true))).result()).toEqual({ x: "paid" });
  });

  test("uses the containers that it was granted, and no other", async () => {
    const code = `
      const tally = container("tally");
      tally.write("sum", 5);
      await emit("again");
      tally.write("sum", 2);
      const value = await tally.read("sum");
      tally.write("sum", 1);
      return { value };`;
    const { flow, run } = await walk(alone(code, TALLY));
    expect([run.result(), flow.inspect(run).containers]).toEqual([{ x: 2 }, { tally: { sum: 3 } }]);
    const ungranted = alone("container('tally').write('sum', 1); return {}", {
      containers: TALLY.containers,
    });
    expect((await outcome(ungranted)).message).toMatch(/no grant for the container "tally"/);
  });

  test("stops its loop at once, and keeps its state", async () => {
    const after = spyTool("after");
    const code =
      "state.turns = (state.turns ?? 0) + 1; if (inputs.step === 2) stop(); await after(); return { value: 1 }";
    const looped = graph(
      { seed: constant(0), ...loop("l"), n: ["code", { code }] },
      "seed > lIn.init_x; lIn.step > n.step; n > lOut.x",
    );
    const { flow, run } = await walk(looped, { tools: [after] });
    expect([run.status, linesOf(run, "lOut").at(-1).endedBy, after.calls.length]).toEqual([
      "COMPLETED",
      "node",
      2,
    ]);
    expect(flow.inspect(run).nodes.n).toEqual({ turns: 3 });
  });
});

test("a chat node's hooks and tools have the same, and a tool's write outlasts a retry that does not run it again", async () => {
  const look = spyTool("look", () => 4);
  const tools = [{ name: "count", code: "container('tally').write('sum', await look()); return 'ok'" }];
  const hooks = { onResponse: "return response + (await container('tally').read('sum'))" };
  const chat = graph({ n: ["chat", { prompt: "p", tools, hooks }] }, "", { ...TALLY, entry: "n" });
  const model = replying({ n: [calls("count"), Object.assign(new Error("no"), { status: 400 }), "Sum: "] });
  const { flow, run } = await walk(chat, { model, tools: [look] });
  expect(run.failure.code).toBe("LLM_FAILED");
  expect([(await flow.retry(run)).reply, look.calls.length]).toEqual(["Sum: 4", 1]);
});

test("the record tools are ordinary tools, which an agent can be given", async () => {
  const cell =
    "await create_record({ urn: 'a', name: 'A', content: 'x' }); done((await read_record({ urn: 'a' })).content)";
  expect(await resultOf(cell, { tools: RECORD_TOOLS })).toBe("x");
});

test("an idempotent tool that was cut off is called again with the same key", async () => {
  const stop = new AbortController();
  const keys = [];
  const run = (_, { idempotencyKey }) => {
    if (keys.push(idempotencyKey) > 1) return "paid";
    stop.abort();
    return never();
  };
  const flow = new Flow({ tools: [{ name: "pay", description: "", idempotent: true, run }] });
  const stopped = await flow.drive(flow.start(alone("return { value: await pay() }")), {
    signal: stop.signal,
  });
  expect((await flow.retry(stopped)).result()).toEqual({ x: "paid" });
  expect(keys).toEqual([expect.any(String), keys[0]]);
});

test.each([
  [
    "llmCall",
    { prompt: "Say {{word}}", model: "b" },
    { template: "Say {word}", profile: "b" },
    { prompt: "Say {word}", model: "b", profile: "" },
  ],
  ["prompt", { prompt: "Say {{word}}", model: "b" }, { content: "Say {{word}}", profile: "b" }],
])("a %s node reads its config in either spelling", async (type, ...configs) => {
  for (const config of configs) {
    const given = graph({ w: constant("hi"), n: [type, config] }, "w > n.word");
    expect(await outcome(given, { models: { b: shout } })).toBe("SAY HI");
    expect(validateGraph(given, { models: ["a"] })[0].message).toMatch(
      /names "b", which is not among the Flow's models/,
    );
  }
});

test("the log shows the node whose call has failed the run, and shows it fired after a retry", async () => {
  const { run } = await walk(alone("return { value: await llm_query('hi') }"));
  expect([run.failure.missingModel, run.log[0].status]).toEqual(["default", "failed"]);
  expect((await new Flow({ model: shout }).retry(run)).log[0].status).toBe("fired");
});

test.each([
  { toolCalls: [{ name: "look", args: {}, id: 1 }] },
  { cachedTokens: null },
  { cachedTokens: Number.NaN },
])("a run whose model function gave %j can be exported and imported", async (oddity) => {
  const model = replying({
    n: [{ text: "Hi.", ...oddity }],
    a: [{ text: "```js\ndone(1)\n```", cachedTokens: oddity.cachedTokens }],
  });
  const both = graph({ n: ["chat", { prompt: "p", tools: ["look"] }], a: ["agent", { prompt: "Go." }] }, "", {
    entry: "n",
  });
  const { run } = await walk(both, { model, tools: [spyTool("look")] });
  expect([run.failure, (await importRun(await exportRun(run))).events]).toEqual([undefined, run.events]);
});

test.each([
  ['{"approved": false, "previous": {"approved": true},}', undefined],
  ['Here: {"approved": false, "previous": {"approved": true}', undefined],
  ['[{"a": 1},]', undefined],
  ['As [1] says {roughly}: {"a": {"b": 1}}.', { a: { b: 1 } }],
  ['Say {"a": 1}, or better:\n```json\n{"a": 2}\n```', { a: 2 }],
])("the JSON in %j is %j, and never a part of a broken whole", (reply, value) => {
  expect(findJson(reply)?.value).toEqual(value);
});
