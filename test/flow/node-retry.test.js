import { exportRun, Flow, importRun, retryWithModel } from "tabloom";
import { describe, expect, test } from "vitest";
import { constant, flowWith, graph, output, walk } from "../support/graphs.js";
import { js, never, spyTool } from "../support/runs.js";
import { calls, converse, replying, stage, tool } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const refusal = () => Object.assign(new Error("Bad request"), { status: 400, statusCode: 400 });
const prompt = (content, more) => ["prompt", { content, ...more }];
const call = (name, args) => calls({ name, args });
const alone = (n, options) => walk(graph({ n: "n", out: output() }, "n > out"), { types: { n }, ...options });

/** A tool that fails the first time. */
function flakyTool() {
  const flaky = spyTool("flaky", () => (flaky.calls.length > 1 ? "up" : Promise.reject(new Error("down"))));
  return flaky;
}

function chat(config, script) {
  const model = replying({ a: script });
  const flow = new Flow({ model });
  const given = graph({ a: ["chat", { prompt: "p", ...config }] }, "", {
    entry: "a",
    requiresUserMessage: true,
  });
  return { flow, model, start: flow.start(given) };
}

describe("a call's earlier result", () => {
  test("a chat hook is not given a tool's recorded result", async () => {
    const { flow, start } = chat(
      {
        tools: [{ name: "look", code: "return stay('found')" }],
        hooks: { onResponse: "return finish(response)" },
      },
      [calls("look"), refusal(), "done"],
    );
    const failed = await flow.send(start, "hi");
    expect(failed.failure.code).toBe("LLM_FAILED");
    const run = await flow.retry(failed);
    expect([run.status, run.failure?.message]).toEqual(["COMPLETED", undefined]);
  });

  test("a chat hook is not given another hook's recorded result", async () => {
    const { flow, start } = chat(
      { hooks: { onLlmError: "return", onResponse: "saveState({ response }); return finish(response)" } },
      [refusal(), "done"],
    );
    const run = await flow.retry(await flow.send(start, "hi"));
    expect([run.status, flow.inspect(run).nodes.a]).toEqual(["COMPLETED", { response: "done" }]);
  });

  test("a retry gives each recorded call its own result", async () => {
    const made = [];
    let broken = true;
    const fetchAll = async (_, { record }) => {
      const fetchOne = (key) =>
        record("fetch", () => {
          if (key === "a" && broken) throw new Error("down");
          made.push(key);
          return key.toUpperCase();
        });
      const all = await Promise.allSettled(["a", "b", "c"].map(fetchOne));
      if (all.some(({ reason }) => reason)) throw new Error("one failed");
      return { value: all.map(({ value }) => value) };
    };
    const { flow, run } = await walk(graph({ n: "fetchAll", out: output() }, "n > out"), {
      types: { fetchAll },
    });
    broken = false;
    const again = await flow.retry(run);
    expect({ result: again.result(), made }).toEqual({
      result: { output: ["A", "B", "C"] },
      made: ["b", "c", "a"],
    });
  });

  test("a retry does not give one graph the result of another", async () => {
    let first = true;
    const gives = (value) => graph({ c: constant(value), out: output() }, "c > out");
    const sequential = async (_, context) => {
      const ready = await context
        .record("ready", () => {
          if (first) throw new Error("down");
          return true;
        })
        .catch(() => false);
      const a = ready && (await context.graph(gives("A")));
      const b = await context.graph(gives("B"));
      if (!a) throw new Error("not ready");
      return { value: [a.output, b.output] };
    };
    const { flow, run } = await walk(graph({ n: "sequential", out: output() }, "n > out"), {
      types: { sequential },
    });
    first = false;
    expect((await flow.retry(run)).result()).toEqual({ output: ["A", "B"] });
  });

  test("is found though the calls before it have changed", async () => {
    const [pay, flaky] = [spyTool("pay"), flakyTool()];
    async function n(_, { tool, record }) {
      const status = await tool("flaky").catch(() => undefined);
      if (status) await record("celebrate", () => 1);
      return { value: status };
    }
    const beside = async (inputs, context) => {
      const [{ value }] = await Promise.all([
        n(inputs, context),
        context.record("wait", () => afterTicks(30)).then(() => context.tool("pay")),
      ]);
      if (!value) throw new Error("Not ready.");
      return { value };
    };
    const { flow, run } = await alone(beside, { tools: [pay, flaky] });
    expect([(await flow.retry(run)).result(), pay.calls.length]).toEqual([{ output: "up" }, 1]);
  });

  test("comes in the order that it first did, also in an imported run", async () => {
    const [wait, pay, flaky] = [
      spyTool("wait", ({ ticks }) => afterTicks(ticks, ticks)),
      spyTool("pay"),
      flakyTool(),
    ];
    async function n(_, { tool }) {
      const order = [];
      await Promise.all(
        [60, 1].map(async (ticks) => {
          order.push(await tool("wait", { ticks }));
          order.push(await tool("wait", { ticks: ticks + 1 }));
        }),
      );
      await tool("pay", { order });
      return { value: await tool("flaky") };
    }
    const { flow, run } = await alone(n, { tools: [wait, pay, flaky] });
    const again = await flow.retry(await importRun(await exportRun(run)));
    expect([again.result(), wait.calls.length, pay.calls.length]).toEqual([{ output: "up" }, 4, 1]);
  });
});

