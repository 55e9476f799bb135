import fc from "fast-check";
import { test } from "vitest";
import { flowWith } from "../support/graphs.js";
import { delays, program, setUp } from "../support/random-graphs.js";

test("law: a graph gives what a plain serial evaluation does, from any step", async () => {
  const property = fc.asyncProperty(
    program,
    delays,
    fc.nat(),
    fc.integer({ min: 1, max: 8 }),
    async (items, delays, at, maxConcurrency) => {
      const { given, types, expectSame } = setUp(items, delays);
      const flow = flowWith(types, { maxConcurrency });
      const run = await flow.drive(flow.start(given));
      expectSame(run);
      expectSame(await flow.drive(run.at(at % (run.steps + 1))));
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 200 });
});
