import { describe, expect, test } from "vitest";
import {
  AGENT,
  CONVERSATION,
  lastPromptOf,
  NOTES,
  refusalsOf,
  SMALL,
  sendMany,
  summariesOf,
} from "../support/histories.js";
import { standIn } from "../support/stand-in.js";

describe("a conversation", () => {
  const { replies, open } = CONVERSATION;

  test("of 1,000 turns finishes in 8k, with one refusal and its first figure", {
    timeout: 180_000,
  }, async () => {
    const server = await standIn("llamacpp", replies, SMALL);
    const { flow, run } = await sendMany(server.model, open, 999, 250);
    expect([await refusalsOf(server), Object.values(flow.inspect(run).transcripts)[0].length]).toEqual([
      1, 2000,
    ]);
    expect(await lastPromptOf(server)).toMatch(/They talked.*48,213.*Question 998.*Question 999/);
    // A summary is in the journal where it was made, and not with every prompt that has it.
    expect(JSON.stringify(run.events).split("48,213").length).toBeLessThan(3 * summariesOf(run).length);
  });
});

describe("an agent", () => {
  const { first, later, open } = AGENT;

  test("with 200 follow-ups finishes in 8k, with one refusal and its first figure", {
    timeout: 180_000,
  }, async () => {
    const server = await standIn("llamacpp", [NOTES, first, later], SMALL);
    const { run } = await sendMany(server.model, open, 200, 50);
    expect([run.result(), await refusalsOf(server)]).toEqual(["Answer 200.", 1]);
    const prompt = await lastPromptOf(server);
    expect(prompt).toMatch(/What is the total\?.*They talked.*48213.*ledger: Array\(2\)/);
    // No question is left looking open.
    const unanswered = [...prompt.matchAll(/Question (\d+)/g)].filter(
      ([, turn]) => !prompt.includes(`Answer ${turn}.`),
    );
    expect(unanswered.map(([, turn]) => turn)).toEqual(["200"]);
  });
});
