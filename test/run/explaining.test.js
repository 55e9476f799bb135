// What the engine says about a run, so that a view of it has nothing to guess.
import {
  cellReportText,
  DEFAULT_GRAPH_LIMITS,
  DEFAULT_MAX_CONCURRENCY,
  exportRun,
  Flow,
  importRun,
  testModel,
} from "tabloom";
import { describe, expect, test } from "vitest";
import {
  composite,
  constant,
  flowWith,
  graph,
  input,
  linesOf,
  loop,
  output,
  walk,
} from "../support/graphs.js";
import { cellEnds, freshStore, observationOf, play, spyTool } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

describe("flow.needsOf", () => {
  /** What a node needs when the run pauses before another. */
  async function needs(given, nodeId, pausedAt, types) {
    const flow = flowWith(types);
    const run = await flow.drive(flow.start(given), { breakpoints: new Set([pausedAt]) });
    expect(run.status, run.failure?.message).toBe("RUNNING");
    return flow.needsOf(run, nodeId).map(({ kind, from }) => `${kind} from ${from}`);
  }

  test("names the wires that have not delivered, and none for a node that is ready", async () => {
    const given = graph(
      { one: constant(1), late: "inc", join: "all" },
      "one > late; one > join.a; late > join.b",
    );
    expect(await needs(given, "join", "late")).toEqual(["value from late"]);
    expect(await needs(given, "late", "late")).toEqual([]);
  });

  test("names a routing edge until its token has come", async () => {
    const given = graph(
      { first: constant(1), second: "inc", gated: "inc", other: constant(2) },
      "first > second; first -> gated; second > gated; second -> other",
    );
    expect(await needs(given, "gated", "first")).toEqual(["token from first", "value from second"]);
    expect(await needs(given, "gated", "second")).toEqual(["value from second"]);
  });

  test("leaves out a wire that can no longer deliver, and an edge that closes a cycle", async () => {
    const silent = graph(
      { mute: "mute", late: "inc", one: constant(1), join: "all" },
      "mute > join.a; mute -> late; one > late; late > join.b",
    );
    expect(await needs(silent, "join", "late", { mute: () => ({}) })).toEqual(["value from late"]);
    const cycle = graph({ one: constant(1), a: "pass", b: "pass" }, "one > a; a -> b; b -> a", {
      entry: "a",
    });
    expect(await needs(cycle, "a", "one")).toEqual(["value from one"]);
  });

  test("a node behind a loop waits until the loop ends, though its source has fired", async () => {
    const given = graph(
      { zero: constant(0), ...loop("l", { budget: 3 }), inc: "inc", out: output("n") },
      "zero > lIn.init_x; lIn.init_x > inc; lIn.iterout_x > inc; inc > lOut.x; inc > out",
    );
    const flow = flowWith();
    const run = await flow.drive(flow.start(given));
    const views = Array.from({ length: run.steps + 1 }, (_, step) => run.at(step));
    const midway = views.find((view) => linesOf(view, "inc").length === 2);
    expect(flow.needsOf(midway, "out")).toEqual([{ kind: "value", from: "inc" }]);
  });

  test("a composite needs what its nodes need from outside", async () => {
    const part = composite({ in: input("n"), a: "inc", b: "inc" }, "in > a; a > b");
    const given = graph({ one: constant(1), part }, "one > part.n");
    expect(await needs(given, "part", "one")).toEqual(["value from one"]);
    expect(await needs(given, "part__b", "one")).toEqual(["value from part__a"]);
    const gated = graph({ one: constant(1), part: composite({ two: constant(2) }) }, "one -> part");
    expect(await needs(gated, "part", "one")).toEqual(["token from one"]);
    expect(await needs(gated, "part__two", "one")).toEqual(["trigger from part"]);
  });

  test("refuses a run that has no graph", () => {
    const flow = new Flow();
    expect(() => flow.needsOf(flow.start("q"), "a")).toThrow("not about a graph");
  });
});

