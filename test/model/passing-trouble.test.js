import { Flow, LlmRunner } from "tabloom";
import { describe, expect, inject, onTestFinished, test, vi } from "vitest";
import {
  answering,
  asking,
  callerOf,
  driveCells,
  EVERY_CALLER,
  limited,
  prompts,
  refusal,
} from "../support/callers.js";
import { manualClock } from "../support/clock.js";
import { graph, output, walk } from "../support/graphs.js";
import { never } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

const COUNT = (total) =>
  `done((await llm_query_batched(${prompts(total)})).filter((r) => r === "yes").length)`;
const lost = () => new TypeError("Failed to fetch");

/** Moves a Flow's clock to the end of each wait as soon as that has begun. Gives their lengths. */
function skipWaits(flow, clock) {
  const waits = [];
  flow.subscribe(({ type, waitMs }) => {
    if (type !== "retry") return;
    waits.push(waitMs);
    queueMicrotask(() => clock.advance(waitMs));
  });
  return waits;
}

describe.each(EVERY_CALLER)("for %s", (name) => {
  test("a rate limit that outlasts many tries is waited out", async () => {
    const { go, read, model } = callerOf(name, () => (model.asked.length > 12 ? "yes" : limited()));
    const run = await go();
    expect([run.failure, read(run), run.failedItems]).toEqual([undefined, "yes", []]);
  });

  test.each([
    ["a rate limit of hours", limited("2h")],
    ["an empty account", refusal(402)],
    ["a wrong model name", refusal(404)],
  ])("%s fails the run, and a retry makes the call", async (_, error) => {
    const { go, read, model, flow } = callerOf(name, () => (model.asked.length > 1 ? "yes" : error));
    const failed = await go();
    expect([failed.failure?.code, read(failed)]).toEqual(["LLM_FAILED", undefined]);
    const run = await flow.retry(failed);
    expect([run.failure, read(run), model.asked]).toEqual([undefined, "yes", ["x", "x"]]);
  });

  test("subscribers are told who waits, why and for how long, and can have it try now", async () => {
    const { start, drive, read, model, flow } = callerOf(name, () =>
      model.asked.length > 1 ? "yes" : limited("200s"),
    );
    const [begun, seen] = [start(), []];
    flow.subscribe((update) => {
      if (update.type === "resume") seen.push(flow.waits(begun));
      if (update.type !== "retry") return;
      seen.push(update, flow.waits(begun).length);
      update.tryNow();
    });
    expect(read(await drive(begun))).toBe("yes");
    const wait = {
      agentId: expect.any(String),
      fault: "rate_limit",
      reason: expect.stringContaining("limiting the rate"),
    };
    expect(seen).toEqual([expect.objectContaining({ ...wait, waitMs: 200_000 }), 1, []]);
  });
});

test("where the last 8 of 24 queries meet a limit that outlasts patience, a retry gives 24", async () => {
  let isLimited = true;
  const { flow, run, model } = await driveCells([COUNT(24)], (word) =>
    isLimited && word >= 16 ? limited("1h") : "yes",
  );
  expect([run.failure.code, run.batches]).toMatchObject([
    "LLM_FAILED",
    [{ kind: "query", total: 24, ended: 16, failed: 0 }],
  ]);
  isLimited = false;
  const before = model.asked.length;
  expect([(await flow.retry(run)).result(), model.asked.length - before]).toEqual([24, 8]);
});

test("an endpoint that has answered gets five minutes of patience, and one that never has gets seconds", async () => {
  const clock = manualClock();
  const patient = new Flow({ model: answering(() => refusal(503), ["await llm_query('Q:x')"]), clock });
  const known = skipWaits(patient, clock);
  expect((await patient.drive(patient.start("Go."))).failure.code).toBe("LLM_FAILED");
  expect(clock.monotonic()).toBeGreaterThan(300_000);
  expect(clock.monotonic() - known.at(-1)).toBeLessThanOrEqual(300_000);

  const hasty = new Flow({ model: () => Promise.reject(lost()), clock });
  const began = clock.monotonic();
  const unknown = skipWaits(hasty, clock);
  expect((await hasty.drive(hasty.start("Go."))).failure.code).toBe("LLM_FAILED");
  expect([unknown.length, clock.monotonic() - began < 10_000]).toEqual([4, true]);
});

test('"Try again in 20s" is waited for, also on a first call', async () => {
  const clock = manualClock();
  const { go, flow, model } = callerOf(
    "an agent's turn",
    () => (model.asked.length > 1 ? "yes" : limited("20s")),
    { clock },
  );
  const waits = skipWaits(flow, clock);
  expect([(await go()).result(), waits]).toEqual(["yes", [20_000]]);
});

