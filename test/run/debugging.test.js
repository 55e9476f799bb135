import { exportRun, Flow, importRun, outlineGraph, tryCondition } from "tabloom";
import { expect, test } from "vitest";
import { constant, graph, loop, output } from "../support/graphs.js";
import { freshStore, js, play, scripted } from "../support/runs.js";

const ask = (template, more) => ["llmCall", { template, ...more }];

function recording(reply = ({ messages }) => `reply to ${messages.length}`) {
  const requests = [];
  function model({ signal: _, onToken: __, ...request }) {
    requests.push(JSON.parse(JSON.stringify(request)));
    return reply(request);
  }
  return Object.assign(model, { requests });
}

const talk = graph(
  {
    zero: constant(0),
    ...loop("l", { budget: 3 }),
    say: ask("Go on from {x}.", { mode: "conversation", system_prompt: "Be brief." }),
  },
  "zero > lIn.iterout_x; lIn.iterout_x > say.x; say.text > lOut.x",
);

test("a node's requests come back as they were sent, also from an archive, though a transcript is stored once", async () => {
  const model = recording();
  const flow = new Flow({ model });
  const run = await importRun(await exportRun(await flow.drive(flow.start(talk))));
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([2, 4, 6]);
  expect(flow.exchanges(run).map(({ request }) => request)).toEqual(model.requests);
  expect(JSON.stringify(run.events.findLast(({ name }) => name === "model"))).not.toContain("from 0");
  const last = run.log.findLast(({ nodeId }) => nodeId === "say");
  expect(flow.exchanges(run, last.id)).toMatchObject([{ reply: { text: "reply to 6" } }]);
  expect(flow.inputsOf(run, last.id)).toEqual({ x: "reply to 4" });
});

test("an agent's prompts come back as they were sent", async () => {
  const { run, flow, model } = await play({
    root: ["print(await launch_subagents([{ query: 'q' }]))", "done(1)"],
    "*": ["done(2)"],
  });
  expect(flow.exchanges(run).map(({ request }) => request)).toMatchObject(model.requests);
});

test.for([
  ["nothing", {}, 0],
  ["the template", { template: "Other." }, 1],
  ["the temperature", { temperature: 0.5 }, 1],
  ["the model", { profile: "other" }, 1],
])("with %s changed, reuse makes only the calls that differ", async ([, change, calls]) => {
  const model = recording();
  const flow = new Flow({ model, models: { other: model } });
  const draw = (more) => graph({ a: ask("First."), b: ask("Second.", more) }, "a -> b");
  const reuse = await flow.drive(flow.start(draw()));
  const run = await flow.drive(flow.start(draw(change), { reuse }));
  expect(model.requests.length - 2).toBe(calls);
  expect(run.log.map(({ reused = false, tokens }) => [reused, tokens > 0])).toEqual([
    [true, false],
    [calls === 0, calls > 0],
  ]);
});

test("an agent node's turns are reused, and its cells run again", async () => {
  const model = recording(() => js("done(6 * 7)"));
  const flow = new Flow({ model });
  const given = graph({ a: ["agent", { query: "Go." }], out: output() }, "a.result > out");
  const run = await flow.drive(flow.start(given, { reuse: await flow.drive(flow.start(given)) }));
  expect([run.result(), model.requests.length, run.usage.inputTokens]).toEqual([{ output: 42 }, 1, 0]);
});

test("a breakpoint pauses before each firing of a node, and before each cell of an agent", async () => {
  async function stops(flow, task, id, count) {
    const seen = [];
    for (let run = flow.start(task); !run.finished; seen.push(count(run)))
      run = await flow.drive(run, { breakpoints: new Set([id]) });
    return seen;
  }
  const model = recording();
  expect(await stops(new Flow({ model }), talk, "say", () => model.requests.length)).toEqual([0, 1, 2, 3]);
  const cells = ({ events }) => events.filter(({ type }) => type === "exec_action").length;
  expect(await stops(new Flow({ model: scripted(["1", "done()"]) }), "Go.", "root", cells)).toEqual([
    0, 1, 2,
  ]);
});

test("an outline has ports and loops, also for a graph with problems", () => {
  const { problems, nodes } = outlineGraph({
    ...talk,
    nodes: [...talk.nodes, { id: "odd", type: "unheard" }],
  });
  expect(problems).toMatchObject([{ nodeId: "odd" }]);
  expect([nodes.get("say").loops, nodes.get("lOut").outputs.map(({ name }) => name)]).toEqual([
    ["lIn"],
    ["final_x", "final_stop"],
  ]);
});

test("a condition can be tried on values, and a bad one says why", () => {
  expect(tryCondition({ ">": [{ var: "output.n" }, 2] }, { output: { n: 3 } })).toBe(true);
  expect(() => tryCondition({ var: "n" }, {})).toThrow("in no scope");
});

test("two saves from one revision of a graph lose neither", async () => {
  const { graphs } = await freshStore();
  const read = await graphs.save({ graph: { name: "first", nodes: [] } });
  const saved = await Promise.all(
    ["mine", "yours"].map((name) => graphs.save({ ...read, graph: { name, nodes: [] } })),
  );
  expect(saved.map(({ id }) => id === read.id)).toEqual([true, false]);
  expect((await graphs.list()).map(({ graph }) => graph.name).sort()).toEqual(["mine", "yours"]);
});

test("a restored run goes on under its id and title, in a store of another name, which keeps what it had", async () => {
  const [from, to] = [await freshStore(), await freshStore()];
  const model = scripted(["var n = 41", "done(n + 1)"]);
  const flow = new Flow({ model, store: from });
  const { id } = await flow.step(await flow.step(flow.start("Count.")));
  await from.rename(id, "Mine");
  for (const loc of ["a", "b"]) await from.records.put(loc, { content: "old" });
  await to.records.put("a", { content: "new" });
  expect(await to.restore(await from.backup({ theme: 1 }))).toEqual({
    runs: 1,
    graphs: 0,
    records: 1,
    extra: { theme: 1 },
  });
  expect((await new Flow({ model, store: to }).drive(await to.load(id))).result()).toBe(42);
  expect(await to.list()).toMatchObject([{ title: "Mine" }]);
  expect([(await to.records.get("a")).content, (await to.records.get("b")).content]).toEqual(["new", "old"]);
});
