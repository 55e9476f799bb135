import { Flow, quickJs } from "tabloom";
import { describe, expect, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import {
  cellEnds,
  expectAlternation,
  isSupervisingNow,
  js,
  never,
  play,
  scripted,
  spyTool,
  stepUntil,
  typesOf,
} from "../support/runs.js";
import { afterTicks, nextEvent, realDelay } from "../support/waiting.js";

const valuesOf = async (flow, run, agentId) =>
  Object.fromEntries((await flow.variables(run, agentId)).map(({ name, preview }) => [name, preview]));

describe("rewinding", () => {
  test("each step is a view, and stepping an old one makes a branch", async () => {
    const { run, flow, model } = await play(["var n = 1", "n += 1", "done(n)"]);
    expect(Array.from({ length: run.steps + 1 }, (_, step) => run.at(step).events.length)).toEqual([
      1, 3, 5, 7, 9, 11, 13,
    ]);
    expect([run.at(2).status, run.at(2).id, run.at(run.steps).result()]).toEqual(["RUNNING", run.id, 2]);
    expect(() => run.at(2).at(3)).toThrow("steps 0 to 2");
    expect(await valuesOf(flow, run.at(2))).toEqual({ n: "1" });

    const branch = await flow.drive(run.at(4));
    expect([branch.result(), branch.origin, model.requests.length]).toEqual([2, { id: run.id, step: 4 }, 4]);
    expect(branch.id).not.toBe(run.id);
    expect(branch.events[8]).toBe(run.events[8]);
    expect(run.latest.events).toHaveLength(13);
  });

  test("a call under way at the fork is not made again: the branch inherits its result", async () => {
    const paying = Promise.withResolvers();
    const pay = spyTool("pay", () => paying.resolve() ?? quickIsDone.then(() => afterTicks(20, "paid")));
    const model = scripted({
      root: ["done(await launch_subagents([{ name: 'slow', query: 'q' }, { name: 'quick', query: 'q' }]))"],
      "root.slow": ["done(await pay())"],
      "root.quick": ["await untilPaying(); done(1)"],
    });
    const flow = new Flow({ model, tools: [pay, spyTool("untilPaying", () => paying.promise)] });
    const quickIsDone = nextEvent(
      flow,
      ({ type, agentId }) => type === "done_output" && agentId === "root.quick",
    );
    const run = await flow.drive(flow.start("q"));
    for (let step = 5; step <= run.steps; step++)
      expect((await flow.drive(run.at(step))).result()).toEqual(["paid", 1]);
    expect(pay.calls).toHaveLength(1);
  });

  test("a replay that departs from its record fails the run", async () => {
    const { run } = await play(["await note({ n: INPUTS.n })", "done()"], {
      inputs: { n: 1 },
      tools: [spyTool("note")],
    });
    const runtime = { open: (agent) => quickJs().open({ ...agent, inputs: { n: 2 } }) };
    const diverged = await new Flow({ model: () => js("done()"), runtime }).drive(run.at(2));
    expect(diverged.failure).toEqual({
      code: "REPLAY_DIVERGED",
      message: expect.stringContaining("note with other arguments"),
    });
  });

  test("a replay on a slower machine is given longer", async () => {
    const { run } = await play(["var sum = 0; for (let i = 0; i < 2e7; i++) sum++", "done(sum)"]);
    const hurried = new Flow({ model: () => js("done(sum)"), cellTimeoutMs: 100 });
    expect((await hurried.drive(run.at(2))).result()).toBe(2e7);
  });
});

describe("injection", () => {
  const note = { type: "exec_output", output: "Answer now.", content: "Answer now." };
  const force = { type: "exec_action", code: 'done("best available: " + kept)' };
  const delegating = {
    root: [
      "var kept = 1; try { var got = await launch_subagents([{ name: 'worker', query: 'q' }]); kept = 2 } finally { kept += 10 }",
      "done([kept, got])",
    ],
    "root.worker": ["var kept = 'notes'", "done(kept)"],
  };

  async function suspended(options) {
    const model = scripted(delegating);
    const flow = new Flow({ model, ...options });
    return { model, flow, run: await stepUntil(flow, flow.start("q"), isSupervisingNow) };
  }

  test("into a running agent: an observation reaches its next turn, and an action runs as a cell", async () => {
    const { model, flow, run } = await suspended();
    let view = await flow.step(await flow.step(run));
    view = await flow.step(view.inject({ target: "root.worker", event: note }));
    expect(model.lastTold("root.worker")).toMatch(/Answer now\.$/);
    view = await flow.step(view.inject({ target: /worker/, event: force }));
    expect(view.trajectory("root.worker").slice(-2)).toMatchObject([
      { injected: true },
      { result: "best available: notes" },
    ]);
    const done = await flow.drive(view);
    expect([done.id, done.result()]).toEqual([run.id, [12, ["best available: notes"]]]);
    expectAlternation(done);
  });

  test("into a supervising agent: an observation is shown after its resume", async () => {
    const { model, flow, run } = await suspended();
    const done = await flow.drive(run.inject({ target: ({ depth }) => depth === 0, event: note }));
    expect(done.result()).toEqual([12, ["notes"]]);
    expect(model.lastTold()).toContain("Answer now.");
  });

  test("into a supervising agent: an action abandons the wait, and not even finally runs", async () => {
    const { flow, run } = await suspended();
    const done = await flow.drive(run.inject({ target: "root", event: force }));
    expect(done.result()).toBe("best available: 1");
    expect(done.trajectory("root.worker").at(-1)).toMatchObject({ error: "abandoned", fatal: true });
    expect(await valuesOf(flow, done)).toEqual({ kept: "1", got: "undefined" });
  });

  test("two branches from one suspended step give their own results, and the original is unchanged", async () => {
    const { flow, run } = await suspended();
    const original = await flow.drive(run);
    const answer = (result) =>
      flow.drive(run.inject({ target: "root.worker", event: { type: "done_output", result } }));
    const branches = await Promise.all([answer("left"), answer("right")]);
    expect(branches.map((branch) => branch.result())).toEqual([
      [12, ["left"]],
      [12, ["right"]],
    ]);
    expect(new Set([original, ...branches].map(({ id }) => id)).size).toBe(3);
    expect(original.latest).toBe(original);
  });

  test("a note in place of a cell that has not run tells the model so", async () => {
    const { flow, run, model } = await play(["done('hasty')", "done('considered')"]);
    expect((await flow.drive(run.at(1).inject({ target: "root", event: note }))).result()).toBe("considered");
    expect(model.lastTold()).toBe("Your last cell was not run.\n\nAnswer now.");
  });

  test.each([
    ["a model call", never],
    ["a tool", "kept = 'changed'; await stuck()"],
    ["an endless loop", "kept = 'changed'; for (;;);"],
  ])("overtakes %s in a run that is being driven", async (_, cell) => {
    const flow = new Flow({
      model: scripted(["var kept = 'notes'", cell]),
      tools: [spyTool("stuck", never, { repeatable: true })],
    });
    const start = flow.start("q");
    const driving = flow.drive(start);
    await vi.waitFor(() => expect(start.latest.trajectory().length).toBe(cell === never ? 6 : 8));
    await realDelay(50);
    start.latest.inject({ target: "root", event: force });
    const run = await driving;
    expect([run.id, run.result()]).toEqual([start.id, "best available: notes"]);
    expectAlternation(run);
  });

  test("no match, a finished target or a malformed event throws", async () => {
    const { run } = await play(["done()"]);
    expect(() => run.inject({ target: "root", event: note })).toThrow("has finished");
    expect(() => run.at(0).inject({ target: /nobody/, event: note })).toThrow("No agent matches");
    expect(() => run.at(0).inject({ target: "root", event: { type: "exec_action" } })).toThrow(
      "needs its code",
    );
  });
});

describe("replacing an event", () => {
  const find = (run, type, agentId) => run.trajectory(agentId).findLast((event) => event.type === type);

  test("a reply, a cell's code or its output", async () => {
    const { run, flow, model } = await play(["var n = 6", "done(n)"]);
    const results = [
      run.replace(find(run, "llm_output"), { type: "llm_output", reply: js("done(n * 7)") }),
      run.replace(find(run, "exec_action"), { type: "exec_action", code: "done(n + 1)" }),
      run.replace(find(run, "exec_output"), { type: "exec_output", content: "Other output." }),
    ];
    expect((await Promise.all(results.map((view) => flow.drive(view)))).map((view) => view.result())).toEqual(
      [42, 7, 6],
    );
    expect([run.latest.result(), model.requests.length, model.lastTold()]).toEqual([6, 3, "Other output."]);
  });

  test("a child's result keeps its siblings' work, and a child's query its siblings", async () => {
    const { run, flow, model } = await play({
      root: ["done(await launch_subagents(['a', 'b'].map((name) => ({ name, query: name }))))"],
      "root.a": [({ messages }) => `done('${messages[1].content[0]}')`],
      "root.b": ["await llm_query('x')", "done('b')"],
    });
    model.requests.length = 0;
    const branch = await flow.drive(
      run.replace(find(run, "done_output", "root.a"), { type: "done_output", result: "other" }),
    );
    expect([branch.result(), model.requests]).toEqual([["other", "b"], []]);
    expect(typesOf(branch, "root.a")).toEqual(typesOf(run, "root.a"));

    const reworded = run.replace(find(run, "user_query", "root.a"), { type: "user_query", content: "z" });
    expect((await flow.drive(reworded)).result()).toEqual(["z", "b"]);
  });
});

describe("going on", () => {
  test("a follow-up finds the variables, and has its own turns", async () => {
    const { run } = await play(["const square = (x) => x * x; done(square(2))"], { maxIters: 1 });
    const model = scripted([undefined, "done(square(3))"]);
    const next = await new Flow({ model }).send(run, "And three?");
    expect([next.id, next.result(), run.result()]).toEqual([run.id, 9, 4]);
    expect(model.lastTold()).toContain("And three?");
  });

  test.each([
    [false, "OUTCOME_UNKNOWN", 1],
    [true, "sent", 2],
  ])("after a stop, a call with repeatable %s gives %s", async (repeatable, result, calls) => {
    const stop = new AbortController();
    const first = spyTool("first");
    const send = spyTool("send", () => (stop.signal.aborted ? "sent" : never(stop.abort())), { repeatable });
    const flow = new Flow({
      model: scripted(["await first(); done(await send().catch((e) => e.code))"]),
      tools: [first, send],
    });
    const stopped = await flow.drive(flow.start("q"), { signal: stop.signal });
    expect([stopped.status, stopped.finished]).toEqual(["CANCELLED", true]);
    const run = await flow.retry(stopped);
    expect([run.id, run.result(), first.calls.length, send.calls.length]).toEqual([
      stopped.id,
      result,
      1,
      calls,
    ]);
    expectAlternation(run);
  });

  test("a timed-out run is retried with a fresh clock", async () => {
    let stuck = true;
    const clock = manualClock();
    const turn = () => (stuck ? never(clock.advance(50)) : "done(1)");
    const { run, flow } = await play([turn], { clock, limits: { timeoutMs: 50 } });
    expect([run.status, run.failure.code]).toEqual(["TIMED_OUT", "TIMEOUT"]);
    stuck = false;
    expect((await flow.retry(run, { limits: { timeoutMs: 30_000 } })).result()).toBe(1);
  });

  test("stopping ends an endless cell at once", async () => {
    const flow = new Flow({ model: scripted(["for (;;);"]), cellTimeoutMs: 1e9 });
    expect((await flow.drive(flow.start("q"), { signal: AbortSignal.timeout(300) })).status).toBe(
      "CANCELLED",
    );
  });

  test("pausing lets the transition under way end", async () => {
    const flow = new Flow({ model: scripted([() => flow.pause(start) ?? "1", "done(2)"]) });
    const start = flow.start("q");
    const paused = await flow.drive(start);
    expect([paused.status, paused.steps]).toEqual(["RUNNING", 1]);
    expect((await flow.drive(paused)).result()).toBe(2);
  });

  test("a tool that came along later is offered, and one that is gone still replays", async () => {
    const { run } = await play(["var later = 1, got = await old()", "done()"], {
      tools: [spyTool("old", () => "then")],
    });
    const tools = [spyTool("fresh", () => "now"), spyTool("later")];
    const flow = new Flow({ model: () => js("done([got, await fresh(), typeof old, later])"), tools });
    const next = await flow.drive(run.at(2));
    expect(cellEnds(next).at(-1).result).toEqual(["then", "now", "undefined", 1]);
  });
});

const two = "done(await launch_subagents([{ name: 'a', query: 'q' }, { name: 'b', query: 'q' }]))";

test("dispose during a tool call loses nothing", async () => {
  const pay = spyTool("pay", async () => {
    flow.dispose();
    await afterTicks(20);
    return 7;
  });
  const flow = new Flow({ model: scripted(["done(await pay())", "done('second turn')"]), tools: [pay] });
  const run = await flow.drive(flow.start("q"));
  expect(run.trajectory()[4].content).not.toMatch(/broke/);
  expect(run.result()).toBe(7);
});

test("arguments with a key named constructor replay", async () => {
  const { run, flow } = await play(["await save({ index: { constructor: [3], the: [1, 2] } })", "done(1)"], {
    tools: [spyTool("save")],
  });
  const again = await flow.drive(run.at(2));
  expect(again.failure).toBeUndefined();
});

test("replacing a child's result keeps a sibling that finished after a stop and retry", async () => {
  const pay = spyTool("pay");
  const script = { root: [two], "root.a": ["done('a')"], "root.b": ["1", "await pay(); done('b')"] };
  const flow = new Flow({ model: scripted(script), tools: [pay] });
  let run = await stepUntil(flow, flow.start("q"), (r) => r.agents.some((a) => a.phase === "done"));
  run = await flow.retry(await flow.drive(run, { signal: AbortSignal.abort() }));
  expect(run.result()).toEqual(["a", "b"]);
  const edited = await flow.drive(
    run.replace(run.trajectory("root.a").at(-1), { type: "done_output", result: "A" }),
  );
  expect([edited.result(), pay.calls.length]).toEqual([["A", "b"], 1]);
});

test("a forced result can be replaced", async () => {
  const flow = new Flow({ model: scripted({ root: [two], "*": ["done(1)"] }) });
  let run = await stepUntil(flow, flow.start("q"), isSupervisingNow);
  run = await flow.drive(run.inject({ target: "root.a", event: { type: "done_output", result: 2 } }));
  const edited = run.replace(run.trajectory("root.a").at(-1), { type: "done_output", result: 3 });
  expect((await flow.drive(edited)).result()).toEqual([3, 1]);
});

test("a user's message to a supervising root reaches the model", async () => {
  const model = scripted({ root: [two, "done('changed')"], "*": ["done(1)"] });
  const flow = new Flow({ model });
  const run = await flow.send(await stepUntil(flow, flow.start("q"), isSupervisingNow), "Use French.");
  expect(run.status).toBe("COMPLETED");
  expect(JSON.stringify(model.requests).includes("Use French.")).toBe(true);
});

test("a replacement inherits a sibling's call that was under way", async () => {
  const [paying, replaced] = [Promise.withResolvers(), Promise.withResolvers()];
  const tools = [
    spyTool("pay", () => paying.resolve() ?? replaced.promise),
    spyTool("untilPaying", () => paying.promise),
  ];
  const script = {
    root: [two],
    "root.a": ["await untilPaying()", () => replaced.resolve("paid") ?? "done('a')"],
    "root.b": ["done(await pay().catch((e) => e.code))"],
  };
  const { run, flow } = await play(script, { tools, eagerChildren: true });
  const edited = await flow.drive(
    run.replace(cellEnds(run, "root.a")[0], { type: "exec_output", content: "other" }),
  );
  expect(edited.result()).toEqual(["a", "paid"]);
});

describe("behind a cell that took long", () => {
  const SLOW =
    "var seen = []; for (const end = Date.now() + 250; Date.now() < end; ) Math.random(); var dice = Math.random()";
  const CELLS = [SLOW, "seen.push(await ask({ n: 1 }))", "seen.push(Math.random()); done([dice, ...seen])"];

  /** A runtime that notes the number of each cell that it is given, in sandboxes from checkpoints too. */
  function noting(runtime) {
    const numbers = [];
    const wrap = (sandbox) =>
      sandbox && {
        close: () => sandbox.close(),
        async run(slices) {
          numbers.push(...slices.flatMap(({ cell }) => cell?.number ?? []));
          return (await sandbox.run(slices)).map(({ checkpoint, ...progress }) => ({
            ...progress,
            checkpoint: checkpoint && { open: () => wrap(checkpoint.open()) },
          }));
        },
      };
    return { numbers, open: (agent) => wrap(runtime.open(agent)) };
  }

  test("branches skip that cell, give what a replay gives, and do not disturb one another", async () => {
    const workers = quickJs();
    const runtime = noting(workers);
    const { run, flow } = await play(CELLS, { runtime, tools: [spyTool("ask")] });
    runtime.numbers.length = 0;
    const changed = run.at(2).inject({
      target: "root",
      event: { type: "exec_action", code: "seen.push('other'); dice = 0; done(seen)" },
    });
    expect((await flow.drive(changed)).result()).toEqual(["other"]);
    expect((await flow.drive(run.at(4))).result()).toEqual(run.result());
    expect((await flow.variables(run.at(4))).map(({ name }) => name)).toEqual(
      expect.arrayContaining(["seen", "dice"]),
    );
    expect(runtime.numbers).not.toContain(1);

    workers.close();
    await afterTicks(1);
    expect((await flow.drive(run.at(4))).result()).toEqual(run.result());
    expect(runtime.numbers).toContain(1);
  });

  test("looking at its variables runs getters, and neither that nor their errors reach a branch", async () => {
    const cell = `${SLOW}; var n = 0, counter = { get next() { return ++n } }, broken = { get it() { throw 1 } }`;
    const runtime = quickJs();
    const { run, flow } = await play([cell, "done(n)"], { runtime });
    runtime.close();
    expect((await flow.variables(run.at(2))).find(({ name }) => name === "broken").preview).toBe(
      "(Reading it threw 1)",
    );
    expect((await flow.drive(run.at(2))).result()).toBe(0);
  });

  test("a branch in which that cell is another does not get its variables", async () => {
    const { run, flow } = await play([SLOW, "done(typeof dice)"]);
    const cell = run.events.find(({ type }) => type === "exec_action");
    expect((await flow.drive(run.replace(cell, { type: "exec_action", code: "var other" }))).result()).toBe(
      "undefined",
    );
  });
});
