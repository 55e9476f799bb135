import { Flow, isAction, isCodeObservation, isDone, isError, isObservation, isSupervising } from "tabloom";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  cellEnds,
  expectAlternation,
  js,
  observationOf,
  play,
  resultOf,
  say,
  scripted,
  spyTool,
  typesOf,
} from "../support/runs.js";
import { afterTicks, nextEvent } from "../support/waiting.js";

describe("the trajectory", () => {
  test("a one-turn run is five events, and takes two steps", async () => {
    const flow = new Flow({
      model: () => ({ text: js("done('answer')"), usage: { inputTokens: 3, outputTokens: 4 } }),
    });
    const start = flow.start("Say it.");
    const replied = await flow.step(start);
    const run = await flow.step(replied);

    expect(run.events).toMatchObject([
      { type: "user_query", agentId: "root", seq: 0, content: "Say it." },
      { type: "llm_action", seq: 1, model: "default" },
      { type: "llm_output", seq: 2, code: "done('answer')", inputTokens: 3, outputTokens: 4 },
      { type: "exec_action", seq: 3, code: "done('answer')" },
      { type: "done_output", seq: 4, result: "answer", resumedFrom: [] },
    ]);
    expect([run.status, run.finished, run.result(), run.reply, run.steps]).toEqual([
      "COMPLETED",
      true,
      "answer",
      "answer",
      2,
    ]);
    expect(run.usage).toEqual({ inputTokens: 3, outputTokens: 4 });
    expect([start.events.length, start.status, replied.events.length, replied.id]).toEqual([
      1,
      "RUNNING",
      3,
      run.id,
    ]);
    expect(await flow.step(run)).toBe(run);
  });

  test("the guards sort the nine types", async () => {
    const { run } = await play({
      root: ["oops(", "await launch_subagents([{ query: 'q' }])", "done()"],
      "*": ["done()"],
    });
    const picked = (guard) =>
      [
        ...new Set(
          run
            .trajectory()
            .filter(guard)
            .map(({ type }) => type),
        ),
      ].sort();
    expect(picked(isAction)).toEqual(["exec_action", "llm_action", "resume_action"]);
    expect(picked(isCodeObservation)).toEqual([
      "done_output",
      "error_output",
      "exec_output",
      "supervising_output",
    ]);
    expect(picked(isObservation)).toHaveLength(6);
    expect([isDone, isError, isSupervising].flatMap(picked)).toEqual([
      "done_output",
      "error_output",
      "supervising_output",
    ]);
  });

  test("events are immutable, and inputs are copied", async () => {
    const inputs = { rows: [1, 2] };
    const flow = new Flow({ model: scripted(["INPUTS.rows.push(9); done(INPUTS.rows)"]) });
    const start = flow.start("q", { inputs });
    inputs.rows.push(3);
    const run = await flow.drive(start);
    expect(run.result()).toEqual([1, 2, 9]);
    expect(run.events[0].inputs).toEqual({ rows: [1, 2] });
    expect(() => run.result().push(0)).toThrow(TypeError);
    expect(() => run.events.pop()).toThrow(TypeError);
  });

  test("subscribers get each event in order, and the tokens", async () => {
    const flow = new Flow({
      model({ onToken }) {
        for (const piece of ["```js\n", "done(1)\n", "```"]) onToken(piece);
        return js("done(1)");
      },
    });
    const updates = [];
    flow.subscribe((update) => updates.push(update));
    const run = await flow.drive(flow.start("q"));
    expect(updates.flatMap(({ event }) => event ?? [])).toEqual(run.events.slice(1));
    expect(updates.flatMap(({ text }) => text ?? []).join("")).toBe(js("done(1)"));
    expect(updates.at(-1).run.status).toBe("COMPLETED");
  });

  test("one run cannot be driven twice at once", async () => {
    const reply = Promise.withResolvers();
    const flow = new Flow({ model: () => reply.promise });
    const start = flow.start("q");
    const first = flow.drive(start);
    await expect(flow.send(start, "again")).rejects.toMatchObject({ code: "SESSION_BUSY" });
    await expect(flow.step(start.latest)).rejects.toMatchObject({ code: "SESSION_BUSY" });
    reply.resolve(js("done(1)"));
    expect((await first).result()).toBe(1);
  });
});

