import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { workbench } from "../support/workbench.js";

async function openExample(built, name) {
  const app = workbench(await built.open("/dist/site/"));
  await app.page.getByRole("button", { name }).click();
  return app;
}

test.for([
  ["Caption pipeline", { summary: "Sunset over the sea." }],
  [
    "Grid-world rollout",
    { outcome: "reached the goal at row 2, column 2", moves: "0. DOWN\n1. DOWN\n2. RIGHT\n3. RIGHT" },
  ],
  [
    "Reflect and retry",
    { outcome: "reached the goal at row 2, column 2", lesson: expect.stringContaining("pit") },
  ],
  ["ReAct", { answer: "About 6.6 times." }],
  ["Invoice extraction", { invoice: { vendor: "Larch Cycles", number: "2026-114", total: 80 } }],
  ["Parallel workers", expect.stringContaining("on a rota")],
  ["Support triage", expect.stringContaining("please check both")],
  ["Draft and review", expect.stringContaining("yearly service")],
])("the example %s runs with no key", async ([name, result], { built }) => {
  const app = await openExample(built, name);
  const answer = await app.answer();
  expect(answer.startsWith("{") ? JSON.parse(answer) : answer).toEqual(result);
  await app.page.getByText("Scripted model", { exact: true }).waitFor();
});

test("a graph's run says why a node was skipped, and can be branched after a reload", async ({ built }) => {
  const app = await openExample(built, "ReAct");
  await app.answer();
  await app.page.reload();
  await app.press("divide skipped #1");
  await app.page.getByText('Skipped. Nothing arrived on "numbers" from "route".').waitFor();
  await app.page.getByLabel("Timeline").fill("9");
  await app.press("Branch from here");
  await app.press("Continue");
  expect(await app.answer()).toContain("About 6.6 times.");
});

test("the quote goes on across a reload between turns, and an edited message makes a branch", async ({
  built,
}) => {
  const app = await openExample(built, "Insurance quote");
  for (const [message, reply] of [
    ["I would like a quote.", "What is your name"],
    ["I am Ada, and I am 36.", "Which car"],
    ["A Fiat Panda, 12,000 km a year.", "Shall I go ahead?"],
    ["Yes, I will take it.", "You are covered, Ada, for 540 euros"],
  ]) {
    await app.press(message);
    await app.page.locator("article", { hasText: reply }).waitFor();
    await app.page.getByRole("button", { name: "Stop" }).waitFor({ state: "hidden" });
    await app.page.reload();
  }
  await app.status("Completed");
  await app.press("Edit message");
  await app.page.getByLabel("The message").fill("Let me think.");
  await app.press("Branch and run");
  await app.status("Waiting for you");
  await expect.poll(() => app.runs.count(), { timeout: 30_000 }).toBe(2);
});

test("the trail shows the edge taken and why, and the record that was written can be read", async ({
  built,
}) => {
  const app = await openExample(built, "Support triage");
  await app.answer();
  expect(await app.page.locator(".edge").allInnerTexts()).toEqual([
    'next.1.bug to bug: intent was "billing"',
    'next.2.billing to billing: intent was "billing", confidence was 0.55',
    "next to person: it has no condition",
  ]);
  await app.page.getByText("48 of 50 left").waitFor();
  await app.press("Records");
  await app.page.getByRole("heading", { name: "tabloom::support::queue:people" }).waitFor();
  await app.page.getByText("please check both").waitFor();
});
