import { Flow } from "tabloom";
import { describe, expect, test } from "vitest";
import {
  answering,
  callerOf,
  driveCells,
  EVERY_CALLER,
  limited,
  mapOver,
  prompts,
  refusal,
  totalOf,
} from "../support/callers.js";
import { graph } from "../support/graphs.js";
import { js, never } from "../support/runs.js";
import { converse, stage } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const costing = (tokens, more) => ({
  text: "ok",
  usage: { inputTokens: tokens / 2, outputTokens: tokens / 2 },
  ...more,
});
const chain = (limits) =>
  graph({ a: ["prompt", { content: "Q:a" }], b: ["prompt", { content: "Q:b" }] }, "a -> b", {
    entry: "a",
    limits,
  });

describe.each(EVERY_CALLER)("for %s the budget counts", (name) => {
  const spentOn = (run) => run.events.filter(({ type }) => type === "tokens_spent").map(totalOf);

  test("a reply that was filtered", async () => {
    const { go, model } = callerOf(name, () => costing(700, { blocked: true }));
    const spent = spentOn(await go());
    expect([spent[0], spent]).toEqual([700, model.asked.map(() => 700)]);
  });

  test("a reply that was cut off, by estimate, and nothing for a request that was turned away", async () => {
    const { go, model } = callerOf(name, (_, { onToken }) => {
      if (model.asked.length === 2) onToken("x".repeat(400));
      return model.asked.length < 3 ? limited() : costing(10);
    });
    expect(spentOn(await go())).toHaveLength(1);
  });

  test("a call that a stop has aborted", async () => {
    const stop = new AbortController();
    const run = await callerOf(name, () => never(setTimeout(() => stop.abort()))).go({ signal: stop.signal });
    expect([spentOn(run).length, run.events.at(-1).type]).toEqual([1, "run_halted"]);
  });
});

test("replies that end in a content filter spend the budget, and stop the run", async () => {
  const cell = `await llm_query_batched(${prompts(300)})`;
  const { run, model } = await driveCells([cell], () => afterTicks(1, costing(1000, { blocked: true })), {
    limits: { tokens: 5000 },
  });
  expect([run.failure.code, totalOf(run), model.asked.length]).toEqual(["ACTIVATION_DENIED", 5000, 5]);
});

test("replies that a hook rejects are counted", async () => {
  const { talk } = converse([stage("a", { checkResponse: () => false })]);
  expect(totalOf(await talk("Hi."))).toBe(33);
});

describe("calls in flight hold their estimate", () => {
  const text = "x".repeat(12_000);
  const side = (node) =>
    graph(Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`n${index}`, node])));

  test.each([
    ["hops", side(["prompt", { content: `Q:x ${text}` }])],
    ["nodes", side(["llmCall", { template: `Q:x ${text}` }])],
    ["items of a map", mapOver(Array(40).fill(text), ["llmCall", { template: "Q:x {item}" }])],
    ["queries", "Go.", `await llm_query_batched(Array(40).fill("Q:x ${text}"))`],
    ["children", "Go.", `await launch_subagents(Array(40).fill({ query: "Q:x ${text}" }))`],
  ])("so forty %s of 6,000 tokens pass 100,000 by less than one", async (_, task, cell) => {
    const inner = answering(() => afterTicks(20, costing(6000)), [cell]);
    // The root's own turns are free here, and would have the estimates run low.
    const root = answering(undefined, [
      cell?.replace(/\)$/, ", { model: 'inner' })").replace("query:", "model: 'inner', query:"),
    ]);
    const flow = new Flow({
      model: cell ? root : inner,
      models: { inner },
      maxConcurrency: 40,
      limits: { tokens: 100_000 },
    });
    const run = await flow.drive(flow.start(task));
    expect([run.failure.code, totalOf(run)]).toEqual(["ACTIVATION_DENIED", 102_000]);
  });

  test("and wait for room, where the budget turns out to be enough", async () => {
    const flow = new Flow({ model: answering(() => afterTicks(1, costing(10))), limits: { tokens: 1000 } });
    expect((await flow.drive(flow.start(side(["prompt", { content: "Q:x" }])))).status).toBe("COMPLETED");
  });
});

