import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, test } from "vitest";
import { answering, asking, callerOf, EVERY_CALLER, limited, mapOver, refusal } from "../support/callers.js";
import { flowWith, graph, output, walk } from "../support/graphs.js";
import { never, scripted, spyTool } from "../support/runs.js";
import { calls, converse, replying, stage } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const ALONE = graph({ n: "n", out: output() }, "n > out");
const reloaded = async (run) => importRun(await exportRun(run));

/** A tool that fails the first time. */
function flakyTool(name = "flaky", more = {}) {
  const flaky = spyTool(
    name,
    () => (flaky.calls.length > 1 ? "up" : Promise.reject(new Error("down"))),
    more,
  );
  return flaky;
}

describe("a node that is not repeatable", () => {
  const payType = (charges, more = () => afterTicks(60)) => ({
    repeatable: false,
    async run(_, context) {
      charges.push(1);
      return { value: (await more(context)) ?? "paid" };
    },
  });
  const beside = graph({ pay: "pay", ask: ["llmCall", { template: "Q:x" }], out: output() }, "pay > out");

  test.each([
    ["in a graph", beside, "paid"],
    [
      "in a map",
      graph(
        { items: ["constant", { value: [1] }], each: { type: "map", subgraph: beside }, out: output() },
        "items > each.items; each.results > out",
      ),
      ["paid"],
    ],
  ])("is charged once beside an llmCall that gets 402, %s", async (_, given, result) => {
    const charges = [];
    const model = answering(() => (model.asked.length > 1 ? "yes" : afterTicks(10, refusal(402))));
    const { flow, run } = await walk(given, { model, types: { pay: payType(charges) } });
    const again = await flow.retry(await reloaded(run));
    expect([run.failure.code, again.result(), charges.length]).toEqual(["LLM_FAILED", { output: result }, 1]);
  });

  test("goes on from its own model call after a retry, or in another page asks first", async () => {
    const charges = [];
    const model = answering(() => (model.asked.length > 1 ? "yes" : refusal(402)));
    const types = { n: payType(charges, async (context) => (await context.model(asking("Q:x"))).text) };
    const { flow, run } = await walk(ALONE, { model, types });
    expect(run.log[0]).toMatchObject({ status: "failed", reason: expect.stringContaining("out of credit") });
    expect([(await flow.retry(await reloaded(run))).failure.code, charges.length]).toEqual([
      "OUTCOME_UNKNOWN",
      1,
    ]);
    expect([(await flow.retry(run)).result(), charges.length]).toEqual([{ output: "yes" }, 1]);
  });

  test("whose tool has failed is started again only once the person has been told", async () => {
    const charges = [];
    const { flow, run } = await walk(ALONE, {
      tools: [flakyTool()],
      types: { n: payType(charges, ({ tool }) => tool("flaky")) },
    });
    const told = await flow.retry(run);
    expect([told.failure.code, charges.length, (await flow.retry(told)).result()]).toEqual([
      "OUTCOME_UNKNOWN",
      1,
      { output: "up" },
    ]);
  });

  test("that a stop has cut off needs a retry about that very node", async () => {
    const [stop, started] = [new AbortController(), []];
    const run = (_, { nodeId }) =>
      stop.signal.aborted ? void started.push(nodeId) : never(started.push(nodeId) === 2 && stop.abort());
    const flow = flowWith({ pay: { repeatable: false, run } });
    let view = await flow.drive(flow.start(graph({ a: "pay", b: "pay" })), { signal: stop.signal });
    const seen = [];
    while (view.failure) {
      view = await flow.retry(view);
      seen.push([/"(\w)" was cut off/.exec(view.failure?.message)?.[1], started.join("")]);
    }
    expect(seen).toEqual([
      ["a", "ab"],
      ["b", "aba"],
      [undefined, "abab"],
    ]);
  });
});

