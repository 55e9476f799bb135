import axe from "axe-core";
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { drop, onDisk } from "../support/dropping.js";
import { editor } from "../support/editor.js";
import { png } from "../support/files/image.js";
import { pdf } from "../support/files/pdf.js";

/** Visits every screen, and calls `look` at each. */
async function tour(page, look) {
  const app = editor(page);
  const fromMenu = async (name) => {
    if (!(await app.button(name).isVisible())) await app.press("Runs and settings");
    await app.press(name);
  };
  const example = async (name) => {
    await fromMenu("New task");
    await page.getByRole("main").getByRole("button", { name }).click();
  };
  await look("home");
  await tourFiles(app, look);
  await app.press("Run the demo");
  await app.answer();
  await look("agents");
  await app.press("Variables");
  await page.locator(".variables").waitFor();
  await look("variables");
  await app.press("Files");
  await look("files");
  await app.press("Transcript");
  await app.press("Edit cell");
  await look("edit dialog");
  await page.getByLabel("The cell").fill("done('edited')");
  await app.press("Branch and run");
  await page.getByText("Branched at step").waitFor();
  await app.answer();
  await app.press("Compare");
  await page.getByText("They part after").waitFor();
  await look("compare");
  await example("Insurance quote");
  await app.press("I would like a quote.");
  await page.getByText("What is your name").waitFor();
  await app.status("Waiting for you");
  await look("chat");
  await example("Support triage");
  await app.answer();
  await look("trail");
  await app.press("Nodes");
  await app.select("classify");
  await look("nodes");
  await app.press("Edit graph");
  await app.select("classify");
  await look("editor");
  await app.selectEdge("route from classify to billing");
  await look("condition");
  await app.press("Show the JSON");
  await look("json");
  await app.press("Share");
  await look("share");
  await app.press("Close");
  await fromMenu("Records");
  await look("records");
  await fromMenu("Settings");
  await look("models");
  await app.press("Tools");
  await app.press("Add a server");
  await look("tools");
  await app.press("Storage");
  await look("storage");
}

/** Adds files to the task box, looks at each, and removes them. */
async function tourFiles(app, look) {
  const path = await onDisk({
    "app.log": `one\n${"two ".repeat(600)}\nthree`,
    "q3.pdf": pdf(["Third quarter", { scan: 7 }]),
    "shot.png": png(),
    "site/main.js": "go();",
    "site/tool.bin": Buffer.from([0, 1, 2]),
    "towns.csv": Buffer.from("Besançon", "latin1"),
  });
  const readable = ["app.log", "q3.pdf", "shot.png", "site"];
  await drop(app.page.getByLabel("Task"), ...[...readable, "towns.csv"].map(path));
  for (const name of readable) await app.chip(name).waitFor();
  await app.page.getByText("Western European").waitFor();
  await look("attachments");
  await app.chip("app.log").click();
  await app.page.getByLabel("Go to line").fill("3");
  await app.page.keyboard.press("Enter");
  await app.viewer.locator("mark", { hasText: "three" }).waitFor();
  await look("lines");
  await app.press("Close");
  await app.chip("q3.pdf").click();
  await app.press("Next page");
  await app.viewer.getByRole("img").waitFor();
  await look("page");
  await app.press("Close");
  await app.chip("site").click();
  await app.viewer.getByText("main.js").waitFor();
  await look("folder");
  await app.press("Unread (1)");
  await look("unread");
  await app.press("Close");
  for (const name of [...readable, "towns.csv"]) await app.press(`Remove ${name}`);
}

test.for([
  ["light", 1280],
  ["dark", 1280],
  ["light", 390],
  ["dark", 390],
])(
  "axe finds no serious violation on any screen: %s, %i pixels wide",
  async ([colorScheme, width], { built }) => {
    const page = await built.open("/dist/site/");
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.evaluate(axe.source);
    const found = [];
    await tour(page, async (screen) => {
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${colorScheme} ${width} ${screen}.png` });
      const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
      for (const { id, impact, nodes } of violations)
        if (["serious", "critical"].includes(impact))
          found.push(`${screen}: ${id} in ${nodes[0].html.slice(0, 120)}`);
    });
    expect(found).toEqual([]);
  },
);

test("Tab reaches every control on every screen", async ({ built }) => {
  const page = await built.open("/dist/site/");
  const missed = [];
  await tour(page, async (screen) => {
    const unreached = await page.locator("tabloom-workbench").evaluateHandle(({ shadowRoot }) => {
      const controls = (shadowRoot.querySelector("dialog[open]") ?? shadowRoot).querySelectorAll(
        "button, input, select, textarea, summary, a, .cm-content, .react-flow__node-card, .react-flow__edge",
      );
      const left = new Set([...controls].filter((control) => !control.disabled && control.checkVisibility()));
      left.delete(shadowRoot.activeElement);
      shadowRoot.addEventListener("focusin", ({ target }) => left.delete(target));
      return left;
    });
    for (let presses = 0; presses < 150 && (await unreached.evaluate(({ size }) => size)); presses++)
      await page.keyboard.press("Tab");
    missed.push(
      ...(await unreached.evaluate(
        (left, screen) =>
          [...left]
            .filter(({ isConnected }) => isConnected)
            .map(({ outerHTML }) => `${screen}: ${outerHTML.slice(0, 120)}`),
        screen,
      )),
    );
  });
  expect(missed).toEqual([]);
});
