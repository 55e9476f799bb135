// Adding files in the workbench and the element, and looking at them.
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { drop, onDisk, pasteScreenshot, saved } from "../support/dropping.js";
import { png } from "../support/files/image.js";
import { withCells } from "../support/scripted-workbench.js";
import { workbench } from "../support/workbench.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });

test("files of one name both stay, many are one chip, an encoding is chosen, and a drop on the run goes with its follow-up", async ({
  built,
}) => {
  const many = Array.from({ length: 300 }, (_, index) => `many/${index}.txt`);
  const path = await onDisk({
    "a/app.log": "first",
    "b/app.log": "second",
    "c/app.log": "third",
    "towns.csv": Buffer.from([...Buffer.from("town\n"), 0x93, 0x8c, 0x8b, 0x9e]),
    ...Object.fromEntries(many.map((name) => [name, name])),
  });
  const app = await withCells(built, [
    `done([INPUTS["app.log"], INPUTS["app (2).log"], INPUTS["towns.csv"].slice(5), Object.keys(INPUTS.files).length].join())`,
    `done(INPUTS["app.log"] + " and " + INPUTS["app (3).log"])`,
  ]);
  await drop(app.main, path("a/app.log"));
  await drop(app.main, path("b/app.log"), path("towns.csv"));
  await drop(app.main, ...many.map(path));
  expect(await app.alert()).toMatch(/^towns\.csv is not UTF-8.*line 2/);
  await app.ask("What is in them?");
  await app.page.getByText("Choose an encoding for towns.csv, or remove it.").waitFor();
  await app.page.getByRole("button", { name: "東京 Japanese" }).click();
  await app.ask("What is in them?");
  expect(await app.answer()).toBe("first,second,東京,300");
  expect(await app.chips.locator(".title").allInnerTexts()).toEqual([
    "app.log",
    "app (2).log",
    "towns.csv",
    "files",
  ]);

  await drop(app.main, path("c/app.log"));
  await app.page.getByLabel("Ask a follow-up").fill("And this?");
  await app.press("Send");
  await poll(() => app.answer()).toBe("first and third");
  await app.chip("app (3).log").click();
  await app.viewer.getByText("third").waitFor();
});

test("a run on plain text fetches no reader, and the viewer only when a file is opened", async ({
  built,
}) => {
  const fetched = [];
  built.context.on("request", (request) => fetched.push(request.url()));
  const app = await withCells(built, [`done((await grep({ pattern: "two" })).matches[0].line)`]);
  await app.attach("app.log", "one\ntwo\n");
  await app.attach("sums.csv", "six,seven\n");
  await app.ask("Where is two?");
  expect(await app.answer()).toBe("2");
  expect(fetched.filter((name) => /\/readers\/|unpack|viewer/.test(name))).toEqual([]);
  await app.chip("app.log").click();
  await app.viewer.getByText("two").waitFor();
  await app.press("Close");
  await drop(app.main, (await onDisk({ "shot.png": png() }))("shot.png"));
  await app.chip("shot.png").waitFor();
  expect(fetched.join()).toMatch(/viewer.*\/readers\//);
});

test("a folder lists what was read, unread and left out, and its markup stays text", async ({ built }) => {
  const svg = '<svg xmlns="http://www.w3.org/2000/svg"><text>Hello</text></svg>';
  const path = await onDisk({
    "site/logo.svg": svg,
    "site/src/main.js": `${"x".repeat(5000)}\nend`,
    "site/tool.bin": Buffer.from([0, 1, 2, 0xff]),
    "site/.gitignore": "*.tmp",
    "site/old.tmp": "",
    "site/towns.txt": Buffer.from("Besançon", "latin1"),
  });
  const app = workbench(await built.open("/dist/site/"));
  await app.page.getByLabel("Add a folder").setInputFiles(path("site"));
  await app.page.getByRole("button", { name: "Besançon Western" }).click();
  await app.chip("site").click();
  await app.viewer.getByText(".gitignore: 1 file or folder").waitFor();
  await app.press("Unread (1)");
  expect(await app.viewer.getByRole("term").innerText()).toBe("site/tool.bin");
  await app.press("Read");
  await app.viewer.getByRole("button", { name: "towns.txt" }).click();
  await app.viewer.getByText("Besançon").waitFor();
  await app.press("All files");
  await app.viewer.getByRole("button", { name: "logo.svg" }).click();
  await app.viewer.getByText(svg).waitFor();
  await app.press("All files");
  await app.page.getByLabel("Filter by path").fill("MAIN");
  await poll(() => app.viewer.getByRole("listitem").count()).toBe(1);
  await app.viewer.getByRole("button", { name: "main.js" }).click();
  await app.viewer.getByText("First 2,000 characters").waitFor();
  await app.viewer.getByText("x".repeat(2000), { exact: true }).waitFor();
});

test("the viewer reaches every line of a text that is taller than an element can be", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  await app.attach("tall.log", `start\n${"\n".repeat(1_999_998)}middle\n${"\n".repeat(999_999)}end`);
  await app.chip("tall.log").click();
  const text = app.page.getByRole("group", { name: "The file's text" });
  const inSight = () =>
    text.evaluate((scroller) => {
      const { top, bottom, left } = scroller.getBoundingClientRect();
      const lineAt = (y) => Number(scroller.getRootNode().elementFromPoint(left + 20, y).dataset.line);
      return { first: lineAt(top + 10), last: lineAt(bottom - 5) };
    });
  const goTo = async (lines) => {
    await app.page.getByLabel("Go to line").fill(lines);
    await app.page.keyboard.press("Enter");
  };

  await goTo("2,000,000-2,000,002");
  await poll(() => text.locator("mark").allInnerTexts()).toEqual(["middle", "", ""]);
  expect(await inSight()).toMatchObject({ first: 1_999_997 });
  await text.hover();
  // A wheel turns what is on screen, which a screenshot brings up to date with the jump.
  await app.page.screenshot();
  await app.page.mouse.wheel(0, 200);
  await poll(inSight).toMatchObject({ first: 2_000_007 });
  await text.press("ArrowUp");
  await poll(inSight).toMatchObject({ first: 2_000_005 });
  await text.evaluate((scroller) =>
    scroller.scrollTo({ top: (scroller.scrollHeight - scroller.clientHeight) / 2 }),
  );
  await poll(async () => Math.round((await inSight()).first / 1000)).toBe(1500);
  await text.press("End");
  await poll(inSight).toMatchObject({ last: 3_000_000 });
  await text.getByText("end").waitFor();
  await goTo("3000001");
  expect(await app.alert()).toBe("There is no line 3,000,001. The file has 3,000,000 lines.");
});