describe("a prompt that is worded anew", () => {
  let time = 0;

  test.each(["a reload", "a reload and a retry"])("after %s opens no second ticket", async (how) => {
    const ticket = spyTool("ticket");
    const tools = [ticket, spyTool("refund", () => "ok", { needsApproval: true })];
    const a = stage("a", { getPrompt: () => `It is ${++time} o'clock.`, getTools: () => tools });
    const script = [
      calls({ name: "ticket", args: { title: "First" } }),
      calls("refund"),
      ...(how.includes("retry") ? [refusal(400)] : []),
      "Done.",
    ];
    const { talk, flow, model } = converse([a], { a: script });
    const waiting = await reloaded(await talk("Help."));
    const run = await flow.retry(await flow.drive(waiting.answer(waiting.questions[0], true)));
    expect([run.failure, run.reply, ticket.calls.length, model.requests.length]).toEqual([
      undefined,
      "Done.",
      1,
      script.length,
    ]);
  });

  test.each([
    ["a model call", (context) => context.model(asking(`Q:t${++time}`)).then(({ text }) => text)],
    ["an agent", (context) => context.agent(`Q:t${++time}`)],
  ])("for %s keeps its reply, also side by side with a call that is made again", async (_, ask) => {
    const model = answering(() => `reply ${model.asked.length}`);
    async function n(_, context) {
      const both = async () => [await ask(context), await ask(context)];
      const [up, replies] = await Promise.allSettled([context.tool("flaky"), both()]);
      if (up.reason) throw up.reason;
      return { value: replies.value };
    }
    const { flow, run } = await walk(ALONE, { model, tools: [flakyTool()], types: { n } });
    expect([(await flow.retry(run)).result(), model.asked.length]).toEqual([
      { output: ["reply 1", "reply 2"] },
      2,
    ]);
  });

  test("is another question where it follows from a result that is new", async () => {
    async function n(_, context) {
      const status = await context.tool("flaky").catch(() => "unknown");
      const { text } = await context.model(asking(`Q:${status}`));
      if (status === "unknown") throw new Error("Not ready.");
      return { value: text };
    }
    const { flow, run } = await walk(ALONE, {
      model: answering((word) => word),
      tools: [flakyTool()],
      types: { n },
    });
    expect((await flow.retry(run)).result()).toEqual({ output: "up" });
  });
});

describe("a call is known by what it is", () => {
  test("so a side effect with the time in its arguments is not repeated unasked", async () => {
    const pay = spyTool("pay");
    const n = async (_, { tool }) => ({
      value: [await tool("pay", { at: Math.random() }), await tool("flaky")][1],
    });
    const { flow, run } = await walk(ALONE, { tools: [pay, flakyTool()], types: { n } });
    const told = await flow.retry(run);
    expect([told.failure.code, pay.calls.length]).toEqual(["OUTCOME_UNKNOWN", 1]);
    expect([(await flow.retry(told)).result(), pay.calls.length]).toEqual([{ output: "up" }, 2]);
  });

  test("so a failed call is made again, whatever error the node throws over it", async () => {
    const report = spyTool("report");
    async function n(_, { tool }) {
      const value = await tool("flaky").catch(() => tool("report").then(() => undefined));
      if (!value) throw new Error("Something else entirely.");
      return { value };
    }
    const { flow, run } = await walk(ALONE, { tools: [report, flakyTool()], types: { n } });
    expect(run.failure.message).toContain("A retry calls flaky again, although the node went on");
    expect([(await flow.retry(run)).result(), report.calls.length]).toEqual([{ output: "up" }, 1]);
  });

  test("so a declined card is not charged after the bank was, where a later failure explains the node's own error", async () => {
    const [card, bank] = [flakyTool("card"), spyTool("bank")];
    async function n(_, { tool }) {
      const value = await tool("card").catch(() => tool("bank"));
      if (!(await tool("flaky").catch(() => false))) throw new Error("Something else entirely.");
      return { value };
    }
    const { flow, run } = await walk(ALONE, { tools: [card, bank, flakyTool()], types: { n } });
    expect([(await flow.retry(run)).result(), card.calls.length]).toEqual([{ output: "ok" }, 1]);
  });

  test("so a declined card is not charged after the bank was, though a later call fails in the same words", async () => {
    const [card, bank] = [flakyTool("card"), spyTool("bank")];
    const n = async (_, { tool }) => ({
      value: [await tool("card").catch(() => tool("bank")), await tool("flaky")],
    });
    const { flow, run } = await walk(ALONE, { tools: [card, bank, flakyTool()], types: { n } });
    const again = await flow.retry(run);
    expect([again.result(), card.calls.length, bank.calls.length]).toEqual([{ output: ["ok", "up"] }, 1, 1]);
  });

  test("so a failed call that the code has itself made good is not made a third time", async () => {
    const [pay, other] = [flakyTool("pay"), flakyTool()];
    async function n(_, { tool, record }) {
      const paid = await tool("pay").catch(() =>
        record("pause", () => afterTicks(1)).then(() => tool("pay")),
      );
      if (!(await tool("flaky").catch(() => false))) throw new Error("Something else entirely.");
      return { value: paid };
    }
    const { flow, run } = await walk(ALONE, { tools: [pay, other], types: { n } });
    expect([(await flow.retry(run)).result(), pay.calls.length]).toEqual([{ output: "up" }, 2]);
  });

  test("so a hop's tool that a stop has cut off is not started again", async () => {
    const stop = new AbortController();
    const pay = spyTool("pay", () => never(stop.abort()));
    const flow = new Flow({ model: replying({ n: [calls("pay"), "Unsure."] }), tools: [pay] });
    const start = flow.start(graph({ n: ["prompt", { content: "Pay.", tools: ["pay"] }] }));
    const run = await flow.retry(await flow.drive(start, { signal: stop.signal }));
    expect([run.result(), pay.calls.length]).toEqual(["Unsure.", 1]);
  });
});

