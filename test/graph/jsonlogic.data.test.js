import { expect, inject, test } from "vitest";
import { evaluate, faultIn } from "../../src/graph/routing/logic";

const cases = inject("jsonLogicCases").filter(Array.isArray);

test("the evaluator passes JSONLogic's own tests", () => {
  expect(cases).toHaveLength(277);
  for (const [rule, given, expected] of cases) {
    expect([faultIn(rule, () => {}), evaluate(rule, given)], JSON.stringify(rule)).toEqual([
      undefined,
      expected,
    ]);
  }
});
