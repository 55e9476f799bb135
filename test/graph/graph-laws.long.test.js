import fc from "fast-check";
import { exportRun, importRun } from "tabloom";
import { expect, test } from "vitest";
import { flowWith } from "../support/graphs.js";
import { delays, program, setUp } from "../support/random-graphs.js";
import { freshStore } from "../support/runs.js";

test("law: a reload after every step, or an export, changes nothing and repeats no firing", async () => {
  const store = await freshStore();
  const property = fc.asyncProperty(program, delays, async (items, delays) => {
    const { given, types, expectSame, calls, firings } = setUp(items, delays);
    let run = flowWith(types).start(given);
    while (!run.finished) run = await store.load((await flowWith(types, { store }).step(run)).id);
    expectSame(run);
    expect(calls()).toBe(firings);
    expect((await importRun(await exportRun(run))).events).toEqual(run.events);
  });
  await fc.assert(property, { seed: 5, numRuns: 30 });
});
