import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";

test("with no bundler, it answers over 40 MB through an HTTP server, two levels deep", async ({ built }) => {
  const split = `const lines = INPUTS.log.trimEnd().split("\\n"), half = lines.length / 2;
    const parts = [lines.slice(0, half), lines.slice(half)].map((part) => ({ query: "Count errors.", inputs: { log: part.join("\\n") } }));
    done((await launch_subagents(parts)).reduce((a, b) => a + b))`;
  const count = "done(INPUTS.log.split('level=ERROR').length - 1)";
  const server = await strictServer(({ messages }) =>
    js(messages[0].content.includes("launch_subagents") ? split : count),
  );
  onTestFinished(server.close);

  const page = await built.open();
  const outcome = await page.evaluate(async (baseUrl) => {
    const { Flow, openStore } = await load();
    const line = (i) => `${`request ${i} level=${i % 997 ? "INFO" : "ERROR"}`.padEnd(99, ".")}\n`;
    const log = Array.from({ length: 400_000 }, (_, i) => line(i)).join("");
    const flow = new Flow({
      model: { provider: "openai-compatible", model: "m", baseUrl },
      store: await openStore("test"),
    });
    const run = await flow.drive(flow.start("Count errors.", { inputs: { log } }));
    return { size: log.length, result: run.result(), depths: run.agents.map(({ depth }) => depth) };
  }, `${server.url}/big/ok`);
  expect(outcome).toEqual({
    size: 40_000_000,
    result: Math.ceil(400_000 / 997),
    depths: [0, 1, 1, 2, 2, 2, 2],
  });

  const prompts = (await (await fetch(`${server.url}/log/big`)).json()).map(({ body }) =>
    JSON.stringify(body),
  );
  expect(prompts).toHaveLength(7);
  expect(prompts.filter((prompt) => prompt.includes("level=") || prompt.length > 5000)).toEqual([]);
});

test("1,000 sub-agents finish from one launch", async ({ built }) => {
  const page = await built.open();
  const result = await page.evaluate(async () => {
    const { Flow, openStore, scripted } = await load();
    const model = scripted({
      root: [
        "done(await launch_subagents(Array.from({ length: 1000 }, (_, n) => ({ query: 'Square it.', inputs: { n } }))))",
      ],
      "*": ["const square = INPUTS.n ** 2", "done(square)"],
    });
    return new Flow({ model, store: await openStore("test"), limits: { tokens: 1e7 } }).run("q");
  });
  expect(result).toEqual(Array.from({ length: 1000 }, (_, n) => n * n));
});

describe("reloading the page", () => {
  /** Loads a run, or starts one, and makes one step or drives it. Calls are reported to the test, and may hang there. */
  async function advance(page, { script, id, method, repeatable }) {
    return page.evaluate(
      async ({ script, id, method, repeatable }) => {
        const { Flow, openStore, scripted } = await load();
        const replies = scripted(script);
        const model = async (request) => {
          request.onToken("```");
          await called(`${request.agentId} turn ${request.messages.length / 2}`);
          return replies(request);
        };
        const tools = [
          { name: "work", description: "", repeatable, run: ({ key }) => called(`work ${key}`) },
        ];
        const store = await openStore("test");
        const flow = new Flow({ model, tools, store });
        const known = id ?? (await store.list())[0]?.id;
        if (known) await store.whenIdle(known);
        const run = await flow[method](known ? await store.load(known) : flow.start("q"));
        return { id: run.id, finished: run.finished, result: run.result(), steps: run.steps };
      },
      { script, id, method, repeatable },
    );
  }

  const body = (launches) => [
    `class Tally { #seen = new Map(); add(key, value) { this.#seen.set(key, value); return value } get all() { return [...this.#seen] } }
     const tally = new Tally(), counter = ((n) => () => ++n)(0), dice = Math.random(), began = Date.now();
     await work({ key: INPUTS.path + " noted " + dice + " " + began })`,
    `await Promise.all(["a", "b", "c"].map(async (key) => tally.add(key, await work({ key: INPUTS.path + key + counter() }))));
     for (let i = 0; i < ${launches}; i++) tally.add(i, await launch_subagents([{ query: "q", inputs: { path: INPUTS.path + "/" + counter() } }]))`,
    "done({ count: counter(), all: tally.all.sort(), noted: INPUTS.path + ' noted ' + dice + ' ' + began })",
  ];
  const script = { root: body(2), "root.agent": body(2), "root.agent-2": body(1), "*": body(0) };

  test("after each step in turn gives the uninterrupted result, and makes no call again", async ({
    built,
  }) => {
    let calls = [];
    await built.context.exposeFunction("called", (what) => calls.push(what) && what.length);
    const page = await built.open();
    const clearStore = () =>
      page.evaluate(
        () => new Promise((resolve) => indexedDB.deleteDatabase("test").addEventListener("success", resolve)),
      );
    // Random numbers and times differ between two runs, but within each, the last cell must see what the first did.
    const stable = (value) =>
      JSON.stringify(value, (key, part) => (key === "noted" ? calls.includes(`work ${part}`) : part));

    const whole = await advance(page, { script, method: "drive" });
    const [expected, expectedCalls] = [stable(whole.result), calls.length];
    expect(expected.match(/"noted":true/g)).toHaveLength(6);
    await clearStore();

    calls = [];
    let run;
    do {
      await page.reload();
      run = await advance(page, { script, id: run?.id, method: "step" });
    } while (!run.finished);
    expect([stable(run.result), run.steps]).toEqual([expected, whole.steps]);
    expect([calls.length, new Set(calls).size]).toEqual([expectedCalls, expectedCalls]);
  });

  test.for([
    ["in mid-stream", "root.agent turn 1", false, "ok", 2],
    ["in a side effect", "work second", false, "OUTCOME_UNKNOWN", 1],
    ["in a repeatable call", "work second", true, "ok", 2],
  ])("%s goes on from there", async ([, hangsAt, repeatable, outcome, times], { built }) => {
    const calls = [];
    await built.context.exposeFunction("called", (what) => {
      calls.push(what);
      return what === hangsAt && calls.indexOf(what) === calls.length - 1 ? new Promise(() => {}) : "ok";
    });
    const script = {
      root: [
        "const mine = await work({ key: 'root' }); done([mine, ...await launch_subagents([{ query: 'q' }])])",
      ],
      "*": [
        "const first = await work({ key: 'first' }); done([first, await work({ key: 'second' }).catch((e) => e.code)])",
      ],
    };
    const page = await built.open();
    const lost = advance(page, { script, method: "drive", repeatable }).catch(() => "lost");
    await expect.poll(() => calls, { timeout: 30_000 }).toContain(hangsAt);
    // A read waits for the writes before it, as a person's reload would in effect.
    await page.evaluate(async () => (await (await load()).openStore("test")).list());
    await page.reload();
    expect(await lost).toBe("lost");

    expect((await advance(page, { script, method: "drive", repeatable })).result).toEqual([
      "ok",
      ["ok", outcome],
    ]);
    expect(calls.filter((what) => what === hangsAt)).toHaveLength(times);
    expect(calls.filter((what) => what !== hangsAt)).toHaveLength(4);
  });
});