test("a hop's reply that the budget has cut short is no answer", async () => {
  const model = answering((_, { maxTokens }) => costing(100, { truncated: maxTokens < 1000 }));
  const flow = new Flow({ model });
  const failed = await flow.drive(flow.start(chain({ tokens: 100 })));
  expect([failed.failure.code, failed.hops, totalOf(failed)]).toEqual(["ACTIVATION_DENIED", [], 100]);
  expect((await flow.retry(failed, { limits: { tokens: 50_000 } })).status).toBe("COMPLETED");
});

describe("a Flow that is used as a model", () => {
  const endless = () =>
    new Flow({ model: () => afterTicks(1, costing(1000, { text: js("1") })), maxIters: 500 });

  test("is counted although it fails", async () => {
    const model = answering(() => (model.asked.length > 1 ? refusal(402) : costing(1000, { text: "" })));
    const flow = new Flow({ model: new Flow({ model }) });
    const run = await flow.drive(flow.start("Q:x"));
    expect([run.failure.code, totalOf(run)]).toEqual(["LLM_FAILED", 1000]);
  });

  test("is held to the budget of the run that asks, however many ask at once", async () => {
    const cell = `await llm_query_batched(${prompts(8)}, { model: "inner" })`;
    const { run } = await driveCells([cell], undefined, {
      models: { inner: endless() },
      limits: { tokens: 20_000 },
    });
    expect([run.failure.code, totalOf(run)]).toEqual(["ACTIVATION_DENIED", 20_000]);
  });
});

describe("limits", () => {
  const model = answering(() => costing(600_000));

  test("a routed flow has the run's budget, so a lower limit leaves it less", async () => {
    const left = (limits) => new Flow({ model, limits }).start(chain()).record.budgetTokens;
    expect([left({}), left({ tokens: 1_000_000 })]).toEqual([2_000_000, 1_000_000]);
  });

  test("a retry that sets one leaves the graph's others as they are", async () => {
    const flow = new Flow({ model, limits: { tokens: 1_000_000 } });
    const run = await flow.retry(await flow.drive(flow.start(chain({ tokens: 1000 }))), {
      limits: { actions: 9 },
    });
    expect([run.failure.code, run.settings.limits]).toEqual([
      "ACTIVATION_DENIED",
      { tokens: 1000, actions: 9 },
    ]);
  });

  test.each([
    ["the Flow's", { limits: { tokens: 1000 } }, undefined],
    ["the graph's", {}, { tokens: 1000 }],
  ])("a branch has the budget that its origin was raised to, from %s", async (_, options, limits) => {
    const flow = new Flow({ model, ...options });
    const raised = await flow.retry(await flow.drive(flow.start(chain(limits))), {
      limits: { tokens: 5_000_000 },
    });
    const branch = await flow.drive(raised.at(0));
    expect([branch.status, branch.settings.limits.tokens]).toEqual(["COMPLETED", 5_000_000]);
  });

  test("hops side by side are each a first hop, whichever ends first", async () => {
    const given = graph(
      { a: ["prompt", { content: "Q:a" }], b: ["prompt", { content: "Q:b" }], wait: "wait" },
      "wait -> b",
      { limits: { actions: 9 } },
    );
    const left = async (ticks) => {
      const nodeTypes = [{ type: "wait", repeatable: true, run: () => afterTicks(ticks, {}) }];
      const flow = new Flow({ model: answering(() => afterTicks(40, "ok")), nodeTypes });
      return (await flow.drive(flow.start(given))).record.budgetActions;
    };
    expect([await left(0), await left(150)]).toEqual([7, 7]);
  });
});