describe("a failure", () => {
  test("a tool whose outcome is unknown is not started again", async () => {
    const stop = new AbortController();
    const pay = spyTool("pay", () => (pay.calls.length === 1 ? never(stop.abort()) : "paid"));
    const { flow, graph } = converse([stage("a", { getTools: () => [pay] })], {
      a: [calls("pay"), refusal(), "ok"],
    });
    const cut = await flow.send(flow.start(graph), "hi", { signal: stop.signal });
    const failed = await flow.retry(cut);
    expect([failed.failure?.code, pay.calls.length]).toEqual(["LLM_FAILED", 1]);
    await flow.retry(failed);
    expect(pay.calls.length).toBe(1);
  });

  test("a call that recovered by another model does not lead to a second side effect", async () => {
    const pay = spyTool("pay");
    let exits = 0;
    const a = stage("a", {
      getTools: () => [pay],
      onLlmError: () => retryWithModel("spare"),
      onExit() {
        if (exits++ < 2) throw new Error("once");
      },
    });
    const spare = replying({ a: [call("pay", { memo: "rent" }), "paid"] });
    const { flow, talk } = converse(
      [a],
      { a: [refusal(), call("pay", { memo: "Rent" }), "paid"] },
      { models: { spare } },
    );
    const failed = await talk("hi");
    expect([failed.failure?.code, pay.calls.length]).toEqual(["NODE_FAILED", 1]);
    const run = await flow.retry(await flow.retry(failed));
    expect([run.reply, pay.calls.length]).toEqual(["paid", 1]);
  });

  test.each([
    ["empty", {}, ["", "", "", "fine"], {}],
    ["rejected", { checkResponse: ({ text }) => text === "fine" }, ["x", "x", "x", "fine"], {}],
    ["invalid JSON", {}, ["x", "x", "{}"], { responseMode: "json" }],
  ])("after %s replies the model is asked again", async (_, methods, script, fields) => {
    const { flow, talk, model } = converse([stage("a", methods)], { a: script }, { fields });
    const failed = await talk("hi");
    expect(failed.failure).toBeDefined();
    const run = await flow.retry(failed);
    expect([model.requests.length, run.failure?.message]).toEqual([script.length, undefined]);
  });

  test("a hop that got an empty reply asks again", async () => {
    const flow = new Flow({ model: replying({ a: ["", "fine"] }) });
    const failed = await flow.drive(
      flow.start(graph({ a: prompt("p", { tools: ["read_record"] }) }, "", { entry: "a" })),
    );
    expect(failed.failure.code).toBe("LLM_FAILED");
    expect((await flow.retry(failed)).status).toBe("COMPLETED");
  });

  test("a side effect that is under way when its node fails is seen through, and stands", async () => {
    let first = true;
    const pay = spyTool("pay", () => afterTicks(30, "paid"));
    const check = spyTool(
      "check",
      async () => {
        if (first) throw new Error("down");
      },
      { repeatable: true },
    );
    const n = async (_, { tool }) => ({ value: (await Promise.all([tool("pay"), tool("check")]))[0] });
    let { flow, run } = await walk(graph({ n: "n", out: output() }, "n > out"), {
      types: { n },
      tools: [pay, check],
    });
    first = false;
    run = await flow.retry(run);
    expect([run.failure ?? run.result(), pay.calls.length]).toEqual([{ output: "paid" }, 1]);
  });

  test("of a node invoked inside a tool is got past", async () => {
    const child = stage("child");
    const a = stage("a", {
      getTools() {
        return [tool("ask", () => this.invoke(child))];
      },
    });
    const { flow, talk, model } = converse([a], { a: [calls("ask"), "done"], child: ["", "", "", "fine"] });
    const run = await flow.retry(await talk("hi"));
    expect([run.reply, model.requests.length]).toEqual(["done", 6]);
  });

  test("that was reported and then thrown as a cause is got past", async () => {
    const [report, flaky] = [spyTool("report"), flakyTool()];
    const n = async (_, { tool }) => ({
      value: await tool("flaky").catch(async (cause) => {
        await tool("report");
        throw new Error("No luck.", { cause });
      }),
    });
    const { flow, run } = await alone(n, { tools: [report, flaky] });
    expect([(await flow.retry(run)).result(), report.calls.length]).toEqual([{ output: "up" }, 1]);
  });

  test("in routing does not run the finished node again", async () => {
    let starts = 0;
    const given = graph({ n: "send", next: "pass", out: output() }, "n -> next; n > out");
    given.edges[0].condition = { "!": { var: "memory.flags.off" } };
    const flow = flowWith({ send: { repeatable: false, run: () => ({ value: ++starts }) } });
    await flow.records.setAccess("default", "locked");
    const failed = await flow.retry(await flow.drive(flow.start(given)));
    expect(failed.failure.code).toBe("EDGE_CONDITION_ERROR");
    await flow.records.setAccess("default", "shared");
    expect([(await flow.retry(failed)).result(), starts]).toEqual([{ output: 1 }, 1]);
  });
});