describe("a retry after a limit", () => {
  test("on rounds has fresh ones", async () => {
    const look = spyTool("look");
    const script = { a: [calls("look"), calls("look"), calls("look"), "Found."] };
    const { talk, flow } = converse([stage("a", { getTools: () => [look] })], script, {
      fields: { maxAgentRounds: 2 },
    });
    const failed = await talk("Search.");
    expect(failed.failure.message).toContain("after 2 rounds");
    expect([(await flow.retry(failed)).reply, look.calls.length]).toEqual(["Found.", 3]);
  });

  test.each([
    ["the root", "Go.", (run) => run.result()],
    [
      "an agent in a map",
      mapOver([1], ["agent", { query: "Go." }], "result"),
      (run) => run.result().output[0],
    ],
  ])("on turns gives %s fresh ones", async (_, task, read) => {
    const flow = new Flow({ model: scripted({ "*": ["1", "2", "3", "done(4)"] }), maxIters: 2 });
    const failed = await flow.drive(flow.start(task));
    expect([failed.status, read(await flow.retry(failed))]).toEqual(["FAILED", 4]);
  });

  test("after the model has called fail asks it again", async () => {
    const flow = new Flow({
      model: replying({ n: [calls({ name: "fail", args: { reason: "No." } }), "Yes."] }),
    });
    const failed = await flow.drive(
      flow.start(graph({ n: ["prompt", { content: "Try.", tools: ["read_record"] }] })),
    );
    expect([failed.failure.code, (await flow.retry(failed)).result()]).toEqual(["AUTHOR_FAIL", "Yes."]);
  });
});

describe.each(EVERY_CALLER.filter((name) => !["a query", "a child"].includes(name)))(
  "a Flow as the model of %s",
  (name) => {
    function withInner() {
      const pay = spyTool("pay");
      let isLimited = true;
      const answer = () => (isLimited ? Promise.reject(limited("2h")) : "done('~~~js\\ndone(1)\\n~~~')");
      const inner = new Flow({ model: scripted(["await pay()", answer]), tools: [pay] });
      const lift = () => {
        isLimited = false;
      };
      return { pay, lift, ...callerOf(name, undefined, { model: inner }) };
    }

    test("goes on with its own run in a retry", async () => {
      const { pay, lift, go, flow } = withInner();
      const failed = await go();
      lift();
      const run = await flow.retry(failed);
      expect([failed.failure.code, run.failure, pay.calls.length]).toEqual(["LLM_FAILED", undefined, 1]);
    });

    test("is not called again in another page until the person has been told", async () => {
      const { pay, lift, go, flow } = withInner();
      const failed = await reloaded(await go());
      lift();
      const told = await flow.retry(failed);
      expect([told.failure.code, pay.calls.length]).toEqual(["OUTCOME_UNKNOWN", 1]);
      expect([(await flow.retry(told)).failure, pay.calls.length]).toEqual([undefined, 2]);
    });
  },
);

describe("code that tries again after any error does not repeat a side effect that was cut off", () => {
  const cutOffOnce = () => {
    const stop = new AbortController();
    const pay = spyTool("pay", () => (pay.calls.length > 1 ? "paid" : never(stop.abort())));
    return { pay, signal: stop.signal };
  };

  test("in a cell, whose model is told before it answers", async () => {
    const { pay, signal } = cutOffOnce();
    const loop = "for (let n = 0; n < 3; n++) try { await pay({ n: 1 }); break } catch {}; done('Paid.')";
    const model = scripted([loop, "done('Unsure.')"]);
    const flow = new Flow({ model, tools: [pay] });
    const run = await flow.retry(await flow.drive(flow.start("Pay."), { signal }));
    expect([run.result(), pay.calls.length]).toEqual(["Unsure.", 1]);
    expect(model.lastTold()).toMatch(/may or may not have taken effect: pay/);
  });

  test("in a node, until a person retries over that call", async () => {
    const { pay, signal } = cutOffOnce();
    const n = async (_, { tool }) => ({ value: await tool("pay").catch(() => tool("pay")) });
    const flow = flowWith({ n }, { tools: [pay] });
    const unknown = await flow.retry(await flow.drive(flow.start(ALONE), { signal }));
    expect([unknown.failure.code, pay.calls.length]).toEqual(["OUTCOME_UNKNOWN", 1]);
    expect([(await flow.retry(unknown)).result(), pay.calls.length]).toEqual([{ output: "paid" }, 2]);
  });
});
