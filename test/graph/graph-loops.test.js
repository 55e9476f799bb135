import { validateGraph } from "tabloom";
import { describe, expect, test } from "vitest";
import {
  composite,
  constant,
  flowWith,
  graph,
  input,
  linesOf,
  loop,
  outcome,
  output,
  typesOf,
  valuesOf,
  walk,
} from "../support/graphs.js";
import { afterTicks } from "../support/waiting.js";

/** Counts up in `body` from a seed, which is wired as seed-then-carry. */
const counting = (name, from) =>
  `${from} > ${name}In.init_x; ${name}In.iterout_x > ${name}; ${name}In.init_x > ${name}; ${name} > ${name}Out.x`;
const endsOf = (run, id) => linesOf(run, id).map(({ endedBy }) => endedBy);

describe("a loop", () => {
  test("ends on stop or at its budget, and the run tells which", async () => {
    const play = (budget) =>
      walk(
        graph(
          {
            c: constant(0),
            ...loop("l", { budget }),
            l: "inc",
            t: ["atLeast", { n: 3 }],
            no: constant(false),
            after: "all",
          },
          `${counting("l", "c")}; l > t; t > lOut.stop; no > lOut.stop; lOut.final_x > after.x; lOut.final_stop > after.stop`,
        ),
      );
    const [stopped, spent] = [(await play(9)).run, (await play(2)).run];
    expect([valuesOf(stopped, "after"), endsOf(stopped, "lOut")]).toEqual([
      [{ x: 3, stop: true }],
      [undefined, undefined, "stop"],
    ]);
    expect([valuesOf(spent, "after"), endsOf(spent, "lOut"), spent.status]).toEqual([
      [{ x: 2, stop: true }],
      [undefined, "budget"],
      "COMPLETED",
    ]);
  });

  test("takes its budget from the loop around it, else from the graph, else 500", async () => {
    const inner = { ...loop("b"), b: "inc" };
    const nested = graph(
      { c: constant(0), ...loop("a", { budget: 3 }), a: "pass", ...inner, o: output("o") },
      `c > aIn.iterout_x; aIn.iterout_x > a; ${counting("b", "a")}; bOut.final_x > aOut.x; aOut.final_x > o`,
      { step_budget: 7 },
    );
    const single = (more) =>
      graph({ c: constant(0), ...inner, o: output("o") }, `${counting("b", "c")}; bOut.final_x > o`, more);
    expect(
      await Promise.all([nested, single({ step_budget: 7 }), single()].map((given) => outcome(given))),
    ).toEqual([{ o: 9 }, { o: 7 }, { o: 500 }]);
  });

  test("gives persistent slots every time, and one-shot slots once", async () => {
    const slots = {
      init: ["once", { name: "always", persist: true }],
      carry: ["kept", { name: "brief", persist: false }],
      budget: 3,
    };
    const types = { first: ({ step }) => (step === 0 ? { value: "carried" } : {}) };
    const edges = `c > lIn.init_once; c > lIn.init_always; lIn.step > f.step; f > lOut.kept; f > lOut.brief; lIn.step > tick; no > lOut.stop
      lIn.init_once > seen.once; lIn.init_always > seen.always; lIn.iterout_kept > seen.kept; lIn.iterout_brief > seen.brief`;
    const { run } = await walk(
      graph(
        { c: constant("seed"), no: constant(0), ...loop("l", slots), f: "first", tick: "pass", seen: "all" },
        edges,
      ),
      { types },
    );
    expect(valuesOf(run, "seen")).toEqual([
      { once: "seed", always: "seed" },
      { always: "seed", kept: "carried", brief: "carried" },
      { always: "seed", kept: "carried" },
    ]);
    expect(valuesOf(run, "tick")).toEqual([0, 1, 2]);
  });

  test("prefers a carried value to a persistent seed", async () => {
    const nodes = {
      c: constant(0),
      ...loop("l", { init: [{ name: "x", persist: true }], budget: 3 }),
      l: "inc",
    };
    expect(valuesOf((await walk(graph(nodes, counting("l", "c")))).run, "l")).toEqual([1, 2, 3]);
  });

  test("holds a value from outside for every iteration", async () => {
    const nodes = {
      c: constant(0),
      k: constant("outside"),
      late: "slow",
      ...loop("l", { budget: 3 }),
      l: "inc",
      seen: "all",
    };
    const { run } = await walk(graph(nodes, `${counting("l", "c")}; k > late; late > seen.k; l > seen.n`));
    expect(valuesOf(run, "seen")).toEqual([1, 2, 3].map((n) => ({ k: "outside", n })));
  });

  test("ends an iteration only when its side branches have settled, and says so live", async () => {
    const seen = [];
    const flow = flowWith({
      side: ({ value }) => afterTicks(10).then(() => void seen.push(`side ${value}`)),
    });
    flow.subscribe(({ event }) => event?.type === "iteration_ended" && seen.push(`end ${event.step}`));
    await flow.run(
      graph(
        { c: constant(0), ...loop("l", { budget: 2 }), l: "inc", s: "side" },
        `${counting("l", "c")}; l > s`,
      ),
    );
    expect(seen).toEqual(["side 1", "end 0", "side 2", "end 1"]);
  });

  test("stalls with the name of the input that its iterOut lacks", async () => {
    const types = { twice: ({ value }) => (value < 2 ? { value: value + 1 } : {}) };
    for (const carry of [["x"], [{ name: "x", required: true }]]) {
      const failure = await outcome(
        graph({ c: constant(0), ...loop("l", { carry }), l: "twice" }, counting("l", "c")),
        { types },
      );
      expect(failure).toEqual({
        code: "LOOP_STALLED",
        message: expect.stringMatching(/"lOut" cannot end iteration 2.*"x"/),
      });
    }
  });

  test("can be ended in mid-iteration by a node, with the last carried values", async () => {
    const types = { quits: ({ value }, context) => (value === 2 ? context.stop() : { value: value + 1 }) };
    const nodes = {
      c: constant(0),
      ...loop("l", { carry: [{ name: "x", persist: false }] }),
      l: "quits",
      next: "pass",
      o: output("o"),
    };
    const { run } = await walk(graph(nodes, `${counting("l", "c")}; l > next; lOut.final_x > o`), { types });
    expect([run.result(), valuesOf(run, "next"), endsOf(run, "lOut").at(-1)]).toEqual([
      { o: 2 },
      [1, 2],
      "node",
    ]);
  });

  test("latches a graphOut that its body feeds", async () => {
    const types = { odd: ({ value }) => (value % 2 ? { value } : {}) };
    const { run } = await walk(
      graph(
        { c: constant(0), ...loop("l", { budget: 4 }), l: "inc", odd: "odd", o: output("o") },
        `${counting("l", "c")}; l > odd; odd > o`,
      ),
      { types },
    );
    expect([run.result(), valuesOf(run, "o")]).toEqual([{ o: 3 }, [3]]);
  });

  test("is stopped at once, however quick its nodes", async () => {
    const flow = flowWith();
    const endless = graph({ c: constant(0), ...loop("l", { budget: 1e9 }), l: "inc" }, counting("l", "c"));
    expect((await flow.drive(flow.start(endless), { signal: AbortSignal.timeout(50) })).status).toBe(
      "CANCELLED",
    );
  });
});