describe("nested work", () => {
  test("a retry does not repeat a finished side effect in a nested graph", async () => {
    let first = true;
    const pay = spyTool("pay");
    const inner = graph(
      { pay: ["toolCall", { tool: "pay" }], wait: "wait", out: output() },
      "pay.result > wait; wait > out",
    );
    const reached = Promise.withResolvers();
    const wait = (inputs) => (first ? never(reached.resolve()) : inputs);
    const check = async () => {
      await reached.promise;
      if (first) throw new Error("down");
    };
    const n = async (_, context) => ({
      value: (await Promise.all([context.graph(inner), context.record("check", check)]))[0],
    });
    const { flow, run } = await walk(graph({ n: "n", out: output() }, "n > out"), {
      types: { n, wait },
      tools: [pay],
    });
    first = false;
    expect((await flow.retry(run)).status).toBe("COMPLETED");
    expect(pay.calls).toHaveLength(1);
  });

  test.each(["model error", "maxIters"])(
    "a retry of an agent node does not repeat its side effect: %s",
    async (fault) => {
      let broken = true;
      const pay = spyTool("pay");
      const model = ({ messages }) => {
        if (!messages.some(({ role }) => role === "assistant")) return js("await pay({})");
        if (broken && fault === "model error")
          throw Object.assign(new Error("bad request"), { status: 400, statusCode: 400 });
        return js(broken ? "1" : "done('ok')");
      };
      const given = graph({ a: ["agent", { query: "Pay." }], out: output() }, "a.result > out");
      const { flow, run } = await walk(given, { model, tools: [pay], maxIters: 3, childMaxIters: 3 });
      expect([run.status, pay.calls.length]).toEqual(["FAILED", 1]);
      broken = false;
      const again = await flow.retry(run, { maxIters: 9, childMaxIters: 9 });
      expect([again.status, pay.calls.length], run.failure.message).toEqual(["COMPLETED", 1]);
    },
    20000,
  );

  test.each(["retry", "send"])("that a failed try left is ended once it is not wanted: %s", async (how) => {
    let first = true;
    const reached = Promise.withResolvers();
    const a = stage("a", {
      async onEnter(message) {
        if (!first) return message;
        first = false;
        this.context.graph(graph({ w: "wait" }));
        await reached.promise;
        throw new Error("once");
      },
    });
    const { flow, talk } = converse([a], {}, { types: { wait: () => never(reached.resolve()) } });
    const failed = await talk("hi");
    const run = await (how === "send" ? flow.send(failed, "again") : flow.retry(failed));
    expect([run.reply, run.events.filter(({ type }) => type === "graph_ended").length]).toEqual(["ok", 1]);
  });
});
