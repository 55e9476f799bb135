import { expect, test } from "vitest";
import { flowWith, graph, output } from "../support/graphs.js";
import { afterTicks } from "../support/waiting.js";

test.each([1, 8])(
  "calls from inside recorded calls do not deadlock with %i slots",
  async (maxConcurrency) => {
    const n = async (_, { record }) => {
      const late = (inner) => afterTicks(50).then(() => inner.record("inner", () => 1));
      const calls = [
        record("quick", () => afterTicks(10, 1)),
        ...Array.from({ length: maxConcurrency }, () => record("late", late)),
      ];
      return { value: (await Promise.all(calls)).length };
    };
    const flow = flowWith({ n }, { maxConcurrency });
    const run = await flow.drive(flow.start(graph({ n: "n", out: output() }, "n > out")));
    expect(run.status).toBe("COMPLETED");
  },
);
