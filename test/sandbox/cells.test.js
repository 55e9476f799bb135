import { defineTool } from "tabloom";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { cellEnds, never, observationOf, play, resultOf, spyTool } from "../support/runs.js";
import { afterTicks, realDelay } from "../support/waiting.js";

const outputOf = async (cells, options) => (await observationOf(cells, options)).output;

describe("the REPL", () => {
  test("declarations last, and may be made again", async () => {
    const first =
      "const rows = [1]; let n = 5; class A { x = 1 }\nfunction f() { return rows.length }\nconst { a, b: [c] } = { a: 1, b: [2] }";
    const second = "const rows = [1, 2]\nlet n\nclass A { x = 2 }\n[1].map(f)";
    expect(await resultOf([first, second, "done([f(), n === undefined, new A().x, a + c])"])).toEqual([
      2,
      true,
      2,
      3,
    ]);
  });

  test("a cell that throws keeps what it had assigned, and names the line", async () => {
    const { run } = await play([
      "function f(o) {\n  return o.x.y\n}",
      "const a = 1\n\nconst b = f({})",
      "done(a)",
    ]);
    expect(cellEnds(run)[1]).toMatchObject({ error: "exec_exception" });
    expect(cellEnds(run)[1].content).toMatch(/^TypeError: .*\n {4}at line 2 of cell 1\n {4}at line 3$/);
    expect(run.result()).toBe(1);
  });

  test.each([
    ["1\nconst = 2", /SyntaxError: .*\n {4}at line 2/],
    ["import fs from 'fs'", /cannot import/],
    ["await fetch('/')", /no network/],
    ["new Intl.NumberFormat()", /Use toLocaleString/],
    ["throw { code: 7 }", /Uncaught {code: 7}/],
    ["const done = true", /"done" is a builtin/],
    ["INPUTS = 1", /"INPUTS" is a builtin/],
    ["done({ mean: 0 / 0 })", /NaN \(at "mean"\) is not a JSON value/],
    ["done([new Date('x')])", /An invalid date/],
    ["done(llm_query('x'))", /Await it first/],
    ["await new Promise(() => setTimeout(() => { throw new Error('late') }))", /Error: late/],
  ])("%s is an error that says why", async (code, message) => {
    expect((await observationOf(code)).content).toMatch(message);
  });

  test("redeclaring a standard global harms nothing else", async () => {
    expect(
      await resultOf([
        "const JSON = 1, URL = 'u', Map = 2, Object = 3, Set = 4, Promise = 5, Error = 6",
        "print({ a: [1] }); done([URL])",
      ]),
    ).toEqual(["u"]);
  });
});

describe("output", () => {
  test("has what was printed and the last value", async () => {
    const code = `class P { x = 1 }; const loop = {}; loop.self = loop;
      console.log("a", 1, [1, "b", null], new Map([["k", new Set([1n])]]), new P(), loop, new Date(0)); print(); 6 * 7`;
    expect(await outputOf(code)).toBe(
      'a 1 [1, "b", null] Map(1) {"k" => Set(1) {1n}} P {x: 1} {self: [Circular]} Date "1970-01-01T00:00:00.000Z"\n\n42',
    );
  });

  test("keeps its head and tail, says how much was cut, and never loses the error", async () => {
    const { content } = await observationOf(
      "print('HEAD' + 'x'.repeat(5e7)); for (let i = 0; i < 9999; i++) print('y'); print('TAIL'); null.boom",
    );
    expect(content).toMatch(
      /^Output:\nHEADx{1996}\n\[… 50016007 characters cut …\]\n[y\n]{1996}TAIL\n\nTypeError: .*boom/,
    );
  });

  test("counts the items that it leaves out", async () => {
    expect(await outputOf("Array.from({ length: 1e6 }, () => 0)")).toMatch(/, … 999800 more\]$/);
  });
});

describe("done", () => {
  test.each([
    "try { done(1) } catch { state = 'caught' } finally { state = 'finally' }",
    "async function f() { await 0; done(1) }\ntry { await f() } catch { state = 'caught' } finally { state = 'finally' }",
    "await Promise.all([1, 2].map(async (n) => { await 0; if (n === 2) state = 'sibling'; done(n) }))",
    "(async () => { done(1) })(); await spy(); done(2)",
  ])("ends the cell at once: %s", async (code) => {
    const spy = spyTool("spy");
    const { run, flow } = await play([`var state = 'clean';\n${code}`, "done(state)"], { tools: [spy] });
    expect([run.result(), spy.calls]).toEqual([1, []]);
    expect((await flow.send(run, "And the state?")).result()).toBe("clean");
  });

  test("keeps maps, sets and dates as JSON", async () => {
    expect(
      await resultOf(
        "done({ m: new Map([['a', 1]]), s: new Set([2]), d: new Date(0), b: new Uint8Array([3]), u: undefined })",
      ),
    ).toEqual({
      m: { a: 1 },
      s: [2],
      d: "1970-01-01T00:00:00.000Z",
      b: [3],
    });
  });
});

