// What an agent is told, and the options that shape its work. The models are scripted.
import { FILE_TOOLS, Flow } from "tabloom";
import { describe, expect, test } from "vitest";
import { graph, output } from "../support/graphs.js";
import { js, play, say, scripted, spyTool } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

const systemOf = (model, agentId = "root") =>
  model.requests.find((request) => request.agentId === agentId).messages[0].content;

test("the system prompt with the file tools is at most 1,054 tokens, at four characters each", async () => {
  const { model } = await play(["done()"], { tools: FILE_TOOLS });
  expect(systemOf(model).length / 4).toBeLessThanOrEqual(1054);
  expect(systemOf(model)).toContain(
    "- grep({ pattern, path?, glob?, ignore_case?: boolean, context?: integer, count?: boolean, limit?: integer = 200 })",
  );
});

test("a tool's signature loses nothing that its schema says", async () => {
  const properties = {
    day: { type: "string", format: "date", description: "Of arrival" },
    "room type": { enum: ["single", "double"] },
    guests: {
      type: "array",
      items: { type: "object", properties: { age: { type: ["integer", "null"], maximum: 120 } } },
    },
    code: { not: { const: "x" } },
  };
  const tools = [
    spyTool("book", undefined, { parameters: { type: "object", properties, required: ["day"] } }),
  ];
  expect(systemOf((await play(["done()"], { tools })).model)).toContain(
    'book({ day /* Of arrival; format date */, "room type"?: "single" | "double", ' +
      'guests?: Array<{ age?: integer | null /* maximum 120 */ }>, code?: JSON Schema {"not":{"const":"x"}} })',
  );
});

test("its example runs, and finds the item that did not come back", async () => {
  const [, example] = /## Example.*?```js\n(.*?)```/s.exec(systemOf((await play(["done()"])).model));
  function model({ messages }) {
    if (messages[1]) return js(`${example}; done([missing.length, yes.length])`);
    const rows = JSON.parse(messages[0].content.split("\n")[1]).filter(({ id }) => id !== 3);
    return JSON.stringify(Object.fromEntries(rows.map(({ id, text }) => [id, text.startsWith("late")])));
  }
  const reviews = Array.from({ length: 250 }, (_, index) =>
    index % 5 ? `fine ${index}` : `late ${index % 100}`,
  ).join("\n");
  expect(await new Flow({ model }).run("Count.", { inputs: { reviews } })).toEqual([1, 50]);
});

test("it states the date, the limits and each model, and who reads the answer", async () => {
  const model = Object.assign(scripted({ root: ["await launch_subagents([{ query: 'Help.' }]); done()"] }), {
    contextTokens: 200_000,
    price: { input: 3, output: 15 },
  });
  const small = Object.assign(scripted({ "*": ["done()"] }), {
    contextTokens: 16_000,
    price: { input: 0.1, output: 0.4 },
    description: "For labels.",
  });
  const flow = new Flow({
    model,
    models: { small },
    cheapModel: "small",
    cellTimeoutMs: 9000,
    limits: { dollars: 5 },
  });
  const run = await flow.drive(flow.start("Go."));
  for (const fact of [
    new Date(run.events[0].at).toISOString().slice(0, 10),
    "9 s",
    "2,000,000 tokens and $5",
    "up to 24,000 characters",
    "even after an error",
    "A person reads it",
    'Model "default": you; context of 200,000 tokens; $3 in, $15 out',
    'Model "small": cheaper, the default for queries and sub-agents; context of 16,000 tokens; $0.1 in, $0.4 out per million tokens; For labels.',
  ])
    expect(systemOf(model)).toContain(fact);
  expect(systemOf(small, "root.agent")).toContain("Code reads it");
});

test.each([
  [undefined, undefined, 4000],
  [4096, undefined, 2000],
  [1_000_000, undefined, 20_000],
  [1_000_000, 500, 500],
])(
  "with a context of %s and maxOutputLength %s, a cell shows %s characters",
  async (contextTokens, maxOutputLength, shown) => {
    const model = Object.assign(scripted(["print('§'.repeat(50000))", "done()"]), { contextTokens });
    await new Flow({ model, maxOutputLength }).run("Go.");
    expect(model.lastTold().split("§").length).toBeCloseTo(shown, -1);
  },
);

test("a follow-up shows the answer that was given", async () => {
  const { flow, run, model } = await play(["done({ total: 6 * 7 })", "done()"]);
  await flow.send(run, "Why that total?");
  expect(model.lastTold()).toContain('{"total":42}');
});

test("it is warned three turns before its limit", async () => {
  const { model } = await play(Array(5).fill("1"), { maxIters: 5 });
  const notices = model.requests.map(
    ({ messages }) => /3 turns left|last turn/.exec(messages.at(-1).content)?.[0],
  );
  expect(notices).toEqual([undefined, undefined, "3 turns left", undefined, "last turn"]);
});