describe("loops", () => {
  test("follow one another and run side by side", async () => {
    const nodes = {
      c: constant(0),
      ...loop("a", { budget: 2 }),
      a: "inc",
      ...loop("b", { budget: 3 }),
      b: "inc",
      ...loop("s", { budget: 4 }),
      s: "inc",
      o: output("after"),
      p: output("beside"),
    };
    const edges = `${counting("a", "c")}; ${counting("b", "aOut.final_x")}; ${counting("s", "c")}; bOut.final_x > o; sOut.final_x > p`;
    expect(await outcome(graph(nodes, edges))).toEqual({ after: 5, beside: 4 });
  });

  test("nest, and the inner one starts afresh each time", async () => {
    const nodes = {
      c: constant(0),
      ...loop("a", { budget: 2 }),
      a: "inc",
      ...loop("b", { budget: 2 }),
      b: "inc",
      seen: "all",
    };
    const { run } = await walk(
      graph(
        nodes,
        `${counting("a", "c")}; ${counting("b", "a")}; b > seen.n; bIn.step > seen.inner; aIn.step > seen.outer`,
      ),
    );
    expect(valuesOf(run, "seen").map(({ outer, inner, n }) => [outer, inner, n])).toEqual([
      [0, 0, 2],
      [0, 1, 3],
      [1, 0, 3],
      [1, 1, 4],
    ]);
  });
});

