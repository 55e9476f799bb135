// What code in a graph can call: tools, models, a person, its containers, and a stop.
import { Flow, RECORD_TOOLS, validateGraph } from "tabloom";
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

describe("a code node", () => {
  test("calls tools and models, side by side and in turn", async () => {
    const tools = [spyTool("double", ({ n }) => 2 * n)];
    const code = `
      const [a, b] = await Promise.all([double({ n: 1 }), double({ n: 2 })]);
      return { value: [await double({ n: a + b }), await llm_query("hi"), await llm_query_batched(["a", "b"])] };`;
    expect(await outcome(alone(code), { tools, model: shout })).toEqual({ x: [12, "HI", ["A", "B"]] });
  });

  test("makes a call that it did not await before it ends", async () => {
    const send = spyTool("send");
    await outcome(alone("send({ to: 'Ada' }); return {}"), { tools: [send] });
    expect(send.calls).toEqual([{ to: "Ada" }]);
  });

  test("can give up on a call with a timer", async () => {
    const tools = [spyTool("hang", never, { repeatable: true })];
    const code =
      "return { value: await Promise.race([hang(), new Promise((r) => setTimeout(r, 1, 'late'))]) }";
    expect(await outcome(alone(code), { tools })).toEqual({ x: "late" });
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

  test("lists a query that failed in a batch", async () => {
    const model = (request) => (shout(request) === "B" ? { text: "", blocked: true } : "fine");
    const code = "return { value: (await llm_query_batched(['a', 'b'])).map((one) => one instanceof Error) }";
    const { run } = await walk(alone(code), { model });
    expect([run.result(), run.failedItems.length]).toEqual([{ x: [false, true] }, 1]);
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
  ["llmCall", { prompt: "Say {{word}}", model: "b" }, { template: "Say {word}", profile: "b" }],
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
