import { truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";
import { workbench } from "../support/workbench.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });

/** The workbench, set up with a server that gives the root these cells in turn. */
async function withCells(built, cells, plan = "ok") {
  const server = await strictServer(({ messages }) => js(cells[messages.length / 2 - 1]));
  onTestFinished(server.close);
  const app = workbench(await built.open("/dist/site/"));
  await app.useServer(`${server.url}/run/${plan}`, "sk-test-0123456789");
  return Object.assign(app, { requests: async () => (await fetch(`${server.url}/log/run`)).json() });
}

test("the demo can be paused, stepped, reloaded and continued", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  await app.press("Run the demo");
  await app.press("Pause");
  await app.status("Paused");
  const step = () => app.page.getByLabel("Timeline").inputValue().then(Number);
  const before = await step();
  await app.press("Step");
  await poll(step).toBeGreaterThan(before);
  await app.status("Paused");
  await app.page.reload();
  await app.press("Continue");
  expect(await app.answer()).toMatch(/^Juniper-Freight had the most failed payments: 78/);
  expect(await app.agents.count()).toBe(7);
  await app.page.getByText("Scripted model", { exact: true }).waitFor();
});

test("a wrong key is named, and the run goes on with its file once the key is mended", async ({ built }) => {
  const app = await withCells(built, ["done(INPUTS['app.log'].split('\\n').join('|'))"], "401,ok");
  await app.attach("app.log", "\ufeffone\r\ntwo é");
  await app.ask("What is in it?");
  expect(await app.alert()).toContain("refused the API key");
  await app.press("Open settings");
  await app.page.getByLabel("API key").fill("sk-right-0123456789");
  await app.press("Save");
  await app.press("Retry");
  expect(await app.answer()).toBe("one|two é");
  expect((await app.requests())[1].headers.authorization).toBe("Bearer sk-right-0123456789");
  expect(await app.page.evaluate(() => JSON.stringify(localStorage))).not.toContain("sk-");
});

test("a key does not follow to another endpoint", async ({ built }) => {
  const app = await withCells(built, []);
  await app.press("Settings");
  await app.page.getByLabel("Base URL").fill(built.url);
  expect(await app.page.getByLabel("API key").inputValue()).toBe("");
});

test("a binary or oversized file is refused with the fix, and the rest of the task stays", async ({
  built,
}) => {
  const app = workbench(await built.open("/dist/site/"));
  await app.page.getByLabel("Task").fill("My question");
  await app.attach("good.log", "fine");
  await app.attach("photo.png", [0x89, 0x50, 0x4e, 0x47, 0, 0xff]);
  expect(await app.alert()).toMatch(/photo\.png.*is damaged.*Get a whole copy/);
  await app.press("Remove photo.png");

  const huge = join(built.profile, "huge.log");
  await writeFile(huge, "");
  await truncate(huge, 3 * 2 ** 30);
  await app.page.getByLabel("Add files").setInputFiles(huge);
  await poll(app.alert).toMatch(/huge\.log.*over 2\.5 GB.*Add only the part/);
  expect(await app.page.locator(".chip .title").allInnerTexts()).toEqual(["good.log"]);
  expect(await app.page.getByLabel("Task").inputValue()).toBe("My question");
});

test("scrubbing runs no code; variables are read at a step; an edited cell makes a branch", async ({
  built,
}) => {
  const app = await withCells(built, ["let n = 6", "n *= 7", "done(n)"]);
  await app.ask("Multiply.");
  expect(await app.answer()).toBe("42");
  await app.page.reload();
  for (const step of ["0", "5", "2"]) await app.page.getByLabel("Timeline").fill(step);
  await app.page.getByText("Step 2 of 6").waitFor();
  expect(app.page.workers()).toEqual([]);
  await app.press("Variables");
  expect(await app.page.getByRole("definition").innerText()).toBe("6");

  await app.press("Transcript");
  await app.press("Edit cell");
  await app.page.getByLabel("The cell").fill("let n = 100");
  await app.press("Branch and run");
  await app.button("Branched at step 1").waitFor();
  expect(await app.answer()).toBe("700");
  await poll(() => app.runs.count()).toBe(2);
  await app.page.goBack();
  await app.page.getByText("Step 2 of 6").waitFor();
  await app.page.getByLabel("Timeline").press("End");
  await poll(() => app.answer()).toBe("42");
});