describe("strings", () => {
  const awkward = ["", "\0", "a\0b", "\0t0", "\ud800", "x\udc00", "\ufeffBOM", "é\x80\xff", "😀", "\\u0000"];
  const all = [...awkward, ...awkward.map((text) => text + "long".repeat(5000) + text)];

  test("cross every boundary unchanged", async () => {
    const echo = spyTool("echo", (args) => args);
    const launch =
      "const [back] = await launch_subagents([{ query: 'q', inputs: { all: await echo(INPUTS.all) } }]); done(back)";
    const { run } = await play(
      { root: [launch], "*": ["done(INPUTS.all.map((s) => s.slice(0, 3) + s.slice(3)))"] },
      { inputs: { all }, tools: [echo] },
    );
    expect(echo.calls).toEqual([all]);
    expect(run.result()).toEqual(all);
  });

  test("keys such as __proto__ are just keys", async () => {
    const inputs = JSON.parse('{"__proto__": {"constructor": 1, "inputs": {"__proto__": [2]}}}');
    expect(JSON.stringify(await resultOf("done(INPUTS)", { inputs }))).toBe(JSON.stringify(inputs));
  });
});

describe("globals", () => {
  test.each([
    "[...new TextEncoder().encode('é😀')]",
    "new TextDecoder().decode(new Uint8Array([0, 195, 169]).subarray(1))",
    "[btoa('a\\xff'), atob('YQ==')]",
    "(() => { const a = { m: new Map([[1, new Date(5)]]) }; a.a = a; const b = structuredClone(a); return [b.a === b, b !== a, +b.m.get(1)] })()",
    "(() => { const u = new URL('../b?x=1&y=%20#h', 'https://u@example.com:81/a/c'); u.searchParams.set('x', 'é'); u.hash = ''; return [String(u), u.port, u.searchParams.get('y'), URL.canParse('nope')] })()",
    "(() => { const p = new URLSearchParams({ b: 1, a: 2 }); p.append('b', 3); p.sort(); p.delete('b', '1'); return [String(p), [...p], p.size] })()",
    "['b', 'A', 'a', 'é', 'Z', '10', '9', '_', 'a b', 'ab', 'aB'].sort((x, y) => x.localeCompare(y))",
    "['f10', 'f9'].sort((x, y) => x.localeCompare(y, undefined, { numeric: true }))",
    "[(1234567.891).toLocaleString('de-DE'), (1234.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' }), [1000].toLocaleString('en')]",
    "new Date(0).toLocaleDateString('en-GB', { month: 'long', timeZone: 'Asia/Tokyo' })",
    "'I'.toLocaleLowerCase('tr')",
    "[structuredClone('abc'.match(/b/)).index, Object.keys(structuredClone([1, , 3])), structuredClone(new Error('x', { cause: 1 })).cause]",
    "structuredClone(new Uint8Array([1, 2, 3]).subarray(1)).join()",
  ])("%s is as in the browser", async (expression) => {
    expect(await resultOf(`done(${expression})`)).toEqual(new Function(`return ${expression}`)());
  });

  test("there is no way out", async () => {
    const names = ["fetch", "indexedDB", "self", "postMessage", "importScripts", "guest", "host"];
    expect(await resultOf(`done(${JSON.stringify(names)}.filter((name) => name in globalThis))`)).toEqual([]);
  });

  test("the clock runs, in UTC", async () => {
    const before = Date.now();
    const [start, spun, offset] = await resultOf(
      "const t = Date.now(); while (Date.now() < t + 20); done([t, +new Date() - t, new Date().getTimezoneOffset()])",
    );
    expect([start >= before, spun >= 20, offset]).toEqual([true, true, 0]);
  });

  test("timers fire in order, and can be cleared", async () => {
    const code = `const log = []; let n = 0;
      setTimeout(() => log.push("late"), 300); setTimeout(() => log.push("soon"), 1); clearTimeout(setTimeout(() => log.push("never"), 2));
      await new Promise((resolve) => { const i = setInterval(() => ++n === 3 && resolve(clearInterval(i)), 2) });
      await new Promise((resolve) => setTimeout(resolve, 320)); done([log, n])`;
    expect(await resultOf(code)).toEqual([["soon", "late"], 3]);
  });

  test("agents do not share a random sequence", async () => {
    const { run } = await play({
      root: ["done([Math.random(), ...await launch_subagents([{ query: 'a' }, { query: 'b' }])])"],
      "*": ["done(Math.random())"],
    });
    expect(new Set(run.result()).size).toBe(3);
    expect(run.result().every((n) => n >= 0 && n < 1)).toBe(true);
  });
});

