import { quickJs } from "tabloom";
import { expect, test } from "vitest";
import { cellEnds, expectAlternation, observationOf, play, resultOf, spyTool } from "../support/runs.js";
import { realDelay } from "../support/waiting.js";

test.each([
  ["an endless loop", "for (;;);", "cell_timeout"],
  [
    "a loop over slow builtins",
    "const big = 'ab'.repeat(2e6); for (;;) big.lastIndexOf('c');",
    "cell_timeout",
  ],
  [
    "a loop that swallows interrupts",
    "for (;;) try { await (async () => { for (;;); })() } catch {}",
    "cell_timeout",
  ],
  ["an endless chain of promises", "for (;;) await 0;", "cell_timeout"],
  ["a backtracking regex", "/^(a+)+$/.test('a'.repeat(60) + '!')", "cell_timeout"],
  ["an endless sleep", "await new Promise((resolve) => setTimeout(resolve, 1e9))", "cell_timeout"],
  [
    "endless allocation",
    "const all = []; for (let i = 0; ; i++) all.push(String(i).padEnd(2 ** 20, 'ab'.repeat(99)))",
    "cell_out_of_memory",
  ],
  [
    "allocation that is caught",
    "const all = []; for (;;) try { all.push(new ArrayBuffer(2 ** 20)) } catch {}",
    "cell_out_of_memory",
  ],
  ["endless recursion", "(function f() { f() })()", "exec_exception"],
  [
    "very deep data",
    "let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep]; JSON.stringify(deep)",
    "exec_exception",
  ],
  [
    "a sabotaged prototype",
    "String.prototype.padEnd = Array.prototype.toJSON = () => 1; await slow()",
    "exec_exception",
  ],
  ["a promise that never settles", "await new Promise(() => {})", "exec_exception"],
])("%s is an error to recover from, and harms no sibling", async (_, runaway, error) => {
  const slow = spyTool("slow", () => realDelay(300, 2));
  const { run, model } = await play(
    {
      root: [
        "const mine = 'root'; done([mine, ...await launch_subagents(['bad', 'good'].map((name) => ({ name, query: name })))])",
      ],
      "root.bad": ["const next = ((n) => () => ++n)(40); next()", runaway, "done(next())"],
      "root.good": [
        "const kept = new Map([['k', 5]])",
        "const got = await slow()",
        "done(kept.get('k') + got)",
      ],
    },
    // With one worker, the runaway cell takes every heap down with it.
    { runtime: quickJs({ workers: 1 }), cellTimeoutMs: 1000, cellMemoryMb: 64, tools: [slow] },
  );
  expect(run.result()).toEqual(["root", 42, 7]);
  expect(cellEnds(run, "root.bad")[1].error).toBe(error);
  expect(model.lastTold("root.bad")).toBe(cellEnds(run, "root.bad")[1].content);
  expect(cellEnds(run, "root.good").map(({ type }) => type)).toEqual([
    "exec_output",
    "exec_output",
    "done_output",
  ]);
  expect(slow.calls).toHaveLength(1);
  expectAlternation(run);
});

test("a stopped cell is rolled back, but its calls stand, and the model is told of both", async () => {
  const pay = spyTool("pay");
  const { run } = await play(["var n = 1", "n = 2; await pay(); print('so far'); for (;;);", "done(n)"], {
    cellTimeoutMs: 300,
    tools: [pay],
  });
  expect(cellEnds(run)[1].content).toMatch(/so far[\s\S]*were undone[\s\S]*effects stand: pay\./);
  expect([run.result(), pay.calls.length]).toEqual([1, 1]);
});

test("large cyclic garbage is collected between cells", async () => {
  const litter = "{ const a = { data: new ArrayBuffer(2e7) }; a.self = a; 0 }";
  const { run } = await play([...Array(10).fill(litter), "done()"], { cellMemoryMb: 64 });
  expect(cellEnds(run).map(({ type }) => type)).not.toContain("error_output");
});

test("inputs that do not fit end the agent with the fix", async () => {
  const { run } = await play(["1"], { inputs: { log: "x".repeat(2e7) }, cellMemoryMb: 16 });
  expect(run.failure.message).toContain("Raise cellMemoryMb");
});

test("a tool's result that does not fit is an error like any other", async () => {
  const tools = [spyTool("huge", () => "x".repeat(3e7))];
  expect(await observationOf("await huge()", { tools, cellMemoryMb: 16 })).toMatchObject({
    error: "cell_out_of_memory",
  });
});

test("agents that share a worker keep their own heaps, suspended functions included", async () => {
  const { run } = await play(
    {
      root: [
        "done(await launch_subagents(Array.from({ length: 20 }, (_, n) => ({ query: 'q', inputs: { n } }))))",
      ],
      "*": [
        "const g = (function* () { for (let n = INPUTS.n; ; n += 100) yield n })(); const pad = 'x'.repeat(INPUTS.n * 1e5); g.next()",
        "await llm_query('wait'); done(g.next().value + pad.length)",
      ],
    },
    { runtime: quickJs({ workers: 1 }) },
  );
  expect(run.result()).toEqual(Array.from({ length: 20 }, (_, n) => n + 100 + n * 1e5));
});

test("recursion 500 deep is fine", async () => {
  expect(await resultOf("const depth = (n) => (n ? 1 + depth(n - 1) : 0); done(depth(500))")).toBe(500);
});
