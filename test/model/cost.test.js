import { calcPrice } from "@pydantic/genai-prices";
import { exportRun, Flow, importRun, lookUpModel } from "tabloom";
import { describe, expect, test } from "vitest";
import { answering, callerOf, driveCells, EVERY_CALLER, prompts } from "../support/callers.js";
import { canned, stream } from "../support/canned.js";
import { graph } from "../support/graphs.js";
import { js } from "../support/runs.js";
import { standIn } from "../support/stand-in.js";

const CALL = graph({ n: ["llmCall", { template: "Go." }] });
/** At this price, each of these replies costs a dollar. */
const price = { input: 0, output: 10_000 };
const usage = { inputTokens: 5, outputTokens: 100 };
const priced = (model) => Object.assign(model, { price });
const drive = (options, task = CALL) => {
  const flow = new Flow(options);
  return flow.drive(flow.start(task));
};

describe("a price", () => {
  const reply = { text: "Hi.", tokens: { input: 10_000, cached: 6000, written: 2000, output: 500 } };

  test("comes from the price list, which knows what the cache saves and costs", async () => {
    const { model } = await standIn("anthropic", [reply]);
    const tokens = {
      input_tokens: 10_000,
      cache_read_tokens: 6000,
      cache_write_tokens: 2000,
      output_tokens: 500,
    };
    const listed = calcPrice(tokens, model.model, { providerId: "anthropic" });
    expect((await drive({ model })).cost.dollars).toBe(listed.total_price);
    expect(await lookUpModel(model)).toEqual({
      contextTokens: listed.model.context_window,
      price: { input: listed.model_price.input_mtok, output: listed.model_price.output_mtok },
    });
  });

  test("of the user's own comes first", async () => {
    const { model } = await standIn("anthropic", [reply]);
    const run = await drive({ model: { ...model, price: { input: 100, cachedInput: 10, output: 1000 } } });
    expect(run.cost.dollars).toBeCloseTo(0.2 + 0.25 + 0.06 + 0.5);
  });

  test("gives way to what OpenRouter says that it has charged", async () => {
    expect((await drive({ model: (await standIn("openrouter", ["Hi."])).model })).cost.dollars).toBe(0.0125);
  });

  test.each([
    ["anthropic", "claude-of-next-year"],
    ["ollama", "gpt-6.1-sol"],
  ])("of %s's %s is unknown, and not zero", async (dialect, name) => {
    const { model } = await standIn(dialect, ["Hi."]);
    expect((await drive({ model: { ...model, model: name } })).cost).toEqual({
      dollars: undefined,
      knownDollars: 0,
    });
  });

  test("that lacks a part is refused", () => {
    expect(() => new Flow({ model: Object.assign(() => "", { price: { input: 1 } }) })).toThrow(
      "needs input and output",
    );
  });
});

test.each([
  ["zeros", { prompt_tokens: 0, completion_tokens: 0 }, 100],
  ["reasoning in its total alone", { prompt_tokens: 10, completion_tokens: 10, total_tokens: 5020 }, 5010],
])("output is counted where a server reports %s", async (_, reported, outputTokens) => {
  const choices = [{ delta: { content: "x".repeat(400) }, finish_reason: "stop" }];
  const { url } = await canned(stream({ choices, usage: reported }));
  const run = await drive({ model: { provider: "openai-compatible", model: "m", baseUrl: url } });
  expect(run.usage.outputTokens).toBe(outputTokens);
});

test.each(EVERY_CALLER)("what %s costs is counted, also if it is filtered", async (name) => {
  for (const blocked of [false, true]) {
    const caller = callerOf(name, () => ({ text: "ok", usage, blocked }));
    priced(caller.model);
    expect((await caller.go()).cost.dollars).toBe(caller.model.asked.length);
  }
});

test("spending is told by model, agent and node, at each step and after an import", async () => {
  const cell =
    "await llm_query('q'); done(await launch_subagents([{ name: 'kid', query: 'Help.', model: 'default' }]))";
  const model = priced(({ agentId, messages }) => ({
    usage,
    text: messages[1] ? js(agentId === "a" ? cell : "done()") : "Hi.",
  }));
  const given = graph({ a: ["agent", { query: "Go." }], n: "llmCall" }, "a.result > n.value");
  const run = await drive(
    { model, models: { small: () => ({ text: "x", usage }) }, cheapModel: "small" },
    given,
  );
  const { spending, cost } = await importRun(await exportRun(run));
  expect(spending.map(({ model, agentId, nodeId, dollars }) => [model, agentId, nodeId, dollars])).toEqual([
    ["default", "a", "a", 1],
    ["small", "a", "a", undefined],
    ["default", "a.kid", "a", 1],
    ["default", undefined, "n", 1],
  ]);
  expect([run.at(0).cost.dollars, cost]).toEqual([0, { dollars: undefined, knownDollars: 3 }]);
});

test("a Flow that serves as a model passes its cost on", async () => {
  const inner = new Flow({ model: priced(() => ({ text: js("done('Hi.')"), usage })) });
  expect((await drive({ model: inner })).cost.dollars).toBe(1);
});

describe("a limit in dollars", () => {
  test("holds for calls side by side, and a retry with a higher one pays for nothing twice", async () => {
    const model = priced(
      answering(() => ({ text: "ok", usage }), [`done((await llm_query_batched(${prompts(30)})).length)`]),
    );
    const flow = new Flow({ model, maxOutputTokens: 100, limits: { dollars: 10 } });
    const run = await flow.drive(flow.start("Go."));
    expect([run.failure.code, run.cost.dollars]).toEqual(["ACTIVATION_DENIED", 10]);
    const retried = await flow.retry(run, { limits: { dollars: 50 } });
    expect([retried.result(), retried.cost.dollars, model.asked.length]).toEqual([30, 30, 30]);
  });

  test("keeps one large prompt from being sent", async () => {
    const model = Object.assign(
      answering(() => "ok"),
      { price: { input: 10, output: 0 } },
    );
    const run = await drive(
      { model, limits: { dollars: 1 } },
      graph({ n: ["llmCall", { template: `Q:x ${"x".repeat(5e5)}` }] }),
    );
    expect([run.failure.message, model.asked]).toEqual([expect.stringContaining("limit of $1"), []]);
  });

  test("calls no model whose price is unknown, until it is lifted", async () => {
    const { flow, run, model } = await driveCells(["done(1)"], () => "", { limits: { dollars: 1 } });
    expect([run.failure.message, model.told]).toEqual([expect.stringContaining("is unknown"), []]);
    expect((await flow.retry(run, { limits: { dollars: Infinity } })).result()).toBe(1);
  });

  test("is told to the root as it nears", async () => {
    const model = priced(
      answering(() => ({ text: "ok", usage }), [`await llm_query_batched(${prompts(8)})`, "done()"]),
    );
    await drive({ model, maxOutputTokens: 100, limits: { dollars: 10 } }, "Go.");
    expect(model.told.at(-1)).toContain("$8.00 of its budget of $10");
  });
});
