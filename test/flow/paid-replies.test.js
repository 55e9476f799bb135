import { DEFAULT_BUILDER, Flow } from "tabloom";
import { describe, expect, inject, test } from "vitest";
import { answering, callerOf, driveCells, EVERY_CALLER, prompts, totalOf } from "../support/callers.js";
import { graph, outcome, output } from "../support/graphs.js";
import { cellEnds, freshStore, js, play, resultOf, spyTool } from "../support/runs.js";
import { converse, stage } from "../support/stages.js";

/** Each reply differs, as a real model's may. */
function numbering() {
  let count = 0;
  return (word) => `${word}#${++count}`;
}
const BATCHES = [
  ["queries", `llm_query_batched(${prompts(40)})`],
  ["sub-agents", `launch_subagents(${prompts(40)}.map((query) => ({ query })))`],
];
const firstOf = (run, type) => run.events.find((event) => event.type === type);

describe.each(BATCHES)("40 %s", (_, batch) => {
  const cell = `var all = await ${batch}; done(all)`;
  const edited = `print("Now with a line more."); ${cell}`;

  test.each([
    [
      "a replaced cell",
      (run) => run.replace(firstOf(run, "exec_action"), { type: "exec_action", code: edited }),
    ],
    [
      "a replaced reply",
      (run) => run.replace(firstOf(run, "llm_output"), { type: "llm_output", reply: js(edited) }),
    ],
    [
      "a replaced task",
      (run) => run.replace(firstOf(run, "user_query"), { type: "user_query", content: "Go on." }),
    ],
    [
      "an injected cell",
      (run) => run.at(1).inject({ target: "root", event: { type: "exec_action", code: edited } }),
    ],
    [
      "a cell injected into a branch",
      (run) =>
        run
          .at(1)
          .branch()
          .inject({ target: "root", event: { type: "exec_action", code: edited } }),
    ],
  ])("are not bought again by %s, also after a reload", async (_, change) => {
    const store = await freshStore();
    const { run, flow, model } = await driveCells([cell], numbering(), { store });
    const branch = change(run);
    await store.save(branch);
    const again = await flow.drive(await store.load(branch.id));
    expect([again.result(), model.asked.length]).toEqual([run.result(), 40]);
  });

  test("are not bought again with reuse, also after a reload", async () => {
    const store = await freshStore();
    const { run, flow, model } = await driveCells([cell], numbering(), { store });
    const { id } = await flow.step(flow.start("Go.", { reuse: await store.load(run.id) }).at(0));
    const again = await flow.drive(await (await freshStore(store.name)).load(id));
    expect([again.result(), model.asked.length, totalOf(again)]).toEqual([run.result(), 40, 0]);
  });

  test("are not bought again after their cell is rolled back, twice", async () => {
    const spin = `await ${batch}; for (;;);`;
    const { run, model } = await driveCells([spin, spin, cell], numbering(), { cellTimeoutMs: 1000 });
    expect(cellEnds(run).map(({ error }) => error)).toEqual(["cell_timeout", "cell_timeout", undefined]);
    expect([run.result().length, model.asked.length]).toEqual([40, 40]);
  });

  test("are asked afresh in a later cell, and in a branch with nothing changed", async () => {
    const { run, flow, model } = await driveCells([`await ${batch}`, cell], numbering());
    expect(model.asked.length).toBe(80);
    await flow.drive(run.at(1));
    const same = firstOf(run, "exec_action");
    await flow.drive(run.replace(same, { type: "exec_action", code: same.code }));
    expect(model.asked.length).toBe(240);
  });
});

test("the nth request with a hash takes the nth reply, and one more is asked", async () => {
  const cell = (count) => `done(await llm_query_batched(Array(${count}).fill("Q:x")))`;
  const { run, flow } = await driveCells([cell(3)], numbering());
  const branch = run.replace(firstOf(run, "exec_action"), { type: "exec_action", code: cell(4) });
  expect((await flow.drive(branch)).result()).toEqual(["x#1", "x#2", "x#3", "x#4"]);
});

test("an edited message does not buy the calls of its turn again that are still the same", async () => {
  const lookUp = stage("lookUp");
  const a = stage("a", {
    async onEnter(message) {
      await this.invoke(lookUp, "Today's prices?");
      return message;
    },
  });
  const { talk, flow, model } = converse([a]);
  const run = await talk("One.");
  await flow.drive(run.replace(firstOf(run, "user_message"), { type: "user_message", content: "Two." }));
  expect(model.requests.map(({ agentId }) => agentId)).toEqual(["lookUp", "a", "a"]);
});

