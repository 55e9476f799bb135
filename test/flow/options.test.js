import {
  connectMcp,
  DEFAULT_BUILDER,
  Flow,
  LlmRunner,
  listModels,
  quickJs,
  testModel,
  validateGraph,
} from "tabloom";
import { expect, test } from "vitest";
import { asking } from "../support/callers.js";
import { graph, outcome } from "../support/graphs.js";
import { keyFor, MARK } from "../support/keys.js";
import { js, observationOf, spyTool } from "../support/runs.js";

const flow = new Flow({ model: () => js("done(1)") });
const { signal } = new AbortController();
const local = { provider: "openai-compatible", model: "m", baseUrl: "http://127.0.0.1:1" };

test.each([
  [() => new Flow({ limits: { maxIters: 2 } }), 'no limit named "maxIters"'],
  [() => new Flow({ limits: { tokens: "5000" } }), "limits.tokens must be a number, and is string"],
  [() => new Flow({ askUser: "yes" }), "askUser must be true or false"],
  [() => new Flow({ model: { ...local, baseURL: "x" } }), 'no option "baseURL". Did you mean "baseUrl"?'],
  [
    () => new Flow({ tools: [spyTool("pay", undefined, { needApproval: true })] }),
    'Did you mean "needsApproval"?',
  ],
  [() => flow.start("q", { signal }), 'start has no option "signal"'],
  [() => flow.start("q", { reuse: "an id" }), "reuse must be a run"],
  [
    () => flow.drive(flow.start("q"), { singal: signal }),
    'drive has no option "singal". Did you mean "signal"?',
  ],
  [() => flow.step(flow.start("q"), { signal: new AbortController() }), "signal must be an AbortSignal"],
  [() => flow.drive(flow.start("q"), { breakpoints: ["a"] }), "breakpoints must be a Set of ids"],
  [() => flow.drive(flow.start("q"), "fast"), "must be an object"],
  [() => flow.send(flow.start("q"), "Hi.", { attachment: [] }), 'Did you mean "attachments"?'],
  [() => flow.retry(flow.start("q"), { tokens: 5 }), 'retry has no option "tokens"'],
  [() => flow.run("q", { input: {} }), 'Did you mean "inputs"?'],
  [() => flow.chat(asking("q").messages, { inputs: {} }), 'chat has no option "inputs"'],
  [() => flow.variables(flow.start("q"), "root", { singal: signal }), 'variables has no option "singal"'],
  [() => flow.schedule("q", { name: "n", cron: "* * * * *", timezone: "UTC" }), 'Did you mean "timeZone"?'],
  [() => flow.start("q").inject({ agent: "root", event: {} }), 'inject has no option "agent"'],
  [() => validateGraph({ nodes: [] }, { types: [] }), 'validateGraph has no option "types"'],
  [() => connectMcp({ url: local.baseUrl, needApproval: true }), 'Did you mean "needsApproval"?'],
  [() => testModel(local, { timeout: 5 }), 'testModel has no option "timeout"'],
  [() => listModels({ ...local, key: "k" }), 'listModels has no option "key"'],
  [() => quickJs({ worker: 1 }), 'Did you mean "workers"?'],
  [() => DEFAULT_BUILDER.section("care", "Care.", { befor: "role" }), 'Did you mean "before"?'],
])("%s is refused", async (call, message) => {
  await expect(Promise.try(call)).rejects.toMatchObject({
    code: "INVALID_ARGUMENT",
    message: expect.stringContaining(message),
  });
});

test.each([
  [(context) => context.model({ ...asking("q"), max_tokens: 5 }), 'Did you mean "maxTokens"?'],
  [(context) => context.record("r", () => 1, { repeatible: true }), 'Did you mean "repeatable"?'],
  [(context) => context.agent("q", { input: {} }), 'Did you mean "inputs"?'],
  [(context) => LlmRunner.run(context, { history: [], rounds: 1 }), 'LlmRunner.run has no option "rounds"'],
  [
    (context) => LlmRunner.run(context, { history: [], policy: { timeoutMss: 1 } }),
    'Did you mean "timeoutMs"?',
  ],
  [
    (context) => LlmRunner.run(context, { history: [], lifecycle: { onLlmErorr() {} } }),
    'Did you mean "onLlmError"?',
  ],
])("in a node, %s is refused", async (call, message) => {
  expect(
    (await outcome(graph({ n: "n" }), { types: { n: (_, context) => call(context) } })).message,
  ).toContain(message);
});

test("a query's option of the wrong type is refused", async () => {
  expect((await observationOf("await llm_query('q', { temperature: '0' })")).content).toContain(
    "temperature must be a number",
  );
});

test("no refusal quotes a key", async () => {
  const error = await Promise.try(() => new Flow({ model: { ...local, headers: keyFor("h") } })).catch(
    (thrown) => thrown,
  );
  expect([error.message, error.message.includes(MARK)]).toEqual([
    expect.stringContaining("headers must be"),
    false,
  ]);
});

test("a fault in a breakpoint's test leaves the run free", async () => {
  const run = flow.start("q");
  await expect(flow.drive(run, { breakpoints: { has: () => null.x } })).rejects.toThrow(TypeError);
  expect((await flow.drive(run.latest)).result()).toBe(1);
});

test("chat shows the model the last message's attachments", async () => {
  const attachments = ["data:image/png;base64,AAAA"];
  const seeing = new Flow({
    model: ({ messages }) => js(`done(${JSON.stringify(messages[1].attachments)})`),
  });
  expect(await seeing.chat([{ role: "user", content: "What is this?", attachments }])).toEqual(attachments);
});