describe("containers", () => {
  const grants = (...ids) => ids.map((node_id) => ({ node_id, container_id: "m" }));

  test("reduce their writes, and reset by lifetime", async () => {
    const states = {
      last: { type: "lastWrite" },
      list: { type: "accumulator", config: { initial_value: ["start"], max_size: 3 } },
      total: { type: "counter", lifetime: "run", config: { initial_value: 100 } },
      perStep: { type: "counter", lifetime: "step" },
      perEpisode: { type: "counter", lifetime: "episode" },
      custom: { type: "counter", lifetime: "custom", reset_on: ["mine"] },
    };
    function writes({ value }, { container, emit }) {
      if (value === 3) emit("episode_reset");
      if (value === 4) emit("mine");
      for (const name of Object.keys(states)) container("m").write(name, value);
      return { value: container("m").read("perStep") };
    }
    const more = { containers: [{ id: "m", states }], access_grants: grants("w", "a node that is gone") };
    const { run, flow } = await walk(
      graph(
        { c: constant(0), ...loop("l", { budget: 4 }), l: "inc", w: "writes" },
        `${counting("l", "c")}; l > w`,
        more,
      ),
      { types: { writes } },
    );
    expect(valuesOf(run, "w")).toEqual([1, 2, 3, 4]);
    expect(flow.inspect(run).containers.m).toEqual({
      last: 4,
      list: [2, 3, 4],
      total: 110,
      perStep: 0,
      perEpisode: 7,
      custom: 4,
    });
    expect(flow.inspect(run.at(4)).containers.m).toMatchObject({ list: ["start", 1], perStep: 1 });
  });

  test("are used by one node at a time, in topological order and then by place", async () => {
    async function appends(inputs, { container, nodeId, config }) {
      const before = container("m").read("order");
      await afterTicks(config.ticks);
      container("m").write("order", `${before}${nodeId}`);
      return inputs;
    }
    const nodes = {
      d: ["appends", { ticks: 0 }],
      c: constant(0),
      late: "slow",
      a: ["appends", { ticks: 20 }],
      b: ["appends", { ticks: 0 }],
    };
    const more = {
      containers: [{ id: "m", states: { order: { config: { initial_value: "" } } } }],
      access_grants: grants("a", "b", "d"),
    };
    const { run, flow } = await walk(graph(nodes, "c > late; late > a; c > b; b > d", more), {
      types: { appends },
    });
    expect(flow.inspect(run).containers.m.order).toBe("abd");
  });

  test("take no write from a node that fails", async () => {
    const half = (_, { container }) => container("m").write("n", 1) ?? container("m").write("typo", 1);
    const { run, flow } = await walk(
      graph({ h: "half" }, "", {
        containers: [{ id: "m", states: { n: { type: "counter" } } }],
        access_grants: grants("h"),
      }),
      { types: { half } },
    );
    expect([run.failure.message, flow.inspect(run).containers.m]).toEqual([
      expect.stringContaining('no state "typo"'),
      { n: 0 },
    ]);
  });
});

describe("a loop in a routing cycle", () => {
  const types = { add: ({ value = 0, by = 1 }) => ({ value: value + by }) };
  const nodes = {
    plan: "inc",
    ...loop("l", { budget: 3 }),
    l: "add",
    side: "all",
    judge: "pass",
    out: output(),
  };
  const edges = `plan > l.by; plan > side.by; lIn.step > side.step; ${counting("l", "plan")}
    plan -> lIn; lOut -> judge; lOut.final_x > judge; judge > out`;
  /** Its last edge closes the cycle, and is not taken. */
  function once(given) {
    given.edges.at(-1).condition = false;
    return given;
  }

  test.each([
    ["a route", ""],
    ["a wire from the body to what follows", "l > judge.last"],
    ["a wire that closes the cycle", "lOut.final_x > plan.back"],
    ["a wire from the body that closes the cycle", "l > plan.back"],
  ])("keeps the body nodes that take a held value, given %s", async (_, more) => {
    const given = once(graph(nodes, `${edges}; ${more}; judge -> plan`, { entry: "plan" }));
    const { run } = await walk(given, { types });
    expect(run.failure ?? run.result()).toEqual({ output: 4 });
    expect(["l", "side", "judge"].map((id) => linesOf(run, id).length)).toEqual([3, 3, 1]);
  });

  test("keeps a body node that takes a value from the lap before", async () => {
    const given = graph(
      { ...loop("l", { budget: 3, carry: ["x", "y"] }), a: "pass", b: "add", judge: "pass", out: output() },
      `lIn.step > a; lIn.step > b; a > lOut.x; b > lOut.y; lOut.final_y > judge; judge > b.by; judge > out
       lOut -> judge; judge -> lIn`,
      { entry: "lIn" },
    );
    expect(await outcome(once(given), { types })).toEqual({ output: 3 });
  });

  test("runs the same inside a composite", async () => {
    const k = composite(
      { c: constant(1), ...loop("l", { budget: 3 }), l: "add", o: output("y") },
      `c > l.by; ${counting("l", "c")}; lOut.final_x > o`,
    );
    const given = graph({ a: "pass", k, out: output() }, "k.y > out; a -> k; k -> a", { entry: "a" });
    expect(await outcome(once(given), { types })).toEqual({ output: 4 });
  });

  test("may not wire its final values into its body", () => {
    const given = graph(nodes, `${edges}; lOut.final_x > l.last; judge -> plan`, { entry: "plan" });
    expect(
      validateGraph(given, {
        nodeTypes: typesOf({ inc: () => {}, add: () => {}, all: () => {}, pass: () => {} }),
      }),
    ).toMatchObject([{ message: expect.stringContaining("Wires form a cycle") }]);
  });
});

test("a composite in a loop runs all of its nodes in each iteration, at any depth", async () => {
  let looks = 0;
  const deep = composite({ look: "look", o: output("y") }, "look > o");
  const k = composite(
    { i: input("x"), look: "look", deep, both: "all", o: output("y") },
    "i > both.x; look > both.seen; deep.y > both.deep; both > o",
  );
  const given = graph(
    { c: constant(1), ...loop("l", { budget: 3 }), k },
    "c > lIn.init_x; lIn.step > k.x; k.y > lOut.x",
  );
  const { run } = await walk(given, { types: { look: () => ({ value: ++looks }) } });
  expect([run.status, linesOf(run, "k__look").length, linesOf(run, "k__deep__look").length]).toEqual([
    "COMPLETED",
    3,
    3,
  ]);
});
