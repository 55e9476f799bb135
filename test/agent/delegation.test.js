import fc from "fast-check";
import { Flow } from "tabloom";
import { expect, test } from "vitest";
import {
  cellEnds,
  expectAlternation,
  isSupervisingNow,
  observationOf,
  play,
  resultOf,
  say,
  scripted,
  spyTool,
  stepUntil,
  typesOf,
} from "../support/runs.js";
import { afterTicks, realDelay } from "../support/waiting.js";

const launch = (...names) =>
  `await launch_subagents(${JSON.stringify(names.map((name) => ({ name, query: "q" })))})`;

test("a parent suspends, its children run, and it resumes with their results in order", async () => {
  const model = scripted({
    root: [`print('before'); const got = ${launch("a", "b")}; print('after')`, "done(got)"],
    "root.a": [() => afterTicks(30, "1"), "done('A')"],
    "root.b": ["done('B')"],
  });
  const flow = new Flow({ model });
  const waiting = await stepUntil(flow, flow.start("q"), isSupervisingNow);
  expect(waiting.trajectory().at(-1)).toMatchObject({ waitingOn: ["root.a", "root.b"], output: "before" });
  expect(typesOf(waiting, "root.a")).toEqual(["user_query"]);

  const run = await flow.drive(waiting);
  expect(run.trajectory().slice(5, 7)).toMatchObject([
    { type: "resume_action", resumedFrom: ["root.a", "root.b"] },
    { type: "exec_output", resumedFrom: ["root.a", "root.b"], output: "before\nafter" },
  ]);
  expect(run.result()).toEqual(["A", "B"]);
});

test("launches work in loops, functions and Promise.all, and names are made unique", async () => {
  const code = `const one = async (name) => (await launch_subagents([{ name, query: 'q' }]))[0];
    const got = []; for (const name of ['x', 'x', 'X']) got.push(await one(name));
    done([got, await Promise.all([one(), one('../a.b'), one(), launch_subagents([])])])`;
  const { run } = await play({ root: [code], "*": [({ agentId }) => `done('${agentId}')`] });
  expect(run.result()).toEqual([
    ["root.x", "root.x-2", "root.X-3"],
    ["root.agent", "root._a_b", "root.agent-2", []],
  ]);
});

test("a child sees only its own inputs, and uses its own model and schema", async () => {
  const small = scripted({ "*": ["done('no')", "done([Object.keys(INPUTS), typeof secret])"] });
  const code =
    "const secret = 1; done(await launch_subagents([{ query: 'q', inputs: { part: 1 }, model: 'small', output_schema: { type: 'array' } }]))";
  expect(await resultOf(code, { inputs: { whole: 1 }, models: { small } })).toEqual([
    [["part"], "undefined"],
  ]);
});

test.each([
  ["[{ query: 'ok' }, {}]", "spec 1 needs a query"],
  ["[{ query: 'ok' }, { query: 'q', model: 'nope' }]", 'unknown model "nope"'],
  ["[{ query: 'q', input: {} }]", 'unknown field "input"'],
  ["[{ query: 'q', inputs: 'text' }]", "inputs as an object"],
  ["[{ query: 'q', output_schema: { $ref: '#/nope' } }]", 'nothing is at the $ref "#/nope"'],
  ["{ query: 'q' }", "pass an array"],
  ["Array(4).fill({ query: 'q' })", "limit of 4 agents leaves room for 3"],
])("launch_subagents(%s) starts nobody", async (specs, message) => {
  const { run } = await play([`done(await launch_subagents(${specs}).catch((e) => e.message))`], {
    limits: { agents: 4 },
  });
  expect(run.result()).toContain(message);
  expect(run.agentIds).toEqual(["root"]);
});

