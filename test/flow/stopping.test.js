import { Flow, quickJs } from "tabloom";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { flowWith, graph, output } from "../support/graphs.js";
import { freshStore, js, never, spyTool } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

const ALONE = graph({ n: "n", out: output("o") }, "n > out");
const costly = (text) => ({ text, usage: { inputTokens: 60, outputTokens: 40 } });
const ask = async (context, content) => (await context.model({ messages: [{ role: "user", content }] })).text;

/** Calls `listener` before each row that IndexedDB writes to a table. */
function onPut(table, listener) {
  const { put } = IDBObjectStore.prototype;
  const spy = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(function (...args) {
    if (this.name === table) listener(args[0]);
    return put.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
}

test("a stop that comes during a step's last write is stored too", async () => {
  const [store, stop] = [await freshStore(), new AbortController()];
  const flow = flowWith({ n: () => ({ value: 1 }) }, { store });
  store.subscribe(() => stop.abort());
  const run = await flow.step(flow.start(ALONE), { signal: stop.signal });
  expect([run.status, (await store.load(run.id)).status]).toEqual(["CANCELLED", "CANCELLED"]);
});

test("a node that was stopped does not end the one that a retry has begun since", async () => {
  for (let microtasks = 0; microtasks < 30; microtasks++) {
    const stop = new AbortController();
    async function model() {
      if (stop.signal.aborted) return afterTicks(1, "fine");
      for (let left = microtasks; left > 0; left--) await undefined;
      return never(stop.abort());
    }
    const flow = flowWith({ n: async (_, context) => ({ value: await ask(context, "Well?") }) }, { model });
    const run = await flow.retry(await flow.drive(flow.start(ALONE), { signal: stop.signal }));
    expect(run.failure ?? run.result()).toEqual({ o: "fine" });
  }
});

test("a code node whose sandbox cannot start fails the run as a cell does, and can be retried", async () => {
  const real = quickJs({ workers: 1 });
  onTestFinished(() => real.close());
  const broken = { run: () => Promise.reject(new Error("No worker.")), close() {} };
  const open = vi.fn(real.open).mockReturnValueOnce(broken);
  const flow = new Flow({ runtime: { open } });
  const given = graph({ n: ["code", { code: "return { value: 1 }" }], out: output("o") }, "n > out");
  const failed = await flow.drive(flow.start(given));
  expect(failed.failure.code).toBe("SANDBOX_FAILED");
  expect((await flow.retry(failed)).result()).toEqual({ o: 1 });
});

describe("a spent budget", () => {
  test("fails the very step that meets it", async () => {
    const flow = new Flow({ model: () => costly(js("1")), limits: { tokens: 100 } });
    const run = await flow.step(await flow.step(await flow.step(flow.start("Go on."))));
    expect([run.failure?.code, run.latest.events.length]).toEqual(["ACTIVATION_DENIED", run.events.length]);
  });

  test("stops a run whose call is denied inside other calls, and a retry goes on from there", async () => {
    const asked = [];
    const model = ({ messages }) => costly(asked[asked.push(messages[0].content) - 1]);
    const both = async (inner) => (await ask(inner, "a")) + (await ask(inner, "b"));
    const inside = (work) => (context) => context.record("around", work, { repeatable: true });
    const n = async (_, context) => ({ value: await inside(inside(both))(context) });
    const flow = flowWith({ n }, { model, limits: { tokens: 100 } });
    const denied = await flow.drive(flow.start(ALONE));
    expect(denied.failure.code).toBe("ACTIVATION_DENIED");
    const run = await flow.retry(denied, { limits: { tokens: 1000 } });
    expect([run.result(), asked]).toEqual([{ o: "ab" }, ["a", "b"]]);
  });

  test("lets a side effect that is under way end, with the calls inside it", async () => {
    const send = async (inner) => afterTicks(20).then(() => inner.record("stamp", () => "sent"));
    async function n(_, context) {
      await ask(context, "a");
      const [value] = await Promise.all([context.record("send", send), ask(context, "b")]);
      return { value };
    }
    const flow = flowWith({ n }, { model: () => costly("ok"), limits: { tokens: 100 } });
    const denied = await flow.drive(flow.start(ALONE));
    expect(denied.failure.code).toBe("ACTIVATION_DENIED");
    expect((await flow.retry(denied, { limits: { tokens: 1000 } })).result()).toEqual({ o: "sent" });
  });
});

describe("a side effect whose outcome is unknown", () => {
  test("is not started again by the retry of a failed write that hid this", async () => {
    const [store, stop] = [await freshStore(), new AbortController()];
    const pay = spyTool("pay", () => (stop.signal.aborted ? "paid" : never(stop.abort())));
    const n = async (_, context) => ({ value: await context.tool("pay") });
    const flow = flowWith({ n }, { store, tools: [pay] });
    const cancelled = await flow.drive(flow.start(ALONE), { signal: stop.signal });
    let isFull = true;
    onPut("runs", ({ summary }) => {
      if (isFull && summary.status === "FAILED") throw new DOMException("Full.", "QuotaExceededError");
    });
    const hidden = await flow.retry(cancelled);
    isFull = false;
    const told = await flow.retry(hidden);
    expect([hidden.failure.code, told.failure?.code, pay.calls.length]).toEqual([
      "STORAGE_FAILED",
      "OUTCOME_UNKNOWN",
      1,
    ]);
    expect([(await flow.retry(told)).result(), pay.calls.length]).toEqual([{ o: "paid" }, 2]);
  });

  test("is not started again because another call of the same tool failed the node", async () => {
    const stop = new AbortController();
    const pay = spyTool("pay", () =>
      stop.signal.aborted ? "paid" : never(pay.calls.length === 2 && stop.abort()),
    );
    async function n(_, { tool }) {
      const [rent] = await Promise.allSettled([tool("pay", { bill: "rent" }), tool("pay", { bill: "tip" })]);
      if (rent.reason) throw rent.reason;
      return { value: rent.value };
    }
    const flow = flowWith({ n }, { tools: [pay] });
    const told = await flow.retry(await flow.drive(flow.start(ALONE), { signal: stop.signal }));
    expect(told.failure.code).toBe("OUTCOME_UNKNOWN");
    const run = await flow.retry(told);
    expect([pay.calls.map(({ bill }) => bill), run.result()]).toEqual([
      ["rent", "tip", "rent"],
      { o: "paid" },
    ]);
  });

  test.each([
    ["directly", 8, (context, args) => context.tool("pay", args)],
    ["in one slot", 1, (context, args) => context.tool("pay", args)],
    [
      "inside other calls",
      8,
      (context, args) =>
        context.record("around", (inner) => inner.tool("pay", args), { args, repeatable: true }),
    ],
  ])(
    "does not cut off the one beside it that a retry has started again, %s",
    async (_, maxConcurrency, payIn) => {
      const stop = new AbortController();
      const pay = spyTool("pay", ({ bill }) =>
        stop.signal.aborted ? afterTicks(20, bill) : never(pay.calls.length === 2 && stop.abort()),
      );
      const n = async (_, context) => ({
        value: await Promise.all(["rent", "tip"].map((bill) => payIn(context, { bill }))),
      });
      const flow = flowWith({ n }, { tools: [pay] });
      let run = await flow.drive(flow.start(ALONE), { signal: stop.signal });
      const narrow = flowWith({ n }, { tools: [pay], maxConcurrency });
      // One retry tells of each call, and the last starts the second again.
      for (let retries = 0; retries < 3; retries++) run = await narrow.retry(run);
      expect([run.failure ?? run.result(), pay.calls.length]).toEqual([{ o: ["rent", "tip"] }, 4]);
    },
  );
});