describe("two branches", () => {
  const argsOf = (effects) => effects.map(({ args }) => args);

  test("part at their fork, and the side effects after it are named, also when both come from the store", async () => {
    const store = await freshStore();
    const cells = ["await pay({ n: 1 })", "await pay({ n: 2 })", "done(1)"];
    const { run } = await play(cells, { tools: [spyTool("pay")], store });
    const branch = run.at(2).inject({ target: "root", event: { type: "exec_action", code: "done(2)" } });
    await store.save(branch);
    const elsewhere = await freshStore(store.name);
    const loaded = await Promise.all([run, branch].map(({ id }) => elsewhere.load(id)));
    for (const [original, other] of [[run, branch], loaded]) {
      expect(original.sharedLength(other)).toBe(run.at(2).events.length);
      expect(other.sharedLength(original)).toBe(run.at(2).events.length);
      expect(argsOf(original.sideEffectsMissingFrom(other))).toEqual([{ n: 2 }]);
    }
    expect(run.sharedLength(run)).toBe(run.events.length);
    expect(run.sideEffectsMissingFrom(run.branch())).toEqual([]);
  });

  test("part at an edited event, though it has the type of the old one", async () => {
    const { run } = await play(["done(1)"]);
    const edit = (content) => run.replace(run.events[0], { type: "user_query", content });
    expect(edit("One.").sharedLength(edit("Two."))).toBe(0);
  });

  test("a side effect that the branch inherits from a node under way is not named", async () => {
    const pay = {
      repeatable: false,
      run: async (_, context) => ({ value: await context.tool("pay", { by: context.nodeId }) }),
    };
    const given = graph({ quick: constant(1), a: "slowly", b: "pay" }, "a > b");
    const slowly = { ...pay, run: (inputs, context) => afterTicks(30).then(() => pay.run(inputs, context)) };
    const { run } = await walk(given, { types: { pay, slowly }, tools: [spyTool("pay")] });
    const branch = run.at(1).branch();
    expect(branch.events.slice(run.sharedLength(branch)).map(({ type }) => type)).toContain("call_started");
    const missing = run.sideEffectsMissingFrom(branch);
    expect(missing.map(({ nodeId, args }) => nodeId ?? args)).toEqual(["b", { by: "b" }]);
  });
});

describe("a model that the Flow lacks", () => {
  const tasks = {
    "an agent": "Go.",
    llmCall: graph({ a: ["llmCall", { template: "Go." }] }),
    prompt: graph({ a: ["prompt", { content: "Go." }] }),
    "an agent node": graph({ a: ["agent", { query: "Go." }] }),
    chat: graph({ a: ["chat", { prompt: "Go." }] }),
  };
  test.each(Object.keys(tasks))("is named in the failure of %s, and in its archive", async (name) => {
    const flow = new Flow();
    const run = await flow.drive(flow.start(tasks[name]));
    expect(run.failure).toMatchObject({ code: "LLM_FAILED", missingModel: "default" });
    expect((await importRun(await exportRun(run))).failure).toEqual(run.failure);
  });

  test("is not named where a model fails", async () => {
    const flow = new Flow({ model: () => Promise.reject(new Error("This has no model named x.")) });
    const { failure } = await flow.drive(flow.start("Go."));
    expect(Object.keys(failure)).toEqual(["code", "message"]);
  });
});

test("a refusal of a model's settings names the model only if it was given a name", async () => {
  const keyless = { provider: "openai", model: "m" };
  await expect(testModel(keyless)).rejects.toThrow("The model needs an API key.");
  expect(() => new Flow({ models: { cheap: keyless } })).toThrow('The model "cheap" needs an API key.');
});

test("a cell's report reads as its output and its error, without the heading that the model gets", async () => {
  const failed = await observationOf('console.log("Output:"); throw new Error("no")');
  expect(failed.content).toMatch(/^Output:\nOutput:\n/);
  expect(cellReportText(failed)).toMatch(/^Output:\n\n.*Error: no/s);
  const [silent] = cellEnds((await play(["const a = 1", "done()"])).run);
  expect(cellReportText(silent)).toBe(silent.content);
});

test("the exported defaults are the ones that hold", async () => {
  const endless = graph(
    { zero: constant(0), ...loop("l"), inc: "inc" },
    "zero > lIn.init_x; lIn.init_x > inc; lIn.iterout_x > inc; inc > lOut.x",
  );
  expect(linesOf((await walk(endless)).run, "inc")).toHaveLength(DEFAULT_GRAPH_LIMITS.step_budget);

  let inFlight = 0;
  let most = 0;
  const wait = async () => {
    most = Math.max(most, ++inFlight);
    await afterTicks(50);
    inFlight--;
  };
  const tools = [spyTool("wait", wait, { repeatable: true })];
  await play(["await Promise.all(Array.from({ length: 20 }, (_, n) => wait({ n }))); done()"], { tools });
  expect(most).toBe(DEFAULT_MAX_CONCURRENCY);
});
