// Driven over WebDriver BiDi, which takes a Firefox as people have it.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { openBuilt, serveBuilt } from "../support/built.js";
import { READINGS, readEachKind } from "../support/files/each-kind.js";
import { findFirefox } from "../support/firefox.js";
import { hostSite } from "../support/host-page.js";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";

describe("in Firefox", () => {
  let browser, server, folder;
  beforeAll(async () => {
    if (!findFirefox()) throw new Error("There is no Firefox. Install it, or set FIREFOX_PATH.");
    [server, folder] = await Promise.all([serveBuilt(), mkdtemp(join(tmpdir(), "tabloom-"))]);
    browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: findFirefox(),
      defaultViewport: { width: 1280, height: 800 },
    });
  });
  afterAll(() => Promise.all([browser?.close(), server?.close(), folder && rm(folder, { recursive: true })]));

  /** A page in a user's words, in which nothing may go uncaught or break the CSP. */
  async function open(url) {
    const page = await browser.newPage();
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    await page.evaluateOnNewDocument(
      'addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective)))',
    );
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    const find = (selector, text = "") =>
      page.waitForFunction(
        (selector, text) => {
          const root = document.querySelector("tabloom-workbench, tabloom-run")?.shadowRoot;
          return [...(root?.querySelectorAll(selector) ?? [])].find(({ textContent }) =>
            textContent.trim().startsWith(text),
          );
        },
        { polling: 50, timeout: 60_000 },
        selector,
        text,
      );
    const field = async (label) => (await find("label", label)).$("input, select, textarea");
    const press = async (name) => (await find("button:enabled", name)).click();
    return {
      page,
      find,
      press,
      async chooseServer(baseUrl) {
        await (await field("Provider")).select("openai-compatible");
        await (await field("Base URL")).type(baseUrl);
        await (await field("Model")).type("test-model");
      },
      async answer() {
        await find("[role=status]", "Completed");
        return (await find(".entry.answer > :last-child")).evaluate(({ textContent }) => textContent);
      },
    };
  }

  test("an agent works through a file with sub-agents, and a reload in mid-run loses and repeats nothing", async () => {
    const cells = [
      `const lines = INPUTS["orders.log"].split("\\n");
       const counts = await launch_subagents([0, 1].map((half) => ({ query: "Count.", inputs: { part: lines.filter((_, i) => i % 2 === half) } })))`,
      "done(counts[0] + counts[1] + ' of ' + lines.length)",
    ];
    const model = await strictServer(({ messages }) =>
      js(
        messages[1].content.startsWith("Count.")
          ? "done(INPUTS.part.filter((line) => line.endsWith('späť')).length)"
          : cells[messages.length / 2 - 1],
      ),
    );
    onTestFinished(() => model.close());
    const requests = async () => (await (await fetch(`${model.url}/log/job`)).json()).length;
    const file = join(folder, "orders.log");
    await writeFile(
      file,
      Array.from({ length: 200_000 }, (_, n) => `order ${n} ${n % 1000 ? "sent" : "späť"}`).join("\r\n"),
    );

    const app = await open(`${server.url}/dist/site/`);
    await app.press("Settings");
    await app.chooseServer(`${model.url}/job/ok,ok,ok,hang,ok/v1`);
    await app.press("Save");
    await (await app.find('[aria-label="Add files"]')).asElement().uploadFile(file);
    await (await app.find("textarea")).type("How many came back?");
    await app.press("Ask");
    await expect.poll(requests, { timeout: 60_000 }).toBe(4);
    await app.find(".code", "done(counts");
    // A read waits for the writes before it.
    await app.page.evaluate(
      'import("/dist/lib/tabloom.js").then(({ openStore }) => openStore()).then((store) => store.list())',
    );
    await app.page.reload();
    await app.press("Continue");
    expect([await app.answer(), await requests()]).toEqual(["200 of 200000", 5]);
  });

  test("an example graph runs, and opens in the editor", async () => {
    const app = await open(`${server.url}/dist/site/`);
    await app.press("Grid-world rollout");
    await app.find("[role=status]", "Completed");
    await app.press("Edit graph");
    expect(await (await app.find(".studio .react-flow__node")).isVisible()).toBe(true);
  });

  test("a runaway cell is stopped, and its run goes through an archive", async () => {
    const { page } = await open(server.url);
    const outcome = await page.evaluate(`(async () => {
      const { Flow, exportRun, importRun } = await import("/dist/lib/tabloom.js");
      const { scripted } = await import("/test/support/scripted.js");
      const model = scripted(["var kept = 1", "for (;;);", "(function deep() { deep() })()", "done(kept)"]);
      const flow = new Flow({ model, cellTimeoutMs: 500 });
      const run = await importRun(await exportRun(await flow.drive(flow.start("q"))));
      return [run.events.flatMap((event) => event.error ?? []), run.result()];
    })()`);
    expect(outcome).toEqual([["cell_timeout", "exec_exception"], 1]);
  });

  test("a run from Chromium goes on, with what its cells learnt there of URLs and locales", async () => {
    const play = (archive) => `(async () => {
      const { Flow, exportRun, importRun } = await import("/dist/lib/tabloom.js");
      const { scripted } = await import("/test/support/scripted.js");
      const learn = "var learnt = [(1234.5).toLocaleString('is-IS'), new Date(0).toLocaleDateString('is-IS', { month: 'long' }), new URL('http://x.test/a|b^').href];" +
        "try { new URL('nowhere') } catch (error) { learnt.push(error.message) }; await keep({ learnt }); done(learnt)";
      const tools = [{ name: "keep", description: "Keeps.", run() {} }];
      const flow = new Flow({ model: scripted([learn, "done(learnt)"]), tools });
      const bytes = ${JSON.stringify(archive)};
      const run = await (bytes ? flow.send(await importRun(new Blob([new Uint8Array(bytes)])), "Again.") : flow.drive(flow.start("q")));
      return [run.failure ?? run.result(), [...(await (await exportRun(run)).bytes())]];
    })()`;
    const chromium = await openBuilt();
    onTestFinished(chromium.close);
    const [learnt, archive] = await (await chromium.open()).evaluate(play());
    const [again] = await (await open(server.url)).page.evaluate(play(archive));
    expect([learnt.length, again]).toEqual([4, learnt]);
  });

  test("documents and images are read from another origin, under a strict policy", async () => {
    const { url, tabloom } = await hostSite("", { script: "" });
    const { page } = await open(url);
    expect(
      await page.evaluate(readEachKind(`(await import("${tabloom}/lib/tabloom.js")).readInput`)),
    ).toEqual(READINGS);
  });

  test("the element runs an agent from another origin, under a strict policy", async () => {
    const { strict } = inject("urls");
    const app = await open(
      (await hostSite('<tabloom-run query="What is six times seven?"></tabloom-run>', { endpoint: strict }))
        .url,
    );
    await app.press("Send");
    await app.chooseServer(`${strict}/firefox/ok/v1`);
    await app.press("Use this model");
    expect(await app.answer()).toBe("42");
  });
});
