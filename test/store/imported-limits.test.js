import { DEFAULT_AGENT_LIMITS, DEFAULT_LIMITS, exportRun, Flow, importRun } from "tabloom";
import { expect, test } from "vitest";
import { raisedLimits } from "../../src/ui/state/limits";
import { scripted } from "../support/runs.js";

const RUN_LIMITS = ["tokens", "agents", "timeoutMs", "maxHops", "actions", "toolStepsPerHop"];
const all = (names, value) => Object.fromEntries(names.map((name) => [name, value]));
const namesIn = (run, allowed = {}) => raisedLimits(run, allowed).map((line) => line.split(":")[0]);
const HIGH = {
  ...all(Object.keys(DEFAULT_AGENT_LIMITS), 1e7),
  cellMemoryMb: 2047,
  limits: all(RUN_LIMITS, 1e7),
};

test("every limit that a later event of an archive raises is asked about, and held under a host's ceilings", async () => {
  const model = scripted(["1", "done(2)"]);
  const usual = new Flow({ model });
  const stopped = await usual.drive(usual.start("q"), { signal: AbortSignal.abort() });
  expect(namesIn(stopped)).toEqual([]);
  const raised = await usual.retry(stopped, { ...HIGH, signal: AbortSignal.abort() });
  const run = await importRun(await exportRun(raised));
  // Time and actions have no limit by default, so no value raises them.
  expect(namesIn(run).sort()).toEqual(Object.keys({ ...DEFAULT_AGENT_LIMITS, ...DEFAULT_LIMITS }).sort());

  const ceilings = { ...DEFAULT_AGENT_LIMITS, limits: all(RUN_LIMITS, 100_000) };
  const ended = await new Flow({ model, ...ceilings }).retry(run);
  expect([ended.result(), ended.settings]).toMatchObject([2, ceilings]);
});

test("a limit cannot hide behind another of its name, or behind a host's that is not set", () => {
  const { settings, events } = new Flow({ maxIters: 999, limits: { tokens: 1e9, agents: 1e9 } }).start("q");
  // As an archive may have it.
  const run = { events, settings: { ...settings, limits: { ...settings.limits, maxIters: 1 } } };
  expect(namesIn(run, { tokens: undefined, agents: 1e9 })).toEqual(["maxIters", "tokens"]);
});

test("a loop's and a conversation's limits are asked about at any depth, and a subgraph's own `limits` raise nothing", () => {
  const inner = {
    maxAgentRounds: 9,
    limits: { tokens: 1e9 },
    nodes: [
      {
        id: "in",
        type: "iterIn",
        config: { pairedWith: "out", step_budget: 501, initPorts: [{ name: "n" }] },
      },
      { id: "out", type: "iterOut", config: { pairedWith: "in" } },
      { id: "first", type: "constant" },
    ],
    edges: [{ source: "first", sourceHandle: "value", target: "in", targetHandle: "init_n" }],
  };
  const run = new Flow().start({
    step_budget: 500,
    nodes: [{ id: "part", type: "composite", subgraph: inner }],
  });
  expect([run.failure, run.settings.limits]).toEqual([undefined, {}]);
  expect(namesIn(run)).toEqual(["maxAgentRounds", "step_budget"]);
});

test("an agent node's turns and depth are asked about, where they pass the person's own", () => {
  const run = new Flow({ model: () => "" }).start({
    nodes: [{ id: "a", type: "agent", config: { query: "Go.", max_iters: 50, max_depth: 3 } }],
  });
  expect(namesIn(run)).toEqual(["max_iters", "max_depth"]);
  expect(raisedLimits(run, {}, { maxIters: 50, maxDepth: 3 })).toEqual([]);
});
