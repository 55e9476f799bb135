// Follows each tutorial in a browser. What is pasted, pressed and expected must be in the tutorial's own text.
import { readFileSync } from "node:fs";
import sirv from "sirv";
import { expect, inject, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { examplesOf } from "../support/docs.js";
import { editor } from "../support/editor.js";
import { serve } from "../support/http.js";

/** Someone who has a tutorial open beside the page, and does only what it says. */
function readerOf(file, page) {
  const text = readFileSync(file, "utf8").replace(/\s+/g, " ");
  const ui = editor(page);
  /** Gives the label back, once it is found in the tutorial. */
  function named(label) {
    expect(text).toContain(`**${label}**`);
    return label;
  }
  return {
    ui,
    named,
    press: (label) => ui.press(named(label)),
    open: (label) => page.getByText(named(label), { exact: true }).first().click(),
    async sets(label, value) {
      expect(text).toContain(value);
      await ui.type(named(label), value);
    },
    async sees(words, within = page) {
      expect(text).toContain(words);
      await within.getByText(words).filter({ visible: true }).first().waitFor();
    },
    async replacesCell(code) {
      await this.press("Edit cell");
      await page.getByLabel("The cell").fill(code);
      await this.press("Branch and run");
    },
  };
}

/** A real model's place is taken by the local stand-in, which knows the answer to one question. */
const standInUrl = () => `${inject("urls").aimock}/v1`;

test("the tutorial on a large file can be followed", async ({ built }) => {
  const file = "docs/tutorials/large-file.md";
  const page = await built.open("/dist/site/");
  const reader = readerOf(file, page);
  const { ui } = reader;
  await reader.sees("Ask about a file too large to read");
  await reader.sees("Try it with no key");

  await reader.press("Run the demo");
  await reader.sees(await ui.answer());
  await reader.sees("Scripted model");
  expect(await ui.agents.count()).toBe(7);

  await reader.sees("132438 lines");
  await reader.open("Exact prompt");
  const prompt = page.locator("details[open]");
  await prompt.getByText("Which customer had the most failed payments").waitFor();
  expect(await prompt.textContent()).not.toContain("customer=");
  await ui.agents.filter({ hasText: reader.named("part-1") }).click();
  await reader.sees("901 failures among 149 customers");
  await ui.agents.filter({ hasText: reader.named("root") }).click();

  await reader.press("Variables");
  await reader.sees("Array(150)");
  await reader.press("Transcript");

  await reader.replacesCell(examplesOf(file, "javascript")[0]);
  await reader.sees("I count 78 failed payments.");
  await ui.status("Completed");

  await reader.press("Compare");
  await reader.sees("78, against 57", page.getByRole("region", { name: "The other run" }));
  await reader.press("Stop comparing");
  await page.reload();
  await expect.poll(() => ui.runs.count(), { timeout: 30_000 }).toBe(2);
  const [download] = await Promise.all([page.waitForEvent("download"), reader.press("Export this run")]);
  await page.getByLabel(reader.named("Import")).setInputFiles({
    name: download.suggestedFilename(),
    mimeType: "application/zip",
    buffer: readFileSync(await download.path()),
  });
  await ui.runs.nth(2).waitFor();

  for (const label of ["Settings", "Provider", "Model", "API key", "Save", "Ask"]) reader.named(label);
  await ui.useServer(standInUrl());
  await reader.press("New task");
  await ui.attach("sums.csv", "six,seven\n");
  await ui.ask("What is six times seven?");
  expect(await ui.answer()).toBe("42");
  await page.getByPlaceholder("Ask a follow-up").waitFor();
});

test("the tutorial on debugging a graph can be followed", async ({ built }) => {
  const file = "docs/tutorials/debug-a-graph.md";
  const [rule, mendedCell] = examplesOf(file, "javascript");
  const [mark, script] = examplesOf(file, "json");
  const page = await built.open("/dist/site/");
  const reader = readerOf(file, page);
  const { ui } = reader;
  const clickEmptyCanvas = () => page.locator(".react-flow__pane").click({ position: { x: 10, y: 10 } });
  await reader.press("New graph");
  await page.getByPlaceholder("Untitled graph").fill("Expenses");

  await reader.press("Input");
  await reader.sets("Port name", "claim");
  await reader.press("Agent");
  await reader.sets("Prompt", "Add up this expense claim: {{claim}}");
  await reader.press("Code");
  await reader.sets("Code", rule.trim());
  await reader.press("Output");

  await ui.wire("graphIn", "value", "agent", "claim");
  await ui.wire("agent", "result", "code", "total");
  await ui.wire("code", "New port", "graphOut", "value");
  await reader.press("Tidy the layout");

  await clickEmptyCanvas();
  await reader.sees("Inputs of the next run");
  await reader.sets("claim", examplesOf(file, "text")[0].trim());

  await reader.press("Show the JSON");
  await page.getByLabel("The graph's JSON").getByText('"type": "agent",').click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(script);
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.insertText(mark);
  await reader.press("Show the canvas");
  await reader.sees("This graph’s model is scripted, so it needs no key.");

  await reader.press("Run");
  await ui.status("Completed");
  await reader.sees("Approve", ui.inspector);

  await ui.select("code");
  await reader.open("Inputs");
  await reader.sees("64.5", ui.inspector);
  await reader.press("Its agents");
  await reader.sees("[45.5, 1, 18]");

  await page.getByLabel("Timeline").fill("3");
  await reader.sees("Step 3 of 8");
  expect(await page.getByRole("article").last().innerText()).toContain("[45.5, 1, 18]");
  await reader.press("Variables");
  await reader.sees("amounts", page.getByRole("term"));
  await reader.press("Transcript");
  await reader.replacesCell(mendedCell);
  await reader.sees("[45.5, 1240, 18]");
  await ui.status("Completed");

  await reader.press("Compare");
  await reader.sees("Ask a manager", page.getByRole("region", { name: "This run" }));
  await reader.sees("Approve", page.getByRole("region", { name: "The other run" }));

  await reader.press("Edit graph");
  await ui.select("agent");
  await reader.sets("Instructions", "Commas in amounts separate thousands.");
  await clickEmptyCanvas();
  await reader.press("Use my models");
  await reader.press("Runs and settings");
  await ui.useServer(standInUrl());
  const [request] = await Promise.all([page.waitForRequest("**/chat/completions"), reader.press("Run")]);
  expect(request.postData()).toContain("Commas in amounts separate thousands.");
});

test("the tutorial on a static page can be followed", async ({ built }) => {
  const file = "docs/tutorials/agent-on-a-page.md";
  const [first, model, tool, listener, storedTag, style] = examplesOf(file, "html");
  let html = first;
  const library = sirv("dist/lib", { dev: true });
  const shop = await serve((request, response) => {
    if (!request.url.startsWith("/tabloom/"))
      return response.writeHead(200, { "content-type": "text/html" }).end(html);
    request.url = request.url.slice("/tabloom".length);
    library(request, response);
  });
  onTestFinished(shop.close);
  const page = await built.context.newPage();
  const reader = readerOf(file, page);
  async function sendWith(edited) {
    html = edited;
    await page.goto(shop.url);
    await reader.press("Send");
  }

  await sendWith(first);
  await reader.sees("Choose a model");
  await reader.press("Cancel");

  await sendWith(html + model);
  await reader.sees("I have no way to cancel order 18.");

  await sendWith(html + tool);
  await reader.press("Approve");
  await reader.sees("Order 18 is cancelled.");

  await sendWith(html + listener);
  await reader.press("Approve");
  await reader.sees("Latest: Order 18 is cancelled.");

  await sendWith(html.replace(/<tabloom-run .*\n/, storedTag));
  await reader.ui.status("Waiting");
  await page.reload();
  await reader.sees("cancel_order");
  await reader.press("Approve");
  await reader.sees("Latest: Order 18 is cancelled.");
  const element = page.locator("tabloom-run");
  const modelCalls = await element.evaluate(({ run }) =>
    run.events.filter(({ type }) => type === "llm_action"),
  );
  expect(modelCalls).toHaveLength(1);

  expect(await page.getByLabel("Timeline").isVisible()).toBe(true);
  html += style;
  await page.reload();
  await reader.sees("Order 18 is cancelled.");
  expect(await page.getByLabel("Timeline").isVisible()).toBe(false);
  expect(await reader.ui.button("Edit cell").count()).toBe(0);
  expect(await element.boundingBox()).toMatchObject({ height: 420, width: 720 });
});
