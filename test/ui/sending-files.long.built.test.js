// Sending a message whose files are still being read, cannot be stored, or go to an agent that has not finished.
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { drop, onDisk } from "../support/dropping.js";
import { png } from "../support/files/image.js";
import { withCells } from "../support/scripted-workbench.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });

test("asking waits for a file that is being read, and starts nothing if that is stopped", async ({
  built,
}) => {
  const app = await withCells(built, [`done(INPUTS["shot.png"])`]);
  const held = [];
  await built.context.route(/image\.worker/, (route) => held.push(route));
  const shot = (await onDisk({ "shot.png": png() }))("shot.png");
  await drop(app.main, shot);
  await app.ask("What is it?");
  await app.button("Reading…").waitFor();
  await app.press("Stop reading shot.png");
  await app.button("Ask").waitFor();
  expect([await app.chips.count(), await app.runs.count()]).toEqual([0, 0]);

  await drop(app.main, shot);
  await app.press("Ask");
  await app.button("Reading…").waitFor();
  await poll(() => held.length).toBe(1);
  await held[0].continue();
  expect(await app.answer()).toContain("320 × 200");
});

test("a task and its files stay in the box if the run cannot be stored", async ({ built }) => {
  const app = await withCells(built, [`done(INPUTS["a.txt"].length)`]);
  const session = await built.context.newCDPSession(app.page);
  await session.send("Storage.overrideQuotaForOrigin", { origin: built.url, quotaSize: 1 });
  await app.attach("a.txt", "a".repeat(5_000_000));
  await app.ask("How long is it?");
  await app.status("Failed");
  await session.send("Storage.overrideQuotaForOrigin", { origin: built.url });
  await app.press("New task");
  await app.press("Ask");
  expect(await app.answer()).toBe("5000000");
});

test("a file goes with the reply to an agent's question", async ({ built }) => {
  const app = await withCells(built, [`await ask_user("Which file?")`, `done(INPUTS["a.txt"])`]);
  await app.ask("Read my file.");
  await app.status("Waiting for you");
  await app.attach("a.txt", "Here it is");
  await app.page.getByLabel("Reply to root").fill("This one.");
  await app.press("Reply");
  expect(await app.answer()).toBe("Here it is");
});

test("a note with a file reaches an agent that is at work", async ({ built }) => {
  const app = await withCells(built, [`print("Looking")`, `done(INPUTS["a.txt"])`]);
  const held = [];
  await built.context.route(/chat\/completions/, (route) => held.push(route), { times: 1 });
  await app.ask("Look around.");
  await poll(() => held.length).toBe(1);
  await app.attach("a.txt", "Here it is");
  await app.page.getByLabel("Steer root").fill("Use this.");
  await app.press("Add note");
  await app.button("Pausing…").waitFor();
  await held[0].continue();
  expect(await app.answer()).toBe("Here it is");
});