describe("tools", () => {
  test("are recorded, tied to their cell, and a throw is a rejection", async () => {
    const tools = [
      spyTool("add", ({ a, b }) => a + b),
      spyTool("boom", () => Promise.reject(new Error("bang"))),
    ];
    const { run } = await play(["done([await add({ a: 1, b: 2 }), await boom().catch((e) => e.message)])"], {
      tools,
    });
    const cell = run.trajectory().find(({ type }) => type === "exec_action");
    expect(run.result()).toEqual([3, "bang"]);
    expect(run.events.filter(({ scope }) => scope === cell.id)).toMatchObject([
      { type: "call_started", name: "add", args: { a: 1, b: 2 } },
      { type: "call_ended", value: 3 },
      { type: "call_started", name: "boom" },
      { type: "call_ended", error: { message: "bang" } },
    ]);
  });

  test("arguments are checked before the tool runs, and read by its schema", async () => {
    const parameters = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
    const strict = spyTool("strict", undefined, { parameters });
    const typed = defineTool({
      name: "typed",
      description: "",
      parameters: z.object({ n: z.number().default(4) }),
      run: ({ n }) => n,
    });
    const code =
      "const why = (p) => p.catch((e) => e.message); done([await why(strict({ n: 1.5 })), await why(typed({ n: '' })), await typed()])";
    expect(await resultOf(code, { tools: [strict, typed] })).toEqual([
      expect.stringContaining("/n: "),
      expect.stringContaining("/n: "),
      4,
    ]);
    expect(strict.calls).toEqual([]);
  });

  test("waiting for one is not the cell's time, and can be raced with a timer", async () => {
    const tools = [
      spyTool("slow", () => realDelay(900, "slow")),
      spyTool("stuck", never, { repeatable: true }),
    ];
    const code =
      "done([await slow(), await Promise.race([stuck(), new Promise((r) => setTimeout(r, 10, 'timer'))])])";
    expect(await resultOf(code, { tools, cellTimeoutMs: 500 })).toEqual(["slow", "timer"]);
  });

  test("what a cell leaves unawaited is cancelled, and the model is told", async () => {
    let signal;
    const hang = (_, context) => {
      signal = context.signal;
      return never();
    };
    const slow = spyTool("slow", hang, { repeatable: true });
    const cell =
      "var late = false, p = slow().finally(() => { late = true }); await quick(); setTimeout(() => { late = true }); launch_subagents([{ query: 'q' }]); 0";
    const { run } = await play([cell, "await p", "done(late)"], {
      tools: [slow, spyTool("quick", () => afterTicks(20))],
    });
    expect(cellEnds(run)[0].content).toContain("cancelled: slow, setTimeout, launch_subagents.");
    expect(cellEnds(run)[1].content).toContain("can never settle");
    expect([run.result(), run.agentIds, signal.aborted]).toEqual([false, ["root"], true]);
  });
});

describe("one-shot queries", () => {
  test("run side by side within maxConcurrency, and one failure fills one slot", async () => {
    let [active, peak] = [0, 0];
    async function cheap({ messages }) {
      peak = Math.max(peak, ++active);
      await afterTicks(20);
      active--;
      if (messages[0].content === "2") throw new Error("not that one");
      return `${messages[0].content}!`;
    }
    const code = "var all = await llm_query_batched(['0', '1', '2', '3', '4'], { model: 'cheap' })";
    expect(
      await resultOf([code, "done(all.map((r) => r instanceof Error || r))"], {
        models: { cheap },
        maxConcurrency: 3,
      }),
    ).toEqual(["0!", "1!", true, "3!", "4!"]);
    expect(peak).toBe(3);
  });

  test("a mistake in the call is named", async () => {
    expect((await observationOf("await llm_query('p', { model: 'nope' })")).content).toMatch(
      /no model "nope".*default\.\n {4}at line 1/,
    );
  });
});

test("equal large inputs are separate values", async () => {
  const rows = () => Array.from({ length: 1000 }, (_, i) => i);
  const inputs = { before: rows(), after: rows() };
  expect(await resultOf("INPUTS.after.reverse(); done(INPUTS.before[0])", { inputs })).toBe(0);
});

test("a timeout wins a race against slow calls that fill the slots", async () => {
  const cell = `done(await Promise.race([
    Promise.all(Array.from({ length: 8 }, () => slow())),
    new Promise((r) => setTimeout(r, 300, "timeout"))]))`;
  const tools = [spyTool("slow", never, { repeatable: true })];
  const { run } = await play([cell], { tools, limits: { timeoutMs: 30_000 } });
  expect([run.status, run.result()]).toEqual(["COMPLETED", "timeout"]);
});

describe("an error in async code that nothing awaits", () => {
  test.each([
    "[1, null].forEach(async (n) => n.valueOf())",
    "async function main() { null.x }\nmain().then(print); 0",
    "Promise.resolve().then(() => null.x); 0",
  ])("is reported: %s", async (code) => {
    expect(await outputOf(code)).toMatch(/nothing awaited threw TypeError.*\n {4}at line 1/);
  });

  test("is not, where something catches it", async () => {
    const code = `const boom = async () => ({ value: null.x }), later = async (f) => { await 0; return f() };
      try { await later(boom) } catch {}
      try { await Promise.all([boom(), boom()]) } catch ({ message }) {}
      await boom().finally(() => {}).catch(() => {}); await Promise.allSettled([boom()]);
      for await (const n of (async function* () { try { yield await boom() } catch (e) { yield 1 } })()) print(n)`;
    expect(await outputOf(code)).toBe("1");
  });
});