test("an edited cell's branch is compared with its original, from where they part", async ({ built }) => {
  const app = await withCells(built, ["var n = 20", "done(n + 1)"]);
  await app.ask("Count.");
  await app.answer();
  await app.page.getByLabel("Timeline").press("ArrowLeft");
  await app.page.getByText("Step 3 of 4").waitFor();
  await app.page.getByLabel("Timeline").press("End");
  await app.press("Edit cell");
  await app.page.getByLabel("The cell").fill("done(n * 2)");
  await app.press("Branch and run");
  await app.page.getByText("Branched at step").waitFor();
  await app.press("Compare");
  const side = (name) => app.page.getByRole("region", { name }).innerText();
  await poll(() => side("This run")).toMatch(/40.*done\(n \* 2\)/s);
  expect(await side("The other run")).toMatch(/21.*done\(n \+ 1\)/s);
  expect(await side("The other run")).not.toContain("var n");
});

test("streaming leaves the scroll position and a selection alone", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  await app.page.setViewportSize({ width: 1000, height: 420 });
  await app.press("Run the demo");
  const transcript = app.page.locator(".panel .scroll");
  await poll(() => transcript.evaluate((list) => list.scrollTop)).toBeGreaterThan(0);
  await transcript.hover();
  await app.page.mouse.wheel(0, -5000);
  await poll(() => transcript.evaluate((list) => list.scrollTop)).toBe(0);
  await app.page.locator(".entry.query pre").click({ clickCount: 3 });
  await app.status("Running");
  await app.status("Completed");
  const after = await transcript.evaluate((list) => [
    list.scrollTop,
    String(list.getRootNode().getSelection()),
  ]);
  expect(after).toEqual([0, expect.stringContaining("failed payments")]);
});

test("an agent uses the tools of an MCP server from the settings", async ({ built }) => {
  const app = await withCells(built, ["done(await mcp1_get_sum({ a: 2, b: 3 }))"]);
  await app.press("Settings");
  await app.press("Tools");
  await app.press("Add a server");
  await app.page.getByLabel("URL", { exact: true }).fill(inject("urls").mcp);
  await app.page.getByLabel("Ask me before").uncheck();
  await app.press("Save");
  await app.ask("Add.");
  expect(await app.answer()).toContain("5");
});

test("a note reaches the model, and an answer can be forced", async ({ built }) => {
  const app = await withCells(built, ["1", "await ask_user('Which one?')"]);
  await app.ask("Choose.");
  await app.status("Waiting for you");
  await app.page.getByLabel("Timeline").fill("2");
  await app.page.getByLabel("Steer root, in a new branch").fill("Be brief.");
  await app.press("Add note");
  await app.press("Continue");
  await app.status("Waiting for you");
  expect((await app.requests()).at(-1).body.messages.at(-1).content).toMatch(/Be brief\.$/);
  await app.page.getByLabel("Reply to root").fill("The red one");
  await app.press("Force answer");
  expect(await app.answer()).toBe("The red one");
});

test("a question waits across a reload, and a follow-up finds the variables and files", async ({ built }) => {
  const app = await withCells(built, [
    "const name = await ask_user('Who?'); await write_file({ path: 'a.txt', content: name }); done('Hello')",
    "done('Bye, ' + name)",
  ]);
  await app.ask("Greet me.");
  await app.status("Waiting for you");
  await app.page.reload();
  await app.page.getByLabel("Your answer").fill("Ada");
  await app.press("Answer");
  expect(await app.answer()).toBe("Hello");
  await app.page.getByLabel("Ask a follow-up").fill("And now?");
  await app.press("Send");
  await poll(() => app.answer()).toBe("Bye, Ada");
  await app.press("Files");
  await app.page.getByText("a.txt").click();
  await app.page.getByText("Ada", { exact: true }).waitFor();
});

