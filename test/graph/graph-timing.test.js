import fc from "fast-check";
import { Flow, fanout } from "tabloom";
import { describe, expect, test } from "vitest";
import { constant, flowWith, graph, linesOf, loop, output, valuesOf, walk } from "../support/graphs.js";
import { converse, stage } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const slow = (ticks) => ["slow", { ticks }];
const BOTH_ORDERS = [
  [0, 30],
  [30, 0],
];

/** Its first edge is taken while its source gives less than 3. */
function thrice(nodes, edges, more) {
  const given = graph(nodes, edges, { entry: "a", ...more });
  given.edges[0].condition = { "<": [{ var: "output.value" }, 3] };
  return given;
}

function count({ back = null }, { state }) {
  state.n = (state.n ?? 0) + 1;
  return { value: state.n, back };
}

const sharing = (...nodes) => ({
  containers: [{ id: "m", states: { n: { type: "counter", lifetime: "episode" } } }],
  access_grants: nodes.map((node_id) => ({ node_id, container_id: "m" })),
});

describe("a routing cycle", () => {
  test("gives a join behind it the values of one lap at a time", async () => {
    const given = thrice(
      { a: "count", side: slow(20), join: "all" },
      "a -> a; a > side; a > join.direct; side > join.side",
    );
    const { run } = await walk(given, { types: { count } });
    expect(valuesOf(run, "join")).toEqual([1, 2, 3].map((n) => ({ direct: n, side: n })));
  });

  test("takes round what a slow side branch gave in the lap before", async () => {
    const { run } = await walk(thrice({ a: "count", side: slow(20) }, "a -> a; a > side; side > a.back"), {
      types: { count },
    });
    expect(linesOf(run, "a").map(({ outputs }) => outputs.back)).toEqual([null, 1, 2]);
  });

  test("does not wait for a branch that has nothing to do with it", async () => {
    const given = thrice({ a: "count", ask: "askUser" }, "a -> a");
    const { run } = await walk(given, { types: { count } });
    expect([run.status, valuesOf(run, "a")]).toEqual(["WAITING", [1, 2, 3]]);
  });

  test("goes round no more after a stop behind it", async () => {
    const halt = async ({ value }, { stop }) => (value === 2 ? afterTicks(20).then(stop) : {});
    const { run } = await walk(thrice({ a: "count", halt: "halt" }, "a -> a; a > halt"), {
      types: { count, halt },
    });
    expect([run.status, valuesOf(run, "a")]).toEqual(["COMPLETED", [1, 2]]);
  });
});

test.each(BOTH_ORDERS)(
  "a stop skips what waits for it, and lets other branches end (%i ticks, %i ticks)",
  async (p, q) => {
    const given = graph(
      {
        c: constant(1),
        ...loop("l"),
        p: slow(p),
        halt: "halt",
        q: slow(q),
        work: "inc",
        join: "all",
        out: output(),
      },
      `c > lIn.init_x; lIn.step > p; p > halt; lIn.step > q; q > work; work > out; work > lOut.x
     halt > join.a; work > join.b`,
    );
    const { run } = await walk(given, { types: { halt: (_, { stop }) => stop() } });
    expect([run.result(), valuesOf(run, "work"), valuesOf(run, "join")]).toEqual([{ output: 1 }, [1], []]);
  },
);

describe("a signal", () => {
  const types = {
    count,
    reset: (_, { emit }) => void emit("episode_reset"),
    write(_, { container }) {
      container("m").write("n", 5);
      return { value: container("m").read("n") };
    },
    read: (_, { container }) => ({ value: container("m").read("n") }),
    asks: async (_, { container, ask }) => ({ value: await ask(`Is ${container("m").read("n")} right?`) }),
  };

  test.each(BOTH_ORDERS)(
    "lands just before the first user that follows its sender (%i ticks, %i ticks)",
    async (p, q) => {
      const given = graph(
        { c: constant(1), p: slow(p), q: slow(q), reset: "reset", write: "write", read: "read" },
        "c > p; c > q; p > reset; q > write; reset > read.a; write > read.b",
        sharing("write", "read"),
      );
      const { run } = await walk(given, { types });
      expect([valuesOf(run, "write"), valuesOf(run, "read")]).toEqual([[5], [0]]);
    },
  );

  test("does not change a container under a node that waits", async () => {
    const given = graph(
      { write: "write", asks: "asks", p: slow(20), reset: "reset", out: output() },
      "write > asks; write > p; p > reset; asks > out",
      sharing("write", "asks"),
    );
    const { run, flow } = await walk(given, { types });
    const again = await flowWith(types).send(run, "yes");
    expect(again.failure ?? again.result()).toEqual({ output: "yes" });
    expect(flow.inspect(again).containers.m.n).toBe(0);
  });

  test("reaches the next lap, the next iteration, and what follows its loop", async () => {
    const laps = thrice(
      { a: "count", write: "write", reset: "reset" },
      "a -> a; a > write; a > reset",
      sharing("write"),
    );
    expect(valuesOf((await walk(laps, { types })).run, "write")).toEqual([5, 5, 5]);

    const nodes = { ...loop("l", { budget: 2 }), reset: "reset", write: "write" };
    const edges = "c > lIn.init_x; lIn.step > reset; lIn.step > lOut.x";
    const inside = graph({ c: constant(1), ...nodes }, `${edges}; lIn.step > write`, sharing("write"));
    expect(valuesOf((await walk(inside, { types })).run, "write")).toEqual([5, 5]);
    const around = graph({ c: "write", ...nodes }, `${edges}; lOut.final_x > write`, sharing("c", "write"));
    expect(valuesOf((await walk(around, { types })).run, "write")).toEqual([5]);
  });
});