describe("prose", () => {
  const prose = say("It is **42**.");

  test.each([
    ["given again after a correction", [say("Let me see."), prose], 20],
    ["on the last turn", ["1", prose], 2],
  ])("is the root's answer when %s, and is marked", async (_, script, maxIters) => {
    const { run } = await play(script, { maxIters });
    expect(run.trajectory().at(-1)).toMatchObject({ result: prose.text, bestEffort: true });
  });

  test("is no answer the first time, nor the first time after a cell or a follow-up", async () => {
    const { flow, run } = await play([prose, "1", prose, prose, prose, "done(2)"]);
    expect([run.steps, (await flow.send(run, "And?")).result()]).toEqual([8, 2]);
  });

  test("is no answer where there is a schema, nor when it is empty or a child's", async () => {
    const failureOf = async (script, options) =>
      (await play(script, { maxIters: 2, ...options })).run.failure?.code;
    expect(await failureOf([prose, prose], { outputSchema: { type: "string" } })).toBe("MAX_ITERS_EXCEEDED");
    expect(await failureOf([say(""), say(" ")])).toBe("MAX_ITERS_EXCEEDED");
    const script = { root: ["await launch_subagents([{ query: 'Help.' }])", "done()"], "*": [prose, prose] };
    expect((await play(script, { childMaxIters: 2 })).run.failedItems).toHaveLength(1);
  });
});

describe("options for agents", () => {
  const delegating =
    "await llm_query('q'); await llm_query('q', { model: 'default' }); done(await launch_subagents([{ query: 'Help.' }]))";

  /** Two models that note who asked them what. */
  function pair(rootCell = delegating) {
    const asked = [];
    const modelNamed = (name) => (request) => {
      const { agentId, messages, effort, maxTokens } = request;
      asked.push({ name, isQuery: !messages[1], effort, maxTokens, system: messages[0].content });
      return messages[1] ? js(agentId.includes(".") ? "done(1)" : rootCell) : "x";
    };
    return { asked, model: modelNamed("default"), models: { small: modelNamed("small") } };
  }
  const nodeWith = (config) =>
    graph({ a: ["agent", { query: "Go.", ...config }], out: output() }, "a.result > out");

  test.each([
    [
      "a Flow",
      { instructions: "Use cents.", cheapModel: "small", effort: "low", maxOutputTokens: 700 },
      "Go.",
    ],
    [
      "an agent node",
      {},
      nodeWith({ instructions: "Use cents.", cheap_profile: "small", effort: "low", max_tokens: 700 }),
    ],
  ])("of %s reach its turns, queries and children", async (_, options, task) => {
    const { asked, ...models } = pair();
    await new Flow({ ...models, ...options }).run(task);
    expect(asked.map(({ name }) => name)).toEqual(["default", "small", "default", "small"]);
    for (const { effort, maxTokens, system, isQuery } of asked)
      expect([effort, maxTokens, system.includes("Use cents.")]).toEqual(["low", 700, !isQuery]);
  });

  test("a cheaper model that the Flow lacks is refused", () => {
    expect(() => new Flow({ model: () => "", cheapModel: "smal" })).toThrow('cheapModel names "smal"');
  });

  test.each([
    [{}, "depth 0 of at most 4, and have 50 turns"],
    [{ maxIters: 7, maxDepth: 1 }, "depth 0 of at most 1, and have 7 turns"],
  ])("a node raises its turns and depth, but not past a Flow's %j", async (bounds, stated) => {
    const { asked, ...models } = pair("done()");
    await new Flow({ ...models, ...bounds }).run(nodeWith({ max_iters: 50, max_depth: 4 }));
    expect(asked[0].system).toContain(stated);
  });

  test("a node's depth of 0 leaves it no sub-agents", async () => {
    const { asked: _, ...models } = pair("done(await launch_subagents([{ query: 'Help.' }]).catch(String))");
    expect((await new Flow(models).run(nodeWith({ max_depth: 0 }))).output).toContain("maximum depth");
  });

  test("a node's concurrency bounds its queries and its children's", async () => {
    const batch = "await llm_query_batched([...'abcdef'])";
    const flight = { now: 0, most: 0 };
    async function model({ agentId, messages }) {
      flight.most = Math.max(flight.most, ++flight.now);
      await afterTicks(5);
      flight.now--;
      const launch = "await launch_subagents(Array(3).fill({ query: 'Help.' }))";
      return messages[1] ? js(`${batch}; ${agentId.includes(".") ? "" : launch}; done()`) : "x";
    }
    await new Flow({ model }).run(nodeWith({ max_concurrency: 2 }));
    expect(flight.most).toBe(2);
  });
});
