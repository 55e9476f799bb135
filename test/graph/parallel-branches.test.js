import fc from "fast-check";
import { Flow, fanout, validateGraph } from "tabloom";
import { describe, expect, test } from "vitest";
import { answering } from "../support/callers.js";
import { constant, graph, loop, walk } from "../support/graphs.js";
import { converse, stage } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const hop = (content, ...fields) => [
  "prompt",
  { content, extractionSpec: fields.map((field) => ({ field, shape: "number" })) },
];

/** `score` extracts the risk beside `b -> c`, and `c` routes on it. */
function risky(more = "") {
  const nodes = {
    score: hop("Q:score", "risk"),
    b: hop("Q:b"),
    c: hop("Q:c"),
    block: hop("Q:block"),
    pay: hop("Q:pay"),
  };
  const given = graph(nodes, `c -next.1-> block; c -next.2-> pay; b -> c; ${more}`);
  given.edges[0].condition = { ">": [{ var: "message.data.risk" }, 5] };
  return given;
}

async function lastHop(given, slower, inputs) {
  const model = answering((word) =>
    afterTicks(word === slower ? 80 : 0, word === "score" ? '{"risk": 9}' : word),
  );
  const { run } = await walk(given, { model, inputs });
  return run.failure?.code ?? model.asked.find((word) => word === "block" || word === "pay");
}

describe("a field that a parallel branch writes", () => {
  test("is named, and the run does not start", async () => {
    expect(validateGraph(risky())).toEqual([
      {
        code: "GRAPH_INVALID",
        nodeId: "c",
        edgeId: "e1",
        message: expect.stringMatching(/reads "risk", which only "score" writes/),
      },
    ]);
    expect(await lastHop(risky(), "b")).toBe("GRAPH_INVALID");
  });

  test("is named in a template, and inside a map", () => {
    const inner = graph({ score: hop("p", "risk"), say: hop("The risk is {{risk}}.") });
    expect(validateGraph(inner)).toMatchObject([{ nodeId: "say" }]);
    expect(validateGraph(graph({ each: { type: "map", subgraph: inner } }))).toMatchObject([
      { nodeId: "each" },
    ]);
  });

  test.each(["score", "b"])("is not seen over the run's own input, with %s the slower", async (slower) => {
    expect(await lastHop(risky(), slower, { risk: 1 })).toBe("pay");
  });

  test.each(["score", "b"])(
    "is seen once an edge says that it comes first, with %s the slower",
    async (slower) => {
      expect(await lastHop(risky("score.text > c.scored"), slower)).toBe("block");
    },
  );

  test("is not named where the two are alternatives, or in one loop", () => {
    const nodes = { score: hop("p", "risk"), say: hop("{{risk}}") };
    expect(
      validateGraph(
        graph({ pick: hop("p"), ...nodes }, "pick -next.1-> score; pick -next.2-> say", { entry: "pick" }),
      ),
    ).toEqual([]);
    const looping = graph(
      { c: constant(0), ...loop("l"), ...nodes },
      "c > lIn.init_x; lIn.step > score.n; lIn.step > say.n; say.text > lOut.x",
    );
    expect(validateGraph(looping)).toEqual([]);
  });
});

test.each([0, 80])(
  "a stage sees neither the context nor the transcript of one beside it that takes %s ticks",
  async (ticks) => {
    const start = stage("start", { onResponse: () => fanout("writer", "wait") });
    const writer = stage("writer", {
      onResponse() {
        this.saveContext({ seen: true });
        this.saveState({ seen: true });
      },
    });
    const reader = stage("reader", { getPrompt: ({ context, nodes }) => JSON.stringify([context, nodes]) });
    const options = {
      nodes: { wait: "wait" },
      types: { wait: () => afterTicks(40, {}) },
      edges: "start -> wait; wait -> reader",
    };
    const { talk, model } = converse(
      [start, writer, reader],
      { writer: [() => afterTicks(ticks, "Written.")] },
      options,
    );
    await talk("Go.");
    expect(model.seen("reader").filter((line) => /system|Written/.test(line))).toEqual([
      'system: [{},{"reader":{}}]',
    ]);
  },
);

test("an iteration sees all of the one before, and nothing beside itself", async () => {
  const nodes = {
    c: constant(0),
    ...loop("l", { budget: 3 }),
    write: hop("Q:w{{n}}", "last"),
    wait: "slow",
    read: hop("Q:r{{last}}"),
  };
  const given = graph(
    nodes,
    "c > lIn.init_x; lIn.step > write.n; lIn.step > wait; wait > read.n; read.text > lOut.x",
  );
  const model = answering((word) => `{"last": ${word.slice(1) || 0}}`);
  await walk(given, { model });
  expect(model.asked.filter((word) => word[0] === "r")).toEqual(["r", "r0", "r1"]);
});

test("law: in any graph, a hop sees the fields of just the hops that lead to it", async () => {
  const SIZE = 6;
  const cases = fc.record({
    wired: fc.array(fc.boolean(), { minLength: SIZE * SIZE, maxLength: SIZE * SIZE }),
    delays: fc.array(fc.constantFrom(0, 2, 8), { minLength: SIZE, maxLength: SIZE }),
  });
  const ids = Array.from({ length: SIZE }, (_, index) => index);
  await fc.assert(
    fc.asyncProperty(cases, async ({ wired, delays }) => {
      const sourcesOf = (to) =>
        ids.filter((from) => from < to && wired[from * SIZE + to] && wired[to * SIZE + from]);
      const before = (to) => sourcesOf(to).flatMap((from) => [from, ...before(from)]);
      const nodes = Object.fromEntries(
        ids.map((id) => [`n${id}`, hop(`Q:${id} {{message.data}}`, `f${id}`)]),
      );
      const edges = ids
        .flatMap((to) => sourcesOf(to).map((from) => `n${from}.text > n${to}.in${from}`))
        .join(";");
      const saw = [];
      const model = answering((id, { messages }) => {
        saw[id] = Object.keys(JSON.parse(/\{.*\}/.exec(messages.at(-1).content)[0])).sort();
        return afterTicks(delays[id], `{"f${id}": 1}`);
      });
      await new Flow({ model }).run(graph(nodes, edges));
      expect(saw).toEqual(ids.map((id) => [...new Set(before(id))].sort().map((from) => `f${from}`)));
    }),
    { seed: 1, numRuns: 40 },
  );
});