describe.each(BOTH_ORDERS)("nodes side by side (%i ticks, %i ticks)", (a, b) => {
  const late = (agentId, text) => afterTicks({ a, b }[agentId], text);

  test("merge what they extract in a fixed order", async () => {
    const extracts = ["prompt", { content: "p", extractionSpec: [{ field: "x" }] }];
    const given = graph(
      { c: constant(1), a: extracts, b: extracts, after: ["prompt", { content: "Got {{x}}" }] },
      "c > a.in; c > b.in; a -> after; b -> after",
    );
    let asked;
    const model = ({ agentId, messages }) => {
      asked = messages.at(-1).content;
      return agentId === "after" ? "ok" : late(agentId, `{"x":"${agentId}"}`);
    };
    const flow = new Flow({ model });
    const run = await flow.drive(flow.start(given));
    expect([run.data, asked]).toEqual([{ x: "b" }, "Got b"]);
  });

  test("add to the transcript and the context in a fixed order", async () => {
    const reply = ({ agentId }) => late(agentId, agentId);
    const saves = {
      onResponse(by) {
        this.saveContext({ by });
      },
    };
    const stages = [stage("s", { onResponse: () => fanout("a", "b") }), stage("a", saves), stage("b", saves)];
    const { flow, talk } = converse(stages, { a: [reply], b: [reply] });
    const { transcripts, context } = flow.inspect(await talk("hi"));
    expect([transcripts.default.slice(-2).map(({ content }) => content), context]).toEqual([
      ["a", "b"],
      { by: "b" },
    ]);
  });
});

test("law: timing changes nothing in a graph with cycles, stops, signals and a container", async () => {
  const SIZE = 7;
  const place = fc.nat(SIZE - 1);
  const drawing = fc.record({
    deeds: fc.array(fc.constantFrom("add", "add", "add", "use", "use", "emit", "stop"), {
      minLength: SIZE,
      maxLength: SIZE,
    }),
    edges: fc.array(fc.tuple(place, place, fc.boolean()), { minLength: 5, maxLength: 12 }),
  });
  const delays = fc.array(fc.constantFrom(0, 0, 1, 4), { minLength: SIZE, maxLength: SIZE });
  async function play({ deeds, edges }, delays) {
    async function op(inputs, { config: { deed, n }, state, container, emit, stop }) {
      if (delays[n]) await afterTicks(delays[n]);
      state.fired = (state.fired ?? 0) + 1;
      let value = Object.values(inputs).reduce((sum, given) => (sum * 3 + given) % 101, n + state.fired);
      if (deed === "use") {
        container("m").write("n", value);
        value = container("m").read("n");
      }
      if (deed === "emit") emit("episode_reset");
      if (deed === "stop" && state.fired === 2) stop();
      return { fired: state.fired, ...(value % 4 > 0 && { value }) };
    }
    const given = graph(
      Object.fromEntries(deeds.map((deed, n) => [`n${n}`, ["op", { deed, n }]])),
      edges
        .map(([a, b, isWire], n) => (isWire && a !== b ? `n${a} > n${b}.in${n}` : `n${a} -> n${b}`))
        .join(";"),
      { entry: "n0", ...sharing(...deeds.flatMap((deed, n) => (deed === "use" ? `n${n}` : []))) },
    );
    for (const edge of given.edges) if (edge.name) edge.condition = { "<": [{ var: "output.fired" }, 3] };
    const { run, flow } = await walk(given, { types: { op } });
    fc.pre(run.failure?.code !== "GRAPH_INVALID");
    expect(run.status, run.failure?.message).toBe("COMPLETED");
    return [deeds.map((_, n) => valuesOf(run, `n${n}`)), flow.inspect(run).containers];
  }
  const property = fc.asyncProperty(drawing, delays, delays, async (drawn, one, other) => {
    expect(await play(drawn, one)).toEqual(await play(drawn, other));
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
}, 60000);