test("a pasted screenshot is a graph's input, which its model sees and its wire shows as a chip", async ({
  built,
}) => {
  const app = await withCells(built, ["A square."]);
  await app.import({
    nodes: [
      { id: "in", type: "graphIn", config: { portName: "picture" } },
      { id: "look", type: "vlmCall", config: { prompt: "What is it?" } },
    ],
    edges: [{ source: "in", sourceHandle: "value", target: "look", targetHandle: "image" }],
  });
  await app.field("picture").click();
  await pasteScreenshot(app.page);
  await app.chip("image.png").waitFor();
  await app.press("Run");
  await app.status("Completed");
  expect(JSON.stringify(await app.requests())).toMatch(/"url":"data:image\/png;base64,iVBOR/);
  await app.select("in");
  await app.chip("picture").click();
  await poll(() => app.viewer.getByRole("img").evaluate(({ width, height }) => [width, height])).toEqual([
    64, 48,
  ]);
});

test("a second file that is dropped on a graph with one input takes the place of the first", async ({
  built,
}) => {
  const path = await onDisk({ "old.txt": "old", "new.txt": "new" });
  const app = await withCells(built, ["Fine."]);
  await app.import({
    nodes: [
      { id: "in", type: "graphIn", config: { portName: "doc" } },
      { id: "ask", type: "llmCall", config: { prompt: "Read: {{doc}}" } },
    ],
    edges: [{ source: "in", sourceHandle: "value", target: "ask", targetHandle: "doc" }],
  });
  await app.field("doc").waitFor();
  for (const name of ["old.txt", "new.txt"]) {
    await drop(app.main, path(name));
    await app.chip(name).waitFor();
  }
  await app.press("Run");
  await app.status("Completed");
  expect(JSON.stringify(await app.requests())).toContain("Read: new");
});

test("the Files tab marks what was changed, and downloads a file as it was given", async ({ built }) => {
  const app = await withCells(built, [
    `await edit_file({ path: "a.txt", old: "one", new: "two" }); await write_file({ path: "c.txt", content: "new" }); done("Done")`,
  ]);
  await app.attach("a.txt", "one\n");
  await app.attach("b.txt", "\ufeffas\r\nit was");
  await app.ask("Edit.");
  await app.answer();
  await app.press("Files");
  const rows = app.page.getByRole("navigation", { name: "Files" }).getByRole("listitem");
  expect(await rows.allInnerTexts()).toEqual(
    [/^a\.txt\sEdited/, /^c\.txt\sWritten/, /^b\.txt\s(?!Edited|Written)/].map((row) =>
      expect.stringMatching(row),
    ),
  );
  expect(String((await saved(app, "Download a.txt")).buffer)).toBe("two\n");
  expect(String((await saved(app, "Download b.txt")).buffer)).toBe("\ufeffas\r\nit was");
});