test("a second tab watches a run, and takes over when the first closes", async ({ built }) => {
  const first = await withCells(built, ["const kept = 'alive'", "done(kept)"], "ok,hang,ok");
  await first.ask("Go.");
  await poll(async () => (await first.requests()).length).toBe(2);
  const second = workbench(await built.open(`/dist/site/${new URL(first.page.url()).hash}`));
  await second.status("Running in another tab");
  expect(await second.button("Continue").count()).toBe(0);
  await first.page.close();
  await second.press("Continue");
  expect(await second.answer()).toBe("alive");
});

test("Stop, export, delete and import; a spoilt archive changes nothing", async ({ built }) => {
  const app = await withCells(built, ["const kept = 'alive'", "done(kept)"], "ok,hang,ok");
  await app.ask("../Go?");
  await poll(async () => (await app.requests()).length).toBe(2);
  await app.press("Stop");
  await app.status("Stopped");
  const [download] = await Promise.all([app.page.waitForEvent("download"), app.press("Export this run")]);
  expect(download.suggestedFilename()).toBe("Go-.tabloom.zip");
  await app.press("Delete this run");
  await poll(() => app.runs.count()).toBe(0);

  const archive = Buffer.concat(await (await download.createReadStream()).toArray());
  const give = (buffer) =>
    app.page.getByLabel("Import").setInputFiles({ name: "run.zip", mimeType: "application/zip", buffer });
  await give(archive.subarray(0, 200));
  await poll(app.alert).toContain("cut short");
  await give(archive);
  await app.status("Stopped");
  expect(await app.requests()).toHaveLength(2);
  await app.press("Continue");
  expect(await app.answer()).toBe("alive");
  await poll(() => app.runs.count()).toBe(1);
});

test("branching names the side effects that may happen again", async ({ built }) => {
  const page = await built.open();
  const id = await page.evaluate(async () => {
    const { Flow, openStore, scripted } = await load();
    const tools = [{ name: "send_mail", description: "", run: () => "sent" }];
    const flow = new Flow({
      model: scripted(["done(await send_mail({ to: 'ada' }))"]),
      tools,
      store: await openStore(),
    });
    return (await flow.drive(flow.start("Write to Ada."))).id;
  });
  const app = workbench(await built.open(`/dist/site/#/run/${id}`));
  await app.page.getByLabel("Timeline").fill("1");
  await app.press("Branch from here");
  expect(await app.page.getByRole("dialog").innerText()).toContain('send_mail({"to":"ada"})');
  await app.press("Branch anyway");
  await app.button("Branched at step 1").waitFor();
});

test("markup from a model, in a file's name and in a tool's result shows as text and loads nothing", async ({
  built,
}) => {
  const markup = "<img src=/x.png onerror=alert(1)> ![pic](/y.png) [go](javascript:alert(1))";
  const app = await withCells(built, [
    `await write_file({ path: "a.txt", content: ${JSON.stringify(markup)} }); done(await read_file({ path: "a.txt" }))`,
  ]);
  await app.attach("<img src=x>.txt", "text");
  await app.ask(markup);
  expect(await app.answer()).toBe(markup);
  await app.page.getByText("<img src=x>.txt").waitFor();
  await app.page.getByText("2 calls").click();
  expect(await app.page.locator(".calls pre").last().innerText()).toContain(`→ "${markup}`);
  expect(await app.page.locator("img, a").count()).toBe(0);
});

test("two deletions in a row are undone together", async ({ built }) => {
  const app = await withCells(built, ["done(1)"]);
  for (const task of ["One.", "Two."]) {
    await app.ask(task);
    await app.answer();
    await app.press("New task");
  }
  await poll(() => app.runs.count()).toBe(2);
  for (const left of [1, 0]) {
    await app.press("Delete this run");
    await poll(() => app.runs.count()).toBe(left);
  }
  await app.press("Undo");
  await poll(() => app.runs.count()).toBe(2);
});