describe("reuse", () => {
  test.each(EVERY_CALLER)("covers %s", async (name) => {
    const { go, start, drive, read, model } = callerOf(name, numbering());
    const run = await drive(start({ reuse: await go() }));
    expect([read(run), model.asked.length, totalOf(run)]).toEqual(["x#1", 1, 0]);
  });

  test("asks afresh once the system prompt has changed", async () => {
    const { go, start, drive, flow } = callerOf("an agent's turn", numbering());
    const reuse = await go();
    flow.promptBuilder = DEFAULT_BUILDER.section("care", "Be careful.");
    expect((await drive(start({ reuse }))).result()).toBe("x#2");
  });

  test.each([
    ["of another text", () => [() => js("done('a')"), () => js("done('b')")]],
    ["of the same text", () => ["a", "b"].map((word) => answering(() => word))],
  ])("does not give one function's reply for another's, %s", async (_, make) => {
    const [first, second] = make().map((model) => new Flow({ model }));
    expect(await second.run("Q:x", { reuse: await first.drive(first.start("Q:x")) })).toBe("b");
  });

  test("tells two endpoints with one model's name apart", async () => {
    const at = (name) =>
      new Flow({
        model: { provider: "openai-compatible", model: "m", baseUrl: `${inject("urls").strict}/${name}/ok` },
      });
    const reuse = await at("one").drive(at("one").start("q"));
    const isReused = async (flow) => (await flow.drive(flow.start("q", { reuse }))).trajectory()[2].reused;
    expect([await isReused(at("one")), await isReused(at("other"))]).toEqual([true, undefined]);
  });
});

describe("sleeping", () => {
  const sleep = (ms) => `await new Promise((resolve) => setTimeout(resolve, ${ms}))`;

  test("between queries is not the cell's time", async () => {
    const cell = `var all = []; for (const q of ${prompts(12)}) { all.push(await llm_query(q)); ${sleep(100)} } done(all.length)`;
    expect((await driveCells([cell], numbering(), { cellTimeoutMs: 500 })).run.result()).toBe(12);
  });

  test("is not a code node's time either", async () => {
    const given = graph(
      { n: ["code", { code: `${sleep(700)}; return { value: 1 }` }], out: output() },
      "n > out",
    );
    expect(await outcome(given, { cellTimeoutMs: 500 })).toEqual({ output: 1 });
  });

  test("has a bound of its own", async () => {
    const { run } = await play([sleep(600_001), "done()"]);
    expect(cellEnds(run)[0]).toMatchObject({
      error: "cell_timeout",
      content: expect.stringContaining("sleep for over 600 s"),
    });
  });
});

test("a rollback does not rewind the random stream", async () => {
  const save = spyTool("save");
  const cells = [
    "await save({ id: crypto.randomUUID() }); for (;;);",
    "await save({ id: crypto.randomUUID() }); done()",
  ];
  await resultOf(cells, { tools: [save], cellTimeoutMs: 300 });
  expect(new Set(save.calls.map(({ id }) => id)).size).toBe(2);
});

test("reuse offers a reply once that a rollback had offered again", async () => {
  let samples = 0;
  const ask = (count) => `llm_query_batched(Array(${count}).fill("Q:x"))`;
  const cells = [`await ${ask(2)}; for (;;);`, `done(await ${ask(4)})`];
  const { flow, run } = await driveCells(cells, () => `s${++samples}`, { cellTimeoutMs: 200 });
  const again = await flow.drive(flow.start("Go.", { reuse: run }));
  expect([again.result(), samples]).toEqual([["s1", "s2", "s3", "s4"], 4]);
});

test("a query whose reply was cut is not bought again after a rollback", async () => {
  const cells = [
    `await llm_query_batched(${prompts(2)}); for (;;);`,
    `await llm_query_batched(${prompts(2)})`,
    "done()",
  ];
  const answer = (word) => ({ text: "Half", truncated: word === "1" });
  const { run, model } = await driveCells(cells, answer, { cellTimeoutMs: 200 });
  expect([model.asked.length, run.failedItems.length]).toEqual([2, 1]);
});
