import { expect, onTestFinished, test, vi } from "vitest";
import { Driver } from "../../src/flow/driver/driver";
import { graph, input, output } from "../support/graphs.js";
import { simulate } from "./simulate.js";

test("generated runs keep every promise under seeded faults", { timeout: 180_000 }, async () => {
  const { tally, failures } = await simulate({ first: 500, count: 120 });
  expect(failures).toEqual([]);
  const ends = Object.entries(tally).filter(([what]) => /^(same outcome|lists what it lacks):/.test(what));
  expect(ends.reduce((sum, [, count]) => sum + count, 0)).toBe(120);

  const faults = [
    "crash",
    "cancel",
    "store is full",
    "write fails",
    "model refuses",
    "model is limited for a while",
    "model is limited for hours",
    "model will not take the prompt",
    "stream breaks",
    "tool fails",
    "sandbox is lost",
  ];
  const codes = [
    "ACTIVATION_DENIED",
    "CANCELLED",
    "LLM_FAILED",
    "NODE_FAILED",
    "OUTCOME_UNKNOWN",
    "STORAGE_FAILED",
  ];
  expect(Object.keys(tally)).toEqual(
    expect.arrayContaining([
      ...["agent", "graph", "conversation"].map((kind) => `same outcome: ${kind}`),
      ...["rewind", "branch", "import"].map((kind) => `move: ${kind}`),
      ...faults.map((kind) => `fault: ${kind}`),
      ...codes.map((code) => `failure: ${code}`),
    ]),
  );
});

test("the simulation fails if a side effect starts before its intent is on disk", async () => {
  const task = graph(
    { start: input("value"), pay: ["act", { name: "pay" }], out: output() },
    "start > pay; pay > out",
  );
  const program = { kind: "graph", task, cells: {}, graphs: {}, turns: [] };
  const faults = [{ kind: "crash", boundary: "effect", at: 0, microtasks: 0 }];
  async function brokenLaws() {
    const { failures } = await simulate({ first: 0, count: 1, staged: { program, faults } });
    return failures.flatMap(({ broken }) => broken.map(([law]) => law));
  }
  expect(await brokenLaws()).toEqual([]);

  const hasty = vi.spyOn(Driver.prototype, "commit").mockResolvedValue();
  onTestFinished(() => hasty.mockRestore());
  const laws = await brokenLaws();
  expect(laws).toContain("an intent is on disk before its side effect");
  expect(laws).toContain("no side effect starts twice");
});
