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
])("the example %s runs with no key", async ([name, result], { built }) => {
  const app = await openExample(built, name);
  expect(JSON.parse(await app.answer())).toEqual(result);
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

test("a graph's file opens without running, and a broken one is refused with the place", async ({
  built,
}) => {
  const app = workbench(await built.open("/dist/site/"));
  const give = (text) =>
    app.page
      .getByLabel("Import")
      .setInputFiles({ name: "g.json", mimeType: "application/json", buffer: Buffer.from(text) });
  await give('{\n"nodes": [}');
  expect(await app.alert()).toContain("line 2, column 11");
  await give('{"nodes": [{"id": "a", "type": "constant"}]}');
  await app.status("Paused");
});