test("at the maximum depth the launcher is not offered, and throws", async () => {
  const { run, model } = await play({ "*": [`done(${launch("c")}.catch((e) => e.message))`] });
  expect(run.agentIds).toEqual(["root", "root.c", "root.c.c"]);
  expect(run.result().flat(2)[0]).toContain("maximum depth");
  expect(model.requests.map(({ messages }) => messages[0].content.includes("launch_subagents"))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a failed child's slot holds an Error, and its parent is told", async () => {
  const { run } = await play(
    {
      root: [`const got = ${launch("bad", "good")}`, "done([got[0] instanceof Error, got[1]])"],
      "root.bad": ["1"],
      "root.good": ["done(2)"],
    },
    { childMaxIters: 1 },
  );
  expect(run.result()).toEqual([true, 2]);
  expect(cellEnds(run)[0].content).toContain("Agent root.bad failed: The agent used its 1 turns");
});

test("a suspended parent holds no slot, and its wait is not its cell's time", async () => {
  const { run } = await play(
    { "root.c.c": [() => realDelay(700, "done(await llm_query('deep'))")], "*": [`done(${launch("c")})`] },
    { maxConcurrency: 1, cellTimeoutMs: 500 },
  );
  expect(run.result()).toEqual([["echo: deep"]]);
});

test("a tool that is still running keeps a launch from starting", async () => {
  const { content } = await observationOf(
    `await Promise.race([quick(), launch_subagents([{ query: 'q' }])])`,
    { tools: [spyTool("quick")] },
  );
  expect(content).toContain("cancelled: launch_subagents");
});

test.each([
  [false, 1],
  [true, 3],
])(
  "with eagerChildren %s, a quick child has had %i turns when a slow one ends its first",
  async (eagerChildren, turns) => {
    const quickDone = Promise.withResolvers();
    let seen;
    const model = scripted({
      root: [`done(${launch("slow", "quick")})`],
      "root.quick": ["1", "2", () => quickDone.resolve() ?? "done()"],
      "root.slow": [
        async () => {
          await (eagerChildren ? quickDone.promise : afterTicks(100));
          seen = model.requests.filter(({ agentId }) => agentId === "root.quick").length;
          return "done()";
        },
      ],
    });
    const flow = new Flow({ model, eagerChildren });
    const next = await flow.step(await stepUntil(flow, flow.start("q"), isSupervisingNow));
    expect(seen).toBe(turns);
    expect(next.agents.map(({ phase }) => phase)).toEqual(
      eagerChildren ? ["resumable", "done", "done"] : ["supervising", "replied", "replied"],
    );
    expect((await flow.drive(next)).status).toBe("COMPLETED");
  },
);

const MOVES = {
  compute: "sum += Math.floor(Math.random() * 1000)",
  throws: "sum += 1; null.x",
  prose: say("No code here."),
  tools: "sum += (await Promise.all([wait({ n: 1 }), wait({ n: 2 }), llm_query('p')])).join().length",
  launch: `for (const r of ${launch("a", "b", "c")}) sum = (sum * 31 + (r instanceof Error ? 7 : r)) % 1e9`,
};
const moves = fc.array(fc.constantFrom(...Object.keys(MOVES)), { maxLength: 3 });
const schedule = fc.record({
  delays: fc.array(fc.nat(6), { minLength: 1 }),
  eagerChildren: fc.boolean(),
  maxConcurrency: fc.integer({ min: 1, max: 5 }),
});

/** Runs an agent tree in which the agents at each depth make the same moves, with replies and tools delayed in turn. */
function playTree(start, byDepth, { delays, ...options }, signal) {
  let calls = 0;
  const later = (value) => realDelay(delays[calls++ % delays.length], value);
  const scripts = byDepth.map((names) =>
    scripted({ "*": ["var sum = 0", ...names.map((name) => MOVES[name]), "done(sum)"] }),
  );
  const model = (request) => later().then(() => scripts[request.agentId.split(".").length - 1](request));
  const flow = new Flow({ model, tools: [spyTool("wait", ({ n }) => later(n))], ...options });
  return flow.drive(start, { signal });
}

test("law: every action has one observation, however a run ends", async () => {
  const property = fc.asyncProperty(
    fc.tuple(moves, moves, moves),
    schedule,
    fc.option(fc.nat(60)),
    async (byDepth, timing, stopAt) => {
      const start = new Flow({ childMaxIters: 4 }).start("q");
      const run = await playTree(
        start,
        byDepth,
        timing,
        stopAt === null ? undefined : AbortSignal.timeout(stopAt),
      );
      expect(run.finished).toBe(true);
      expectAlternation(run);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("law: results do not depend on which child finishes first", async () => {
  const property = fc.asyncProperty(fc.tuple(moves, moves), schedule, schedule, async (below, one, other) => {
    // Two branches of one start share their random seed.
    const start = new Flow({ childMaxIters: 4 }).start("q");
    const byDepth = [["launch", "compute"], ...below];
    const outcomes = (run) =>
      Object.fromEntries(
        run.agentIds.map((id) => [id, cellEnds(run, id).map((end) => end.result ?? end.content)]),
      );
    const first = await playTree(start, byDepth, one);
    expect(first.status).toBe("COMPLETED");
    expect(outcomes(await playTree(start, byDepth, other))).toEqual(outcomes(first));
  });
  await fc.assert(property, { seed: 2, numRuns: 20 });
});

test("an agent's own limit on depth also holds for an agent that it starts through a graph", async () => {
  const inner = { nodes: [{ id: "inner", type: "agent", config: { prompt: "Help." } }] };
  const model = scripted({ outer: ["done(await help().catch(({ message }) => message))"], "*": ["done(1)"] });
  const flow = new Flow({ model, tools: [{ name: "help", description: "Helps.", graph: inner }] });
  const run = await flow.drive(
    flow.start({ nodes: [{ id: "outer", type: "agent", config: { prompt: "Do it.", max_depth: 0 } }] }),
  );
  expect([run.agentIds, run.log[0].outputs.result]).toEqual([
    ["outer"],
    expect.stringMatching(/maximum depth/),
  ]);
});