describe("reading a reply", () => {
  test.each([
    ["no tag", "```\ndone(1)\n```"],
    ["other tags", "```Repl\ndone(1)\n```"],
    ["TypeScript", "```ts\ninterface A { n: number }\nconst a: A = { n: 1 };\ndone(a.n as number)\n```"],
    ["CRLF", "Well.\r\n```js\r\ndone(1)\r\n```\r\n"],
    ["an indented block", "1. Run:\n   ```js\n   done(1)\n   ```"],
    ["tildes", "~~~javascript\ndone(1)\n~~~"],
    ["an earlier block in another language", "```python\ndone(2)\n```\nOr rather:\n```js\ndone(1)\n```"],
    ["a block quoted in a longer fence", "````md\n```js\ndone(2)\n```\n````\n```js\ndone(1)\n```"],
    ["backticks in a string", '```js\nconst fence = "```";\ndone(fence.length - 2)\n```'],
    ["a fence in a comment", "```js\n/*\n```\n*/\ndone(1)\n```"],
    ["a fence after prose", "Here it is: ```js\ndone(1)\n```"],
    ["a fence after code", "```js\ndone(1)```"],
    ["an earlier block closed on its last line", '```json\n{"a": 1}```\n```js\ndone(1)\n```'],
    ["TypeScript that would parse as JavaScript", "```ts\ndone(new Set<string>(['a']).size)\n```"],
    ["one line", "```js done(1)```"],
  ])("finds the cell with %s", async (_, reply) => {
    expect(await resultOf(say(reply))).toBe(1);
  });

  test("prose that mentions done(x) finishes nothing", async () => {
    expect(await observationOf(say("I will call done(42) soon."))).toMatchObject({ error: "no_code_block" });
  });

  test.each([say("```js\nawait spy(); done(1)"), { text: js("await spy()"), truncated: true }])(
    "a reply cut short is never run",
    async (reply) => {
      const spy = spyTool("spy");
      expect(await observationOf(reply, { tools: [spy] })).toMatchObject({ error: "reply_cut_short" });
      expect(spy.calls).toEqual([]);
    },
  );

  test("what follows the block is neither run nor shown again", async () => {
    const { run, model } = await play([
      say(`${js("print('real')")}\nOutput: invented\n${js("done(0)")}`),
      "done(1)",
    ]);
    expect(run.result()).toBe(1);
    expect(model.requests[1].messages[2]).toEqual({ role: "assistant", content: js("print('real')") });
    expect(model.lastTold()).toMatch(/real[\s\S]*Only the first code block/);
  });

  test("a cell that prints three backticks reaches the next prompt whole", async () => {
    const { model } = await play(["print('```'); print('after')", "done()"]);
    expect(model.lastTold()).toBe("Output:\n```\nafter");
  });
});

