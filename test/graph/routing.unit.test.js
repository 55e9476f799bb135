import { expect, test } from "vitest";
import { chooseRoute, NeedsRecord } from "../../src/graph/routing/routing";
import { graph } from "../support/graph-notation.js";
import { planning } from "../support/planning.js";

const over = (path, least) => ({ ">": [{ var: path }, least] });

/** A node `from` with a route to a node of its own for each edge name. `null` is no condition. */
function routed(conditions) {
  const names = Object.keys(conditions);
  const given = graph(
    Object.fromEntries(
      ["before", "from", ...names.map((_, index) => `to${index}`)].map((id) => [id, "step"]),
    ),
    [...names.map((name, index) => `from -${name}-> to${index}`), "before > from"].join(";"),
  );
  for (const [index, name] of names.entries())
    if (conditions[name]) given.edges[index].condition = conditions[name];
  return given;
}

/** The routing of `from`, after `before` has extracted `earlier`. */
function choose(conditions, { inputs, earlier, ...facts } = {}) {
  const plan = planning(routed(conditions), inputs);
  plan.end("before", { value: 1 }, earlier && { data: earlier, rank: [0, 0] });
  return chooseRoute(plan.firingOf("from"), { outputs: {}, now: 0, records: new Map(), ...facts });
}

test("routes are tried by their number, up to the first that holds, and each tells what it read", () => {
  const conditions = { "next.3": null, "next.2": over("output.risk", 3), "next.1": over("output.risk", 7) };
  expect(choose(conditions, { outputs: { risk: 5 } })).toEqual({
    route: "e2",
    tried: [
      { edge: "e3", name: "next.1", target: "to2", saw: { "output.risk": 5 } },
      { edge: "e2", name: "next.2", target: "to1", saw: { "output.risk": 5 } },
    ],
  });
});

test("a route with no condition is taken where those before it are not", () => {
  expect(choose({ "next.1": over("output.risk", 7), "next.2": null }, { outputs: { risk: 5 } }).route).toBe(
    "e2",
  );
});

test("where no condition holds there is no route, and a value that is absent is read as null", () => {
  expect(choose({ next: over("output.risk", 7) })).toEqual({
    tried: [{ edge: "e1", name: "next", target: "to0", saw: { "output.risk": null } }],
  });
});

test.each([
  ["the run's inputs", { inputs: { n: 1 } }, 1],
  ["what an earlier node extracted, before those", { inputs: { n: 1 }, earlier: { n: 2 } }, 2],
  ["what this node extracted, before all", { inputs: { n: 1 }, earlier: { n: 2 }, extracted: { n: 3 } }, 3],
])("message.data has %s", (_, given, n) => {
  expect(choose({ next: over("message.data.n", 0) }, given).tried[0].saw).toEqual({ "message.data.n": n });
});

test("a record is asked for only once a condition reads it", () => {
  const conditions = { "next.1": over("output.risk", 7), "next.2": { var: "memory.flags.on" } };
  expect(choose(conditions, { outputs: { risk: 9 } }).route).toBe("e1");
  expect(() => choose(conditions)).toThrow(NeedsRecord);
  expect(choose(conditions, { records: new Map([["flags", { on: true }]]) }).route).toBe("e2");
});

test("the time is the one that is passed in", () => {
  const conditions = { next: { "==": [{ var: "today()" }, "2030-06-15"] } };
  expect(choose(conditions, { now: Date.parse("2030-06-15T12:00:00Z") }).route).toBe("e1");
  expect(choose(conditions, { now: Date.parse("2030-06-17T12:00:00Z") }).route).toBeUndefined();
});

test("a condition that cannot be evaluated fails the run, where a later route would have held", () => {
  const conditions = { "next.1": { var: { cat: ["nowhere", ".n"] } }, "next.2": null };
  expect(() => choose(conditions)).toThrow(expect.objectContaining({ code: "EDGE_CONDITION_ERROR" }));
});
