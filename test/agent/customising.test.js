import { DEFAULT_BUILDER, Flow, quickJs, SandboxLost } from "tabloom";
import { expect, test } from "vitest";
import { play, scripted, spyTool } from "../support/runs.js";

test("the prompt builder is immutable, and places sections by name", async () => {
  const promptBuilder = DEFAULT_BUILDER.section("role", "You audit code.", { title: "Role" })
    .section("guardrails", "Verify first.", { title: "Guardrails", after: "strategy" })
    .section("first", ({ id }) => `You are ${id}.`, { before: "role" })
    .update("final", "Call done.")
    .remove("examples");
  expect(DEFAULT_BUILDER.names).toEqual([
    "role",
    "strategy",
    "format",
    "examples",
    "final",
    "structured-output",
    "tools",
    "status",
  ]);
  expect(promptBuilder.names.slice(0, 6)).toEqual([
    "first",
    "role",
    "strategy",
    "guardrails",
    "format",
    "final",
  ]);
  expect(() => promptBuilder.update("exmaples", "")).toThrow('no section "exmaples"');

  const { model } = await play(["done()"], { promptBuilder });
  expect(model.requests[0].messages[0].content).toMatch(
    /^You are root\.\n\n## Role\nYou audit code\.[\s\S]*## Answering\nCall done\.\n\n## Functions/,
  );
});

test("a subclass decides what the model is told", async () => {
  class Terse extends Flow {
    buildSystemPrompt = ({ depth }) => `Depth ${depth}.`;
    firstPrompt = ({ query }) => query.toUpperCase();
    formatExecOutput = ({ output }) => `<${output}>`;
    buildMessages = (_, messages) => [...messages, { role: "user", content: "Go." }];
  }
  const model = scripted(["1 + 1", "done()"]);
  await new Terse({ model }).run("task");
  expect(model.requests[1].messages.map(({ content }) => content)).toEqual([
    "Depth 0.",
    "TASK",
    "```js\n1 + 1\n```",
    "<2>",
    "Go.",
  ]);
});

test("a controller that wraps step sees every step of run, and can inject between them", async () => {
  class Impatient extends Flow {
    async step(run, options) {
      const next = await super.step(run, options);
      return next.steps === 4
        ? next.inject({ target: "root", event: { type: "exec_action", code: "done(n)" } })
        : next;
    }
  }
  expect(await new Impatient({ model: scripted(["var n = 1", "n++", "n++"]) }).run("q")).toBe(2);
});

test("an error in a hook reaches the caller, and leaves the run to be continued", async () => {
  const model = scripted(["done(1)"]);
  const flow = new Flow({ model, promptBuilder: DEFAULT_BUILDER.update("role", () => null.oops) });
  const start = flow.start("q");
  await expect(flow.drive(start)).rejects.toThrow(TypeError);
  expect((await new Flow({ model }).drive(start.latest)).events).toHaveLength(5);
});

test("a custom runtime need not be QuickJS", async () => {
  const shout = ({ cell }) => ({
    calls: [],
    withdrawn: [],
    clock: [],
    output: "",
    spentMs: 0,
    ending: { kind: "done", value: cell.code.toUpperCase() },
  });
  const runtime = { open: () => ({ run: async (slices) => slices.map(shout), close() {} }) };
  expect((await play(["hello"], { runtime })).run.result()).toBe("HELLO");
});

test("a runtime may lose its sandbox at every turn, and nothing is repeated", async () => {
  const inner = quickJs();
  const runtime = {
    open(agent) {
      const sandbox = inner.open(agent);
      let used = false;
      const run = (slices) =>
        used
          ? Promise.reject(new SandboxLost())
          : sandbox.run(slices).finally(() => {
              used = true;
            });
      return { run, close: () => sandbox.close() };
    },
  };
  const count = spyTool("count", ({ n }) => n);
  const cells = [
    "var got = [await count({ n: 1 })]",
    "got.push(...await Promise.all([2, 3].map((n) => count({ n }))), await count({ n: 4 })); done(got)",
  ];
  expect((await play(cells, { runtime, tools: [count] })).run.result()).toEqual([1, 2, 3, 4]);
  expect(count.calls).toHaveLength(4);
});
