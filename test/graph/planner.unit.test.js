import { describe, expect, test } from "vitest";
import { graph, loop } from "../support/graph-notation.js";
import { newPlanner, planning, readyIn } from "../support/planning.js";

const steps = (...ids) => Object.fromEntries(ids.map((id) => [id, "step"]));
const DIAMOND = graph(
  steps("a", "left", "right", "join"),
  "a > left; a > right; left > join.l; right > join.r",
);

test("the nodes that need nothing are ready at the start, and the graph ends with the last of them", () => {
  const plan = planning(graph(steps("a", "b")));
  expect(plan.ready()).toEqual({ a: {}, b: {} });
  plan.end("b");
  expect([plan.ready(), plan.hasEnded()]).toEqual([{ a: {} }, false]);
  plan.end("a");
  expect([plan.ready(), plan.hasEnded()]).toEqual([{}, true]);
});

test.each([
  ["left", "right"],
  ["right", "left"],
])("a join waits for both branches, where %s ends before %s", (first, second) => {
  const plan = planning(DIAMOND);
  plan.end("a", { value: 1 });
  expect(plan.ready()).toEqual({ left: { value: 1 }, right: { value: 1 } });
  plan.end(first, { value: first });
  expect(plan.ready()).toEqual({ [second]: { value: 1 } });
  plan.end(second, { value: second });
  expect(plan.ready()).toEqual({ join: { l: "left", r: "right" } });
});

test("an output that is left out skips all behind it, and the join fires with the rest", () => {
  const edges = "a.yes > b; a.no > c; c > d; b > join.b; d > join.d";
  const plan = planning(graph(steps("a", "b", "c", "d", "join"), edges));
  plan.end("a", { yes: 1 });
  plan.end("b", { value: 2 });
  expect([plan.skipped(), plan.ready()]).toEqual([["c", "d"], { join: { b: 2 } }]);
});

test("only the target of the route that was taken fires", () => {
  const plan = planning(graph(steps("a", "b", "c"), "a -next.1-> b; a -next.2-> c"));
  plan.end("a", {}, { route: "e2" });
  expect([plan.skipped(), plan.ready()]).toEqual([["b"], { c: {} }]);
});

test("a cycle goes round for as long as its route is taken", () => {
  const plan = planning(graph(steps("a", "b"), "a -> b; b -> a", { entry: "a" }));
  plan.end("a", {}, { route: "e1" });
  plan.end("b", {}, { route: "e2" });
  expect([plan.ready(), plan.firingOf("a").count]).toEqual([{ a: {} }, 1]);
  plan.end("a");
  expect([plan.ready(), plan.hasEnded()]).toEqual([{}, true]);
});

test("a firing that has failed stays ready with its inputs, for a retry", () => {
  const plan = planning(graph(steps("a", "b", "c"), "a > b; b > c"));
  plan.end("a", { value: 1 });
  plan.fail("b");
  expect(plan.ready()).toEqual({ b: { value: 1 } });
  plan.end("b", { value: 2 });
  expect(plan.ready()).toEqual({ c: { value: 2 } });
});

describe("a loop", () => {
  function looping(budget) {
    const plan = planning(
      graph(
        { first: "step", ...loop("l", { init: [], budget }), body: "step", after: "step" },
        "first > lIn.iterout_x; lIn.iterout_x > body; body > lOut.x; body.stop > lOut.stop; lOut.final_x > after",
      ),
    );
    plan.end("first", { value: 0 });
    /** Plays one iteration whose body gives these outputs. Gives what the body got, and what ended the loop. */
    function iterate(outputs) {
      plan.beginIteration("lIn");
      const got = plan.ready().body.value;
      plan.end("body", outputs);
      const { endedBy } = plan.firingOf("lOut");
      plan.endIteration("lOut");
      return [got, endedBy];
    }
    return { plan, iterate };
  }

  test("carries a value to the next iteration, until its stop input is true", () => {
    const { plan, iterate } = looping(10);
    expect(iterate({ value: 1, stop: false })).toEqual([0, undefined]);
    expect(iterate({ value: 2, stop: true })).toEqual([1, "stop"]);
    expect(plan.ready()).toEqual({ after: { value: 2 } });
  });

  test("ends when its budget is spent", () => {
    const { plan, iterate } = looping(2);
    expect(iterate({ value: 1, stop: false })).toEqual([0, undefined]);
    expect(iterate({ value: 2, stop: false })).toEqual([1, "budget"]);
    expect(plan.ready()).toEqual({ after: { value: 2 } });
  });
});

describe("a planner that reads a journal anew", () => {
  test("plans what the first one did, after every firing", () => {
    const plan = planning(DIAMOND);
    for (const id of ["a", "right", "left", "join"]) {
      plan.end(id, { value: id });
      const planner = newPlanner();
      planner.follow(plan.events);
      expect([readyIn(planner), planner.notices]).toEqual([plan.ready(), []]);
    }
  });

  test("refuses a firing that the graph does not allow", () => {
    const plan = planning(DIAMOND);
    const early = { type: "node_started", id: "e1", nodeId: "join" };
    expect(() => newPlanner().follow([...plan.events, early])).toThrow('Node "join" fired in the record');
  });
});