describe("prompts", () => {
  test("show the inputs' names, types and sizes, never their contents", async () => {
    const inputs = { log: "SECRET".repeat(10), "my rows": ["SECRET"], config: { SECRET: 1 }, pin: 73519 };
    const { model } = await play(["done()"], { inputs });
    expect(model.lastTold()).toContain(
      '- INPUTS.log: string, 60 characters\n- INPUTS["my rows"]: array, 1 items',
    );
    expect(JSON.stringify(model.requests)).not.toMatch(/SECRET|73519/);
  });

  test("only grow at the end", async () => {
    const { model } = await play(["1", "oops", "3", "done()"], { maxIters: 4 });
    for (const [index, { messages }] of model.requests.slice(1).entries()) {
      expect(messages.slice(0, -2)).toEqual(model.requests[index].messages);
    }
  });

  test("lose old turns when the model has no room, but never the task or the latest output", async () => {
    const prompts = [];
    const model = ({ messages }) => {
      if (messages[0].role !== "system") return "Notes.";
      const history = messages.slice(1).map(({ content }) => content);
      if (history.join("").length > 5000)
        throw Object.assign(new Error("prompt is too long"), { status: 400 });
      prompts.push(history);
      return js(prompts.length < 30 ? `print("${prompts.length}:".padEnd(3000, "x"))` : "done('fit')");
    };
    expect(await new Flow({ model, maxIters: 30, maxOutputLength: 4000 }).run("The task.")).toBe("fit");
    expect(prompts.every((history) => history[0].startsWith("The task."))).toBe(true);
    expect(prompts.at(-1)[0]).toContain("turns are left out");
    expect(prompts.at(-1).at(-1)).toContain("29:".padEnd(3000, "x"));
  });
});

describe("output schemas", () => {
  test.each([
    ["JSON Schema", { type: "object", properties: { n: { type: "number" } }, required: ["n"] }],
    ["Standard Schema", z.object({ n: z.number() })],
  ])("a mismatch with a %s can be corrected", async (_, outputSchema) => {
    const { run, model } = await play(["var kept = 7; done({ n: 'seven' })", "done({ n: kept })"], {
      outputSchema,
    });
    expect(run.result()).toEqual({ n: 7 });
    expect(cellEnds(run)[0].error).toBe("output_mismatch");
    expect(model.lastTold()).toMatch(/\/n: .*number/);
    expect(model.requests[0].messages[0].content).toContain('"required":["n"]');
  });

  test("a pattern that backtracks for ever fails alone", async () => {
    const outputSchema = { type: "string", pattern: "^(a+)+$" };
    const { run } = await play(["done('a'.repeat(50) + '!')", "done('aa')"], { outputSchema });
    expect(cellEnds(run)[0].content).toContain("took too long");
    expect(run.result()).toBe("aa");
  });
});

describe("limits", () => {
  test("the last turn is told to finish, and after it the agent fails", async () => {
    const { run, model, flow } = await play(["1", "2", "done(3)"], { maxIters: 2 });
    expect(model.lastTold()).toContain("This is your last turn");
    expect([run.status, run.failure.code]).toEqual(["FAILED", "MAX_ITERS_EXCEEDED"]);
    expect(run.trajectory().at(-1)).toMatchObject({ type: "error_output", fatal: true, output: "2" });
    expectAlternation(run);
    expect((await flow.retry(run)).result()).toBe(3);
  });

  test("the token budget warns the root, then starts no call", async () => {
    const costly = (code) => ({ text: js(code), usage: { inputTokens: 40, outputTokens: 5 } });
    const { run, model, flow } = await play(["1", "2", "3", "done(4)"].map(costly), {
      limits: { tokens: 100 },
    });
    expect(model.requests).toHaveLength(3);
    expect(model.lastTold()).toContain("used 90 of its budget of 100");
    expect(run.failure.code).toBe("ACTIVATION_DENIED");
    expectAlternation(run);
    expect((await flow.retry(run, { limits: { tokens: 1000 } })).result()).toBe(4);
  });

  test("one-shot queries count against the budget", async () => {
    const model = ({ messages }) =>
      messages.length > 1
        ? { text: js("for (;;) await llm_query('more')"), usage: { inputTokens: 0, outputTokens: 0 } }
        : { text: "x", usage: { inputTokens: 9, outputTokens: 1 } };
    const flow = new Flow({ model, limits: { tokens: 50 } });
    const run = await flow.drive(flow.start("q"));
    expect([run.failure.code, run.usage]).toEqual([
      "ACTIVATION_DENIED",
      { inputTokens: 45, outputTokens: 5 },
    ]);
  });

  test("a saved run keeps its limits, under the ceilings of the Flow that continues it", async () => {
    const model = scripted(["1", "2", "3", "done()"]);
    const start = new Flow({ maxIters: 3 }).start("q");
    expect((await new Flow({ model, maxIters: 9 }).drive(start)).failure.message).toContain("its 3 turns");
    expect((await new Flow({ model, maxIters: 2 }).drive(start)).failure.message).toContain("its 2 turns");
  });

  test.each([
    [{ maxIters: 0 }, "maxIters must be a number from 1 up"],
    [{ maxIter: 5 }, 'Did you mean "maxIters"?'],
    [{ model: "gpt-5" }, "needs one of these providers"],
    [{ limits: { token: 5 } }, 'no limit named "token"'],
    [{ tools: [spyTool("done")] }, '"done" cannot name a tool'],
    [{ tools: [spyTool("a"), spyTool("a")] }, 'Two tools are named "a"'],
    [{ model: { provider: "acme", model: "m" } }, "needs one of these providers"],
    [{ model: { provider: "openai", model: "m" } }, "needs an API key"],
    [{ model: { provider: "openai-compatible", model: "m", baseUrl: "localhost:1" } }, "needs a baseUrl"],
  ])("a Flow refuses %j", (options, message) => {
    expect(() => new Flow(options)).toThrow(message);
  });

  test("a run refuses inputs that JSON would lose", () => {
    expect(() => new Flow().start("q", { inputs: { log: Promise.resolve("x") } })).toThrow(
      /promise \(at "log"\).*Await it/,
    );
    expect(() => new Flow().start(" ")).toThrow("needs some text");
  });
});