test("an hour offline in a batch of 200 loses none", async () => {
  const clock = manualClock();
  const isOffline = () => model.asked.length > 100 && clock.monotonic() < 3_600_000;
  const online = vi.spyOn(navigator, "onLine", "get").mockImplementation(() => !isOffline());
  onTestFinished(() => online.mockRestore());
  const model = answering(() => (isOffline() ? lost() : "yes"), [COUNT(200)]);
  const flow = new Flow({ model, clock });
  const faults = new Set();
  flow.subscribe(({ fault }) => fault && faults.add(fault));
  skipWaits(flow, clock);
  expect([await flow.run("Go."), faults.has("offline")]).toEqual([200, true]);
});

test("a wait ends as soon as the connection is back", async () => {
  const { go, flow, model } = callerOf("an agent's turn", () =>
    model.asked.length > 1 ? "yes" : limited("200s"),
  );
  flow.subscribe(({ type }) => type === "retry" && dispatchEvent(new Event("online")));
  expect((await go()).result()).toBe("yes");
});

test("one caller's rate limit holds back the others at that endpoint, in any Flow", async () => {
  const model = answering(() => (model.asked.length > 1 ? "yes" : limited("200s")));
  const flows = [new Flow({ model }), new Flow({ model })];
  const waitIn = (flow) =>
    new Promise((resolve) => flow.subscribe((update) => update.type === "retry" && resolve(update)));
  const [first] = [flows[0].run("Q:a"), await waitIn(flows[0])];
  const [second, wait] = [flows[1].run("Q:b"), await waitIn(flows[1])];
  expect([model.asked, wait.fault]).toEqual([["a"], "rate_limit"]);
  wait.tryNow();
  expect(await Promise.all([first, second])).toEqual(["yes", "yes"]);
});

test("a stop ends a wait", async () => {
  const { go, flow } = callerOf("a query", () => limited("200s"));
  const stop = new AbortController();
  flow.subscribe(({ type }) => type === "retry" && stop.abort());
  const run = await go({ signal: stop.signal });
  expect([run.status, flow.waits(run)]).toEqual(["CANCELLED", []]);
});

describe("against a server", () => {
  const modelAt = (plan, config) => ({
    provider: "openai-compatible",
    model: "m",
    baseUrl: `${inject("urls").strict}/${crypto.randomUUID()}/${plan}`,
    ...config,
  });

  test("a stream that falls silent is made again", async () => {
    const flow = new Flow({ model: modelAt("hang,ok", { silenceMs: 300 }) });
    const reasons = [];
    flow.subscribe(({ reason }) => reason && reasons.push(reason));
    expect([await flow.run("q"), reasons[0]]).toEqual([
      42,
      expect.stringContaining("Nothing came for 0.3 s"),
    ]);
  });

  test("maxRetries bounds the tries", async () => {
    const flow = new Flow({ model: modelAt("429,429,429,ok", { maxRetries: 2 }) });
    const failed = await flow.drive(flow.start("q"));
    expect([failed.failure.code, (await flow.retry(failed)).result()]).toEqual(["LLM_FAILED", 42]);
  });
});

test("a model of the SDK that never begins to answer counts as cut after five minutes", async () => {
  const called = Promise.withResolvers();
  const doStream = () => never(called.resolve());
  const flow = new Flow({ model: { specificationVersion: "v2", provider: "p", modelId: "m", doStream } });
  const [stop, timers] = [new AbortController(), vi.spyOn(globalThis, "setTimeout")];
  onTestFinished(() => timers.mockRestore());
  const waited = new Promise((resolve) =>
    flow.subscribe((update) => update.type === "retry" && resolve(update)),
  );
  const driving = flow.drive(flow.start("q"), { signal: stop.signal });
  await called.promise;
  timers.mock.calls.find(([, ms]) => ms === 300_000)[0]();
  expect((await waited).fault).toBe("cut");
  stop.abort();
  await driving;
});

test("code around the model loop cannot take an outage for an answer, and its hooks still can recover", async () => {
  const around = (lifecycle) => async (_, context) => ({
    value: await LlmRunner.run(context, { history: asking("Q:x").messages, lifecycle }).then(
      ({ outcome }) => outcome.data.text,
      () => afterTicks(1, "swallowed"),
    ),
  });
  const ends = async (lifecycle) => {
    const options = { types: { n: around(lifecycle) }, model: answering(() => refusal(402)) };
    const { run } = await walk(graph({ n: "n", out: output() }, "n > out"), options);
    return run.failure?.code ?? run.result().output;
  };
  expect([await ends({}), await ends({ onLlmError: () => "Later." })]).toEqual(["LLM_FAILED", "Later."]);
});

test.each([new Error("Connection error."), new DOMException("signal timed out", "TimeoutError")])(
  "a function model's %s is waited out",
  async (error) => {
    const { go, read, model } = callerOf("a query", () =>
      model.asked.length > 1 ? "ok" : Promise.reject(error),
    );
    expect(read(await go())).toBe("ok");
  },
);
