import { expect, onTestFinished, test, vi } from "vitest";
import { Driver } from "../../src/flow/driver/driver";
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

test("the simulation fails if a side effect starts before its intent is on disk", {
  timeout: 180_000,
}, async () => {
  const { commit } = Driver.prototype;
  const hasty = vi.spyOn(Driver.prototype, "commit").mockImplementation(async function () {
    commit.call(this).catch(Boolean);
  });
  onTestFinished(() => hasty.mockRestore());
  // A side effect is repeated only where a crash falls just behind it, which takes some luck.
  const laws = [];
  for (let first = 0; first < 800 && !laws.includes("no side effect starts twice"); first += 20) {
    const { failures } = await simulate({ first, count: 20 });
    laws.push(...failures.flatMap(({ broken }) => broken.map(([law]) => law)));
  }
  expect(laws).toContain("an intent is on disk before its side effect");
  expect(laws).toContain("no side effect starts twice");
});