describe("run and chat", () => {
  test("run throws an error that holds the run", async () => {
    const error = await new Flow({ model: scripted([]) }).run("q").catch((thrown) => thrown);
    expect(error.code).toBe("LLM_FAILED");
    expect(typesOf(error.run)).toEqual(["user_query", "llm_action", "error_output"]);
  });

  test("chat answers the latest user message, with the rest as an input", async () => {
    const model = scripted(["done(INPUTS.conversation.map((m) => m.content).join())"]);
    const messages = ["a", "b", "c"].map((content, i) => ({ role: i % 2 ? "assistant" : "user", content }));
    expect(await new Flow({ model }).chat(messages)).toBe("a,b");
    expect(model.lastTold()).toMatch(/^c\n/);
  });

  test("a Flow serves as another's model", async () => {
    const inner = new Flow({ model: scripted([`done(${JSON.stringify(js("done('from within')"))})`]) });
    expect(await new Flow({ model: inner }).run("q")).toBe("from within");
  });
});

test("a Flow that serves as a model does not repeat its side effects", async () => {
  const pay = spyTool("pay");
  const limited = () => {
    throw Object.assign(new Error("Try again in 2h."), { status: 429 });
  };
  const inner = new Flow({ model: scripted(["await pay()", limited]), tools: [pay] });
  const outer = new Flow({ model: inner });
  const run = await outer.drive(outer.start("q"));
  expect([run.failure.code, pay.calls.length]).toEqual(["LLM_FAILED", 1]);
});

test("reaching the budget lets the calls in flight end", async () => {
  const paying = Promise.withResolvers();
  const tools = [
    spyTool("pay", () => paying.resolve() ?? overBudget.then(() => afterTicks(20, "paid"))),
    spyTool("untilPaying", () => paying.promise),
  ];
  const cell =
    "done(await Promise.all([pay().catch((e) => e.code), untilPaying().then(() => llm_query('x'.repeat(4e5))).then(() => llm_query('y'))]))";
  const flow = new Flow({ model: scripted([cell]), tools, limits: { tokens: 100_000 } });
  const overBudget = nextEvent(
    flow,
    ({ type, args }) => type === "call_started" && JSON.stringify(args).includes('"y"'),
  );
  const run = await flow.drive(flow.start("q"));
  expect(run.failure.code).toBe("ACTIVATION_DENIED");
  expect((await flow.retry(run, { limits: { tokens: 1e6 } })).result()).toEqual(["paid", "echo: y"]);
});
