import { describe, expect, test } from "vitest";
import { interruptions, nextMove } from "../../src/agent/next-move";
import { Journal } from "../../src/run/journal";
import { SETTINGS } from "../support/planning.js";

const asks = { type: "llm_action", model: "default" };
const replies = (code, inputTokens = 0) => ({
  type: "llm_output",
  reply: code,
  code,
  model: "m",
  inputTokens,
  outputTokens: 0,
});
const runs = (code) => ({ type: "exec_action", code, ownSeed: true });
const report = { output: "", content: "", resumedFrom: [] };
const returns = { type: "exec_output", ...report, ending: "returned" };
const answers = { type: "done_output", ...report, ending: "done", result: 1 };
const turn = (inputTokens) => [asks, replies("1", inputTokens), runs("1"), returns];

/** A run's journal. Events are the root agent's unless they name another. */
function agentRun(settings) {
  const journal = new Journal();
  const { state } = journal;
  const add = (...drafts) => journal.append(drafts.map((draft) => ({ agentId: "root", ...draft })));
  add({ type: "user_query", content: "Go.", settings: { ...SETTINGS, ...settings } });
  return { state, add, moveOf: (id = "root") => nextMove(state, state.agents.get(id)) };
}

test("an agent thinks, runs the code of its reply, and thinks again, until it has an answer", () => {
  const { add, moveOf } = agentRun();
  const thinking = { kind: "think", action: { ...asks, agentId: "root" } };
  expect(moveOf()).toEqual(thinking);
  add(asks, replies("print(1)"));
  expect(moveOf()).toEqual({ kind: "execute", action: { ...runs("print(1)"), agentId: "root" } });
  add(runs("print(1)"), returns);
  expect(moveOf()).toEqual(thinking);
  add(asks, replies("done(1)"), runs("done(1)"), answers);
  expect(moveOf()).toBeUndefined();
  add({ type: "user_query", content: "And now?" });
  expect(moveOf()).toEqual(thinking);
});

test.each([
  ["think", [asks]],
  ["execute", [asks, replies("1"), runs("1")]],
])("an action to %s that a crash has left open is taken up, and not recorded twice", (kind, events) => {
  const { add, moveOf } = agentRun();
  add(...events);
  expect(moveOf()).toEqual({ kind });
});

test.each([
  [false, "think"],
  [true, undefined],
])("after an error with fatal %s, the move is %s", (fatal, kind) => {
  const { add, moveOf } = agentRun();
  add(asks, replies("x"), runs("x"), {
    type: "error_output",
    ...report,
    error: "exec_exception",
    ending: "threw",
    fatal,
  });
  expect(moveOf()?.kind).toBe(kind);
});

test("a stop answers the open action, and the cell then goes on where it was", () => {
  const { state, add, moveOf } = agentRun();
  expect(interruptions(state, "Stopped.")).toEqual([]);
  add(asks, replies("work()"), runs("work()"));
  const observations = interruptions(state, "Stopped.");
  expect(observations).toMatchObject([{ agentId: "root", error: "interrupted", content: "Stopped." }]);
  add(...observations);
  expect(moveOf().action).toMatchObject({ type: "resume_action", code: "work()" });
});

test("a parent has no move until its last child has ended, and then resumes its cell", () => {
  const { add, moveOf } = agentRun();
  const children = ["root.a", "root.b"];
  add(asks, replies("launch()"), runs("launch()"));
  add(...children.map((agentId) => ({ type: "user_query", agentId, parentId: "root", content: "Help." })));
  add({ type: "supervising_output", ...report, waitingOn: children });
  for (const agentId of children) {
    expect([moveOf(), moveOf(agentId).kind]).toEqual([undefined, "think"]);
    add(...[asks, replies("done(1)"), runs("done(1)"), answers].map((draft) => ({ ...draft, agentId })));
  }
  expect(moveOf().action).toEqual({
    type: "resume_action",
    agentId: "root",
    code: "launch()",
    resumedFrom: children,
  });
});

describe("the model is warned", () => {
  test("when three turns are left, and on the last", () => {
    const { add, moveOf } = agentRun({ maxIters: 4 });
    const notices = [];
    for (let turns = 0; turns < 4; turns++) {
      notices.push(moveOf().action.notice);
      add(...turn());
    }
    expect(notices).toEqual([
      undefined,
      expect.stringContaining("3 turns left"),
      undefined,
      expect.stringContaining("last turn"),
    ]);
  });

  test("once four fifths of the tokens are spent", () => {
    const { add, moveOf } = agentRun({ limits: { tokens: 1000 } });
    add(...turn(799));
    expect(moveOf().action.notice).toBeUndefined();
    add(...turn(1));
    expect(moveOf().action.notice).toContain("800 of its budget of 1000 tokens");
  });
});
