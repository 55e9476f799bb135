// What the workbench and the element show of waits and failures.
import axe from "axe-core";
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { hostSite } from "../support/host-page.js";
import { meteredServer } from "../support/metered-server.js";
import { js } from "../support/scripted.js";
import { TALK, workbench } from "../support/workbench.js";

/** Each opens a page that uses the server, with a task or a conversation about to be sent. */
const PLACES = {
  async workbench(built, baseUrl, graph) {
    const app = workbench(await built.open("/dist/site/"));
    await app.useServer(baseUrl);
    if (!graph) return { ...app, begin: () => app.ask("Go.") };
    const file = {
      name: "talk.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify(graph)),
    };
    await app.page.getByLabel("Import").setInputFiles(file);
    await app.press("Run");
    return app;
  },
  async element(built, baseUrl, graph) {
    const site = await hostSite('<tabloom-run query="Go."></tabloom-run>', { endpoint: baseUrl });
    const app = workbench(await built.context.newPage());
    await app.page.goto(site.url);
    const model = { provider: "openai-compatible", model: "test-model", baseUrl };
    await app.page.locator("tabloom-run").evaluate((element, given) => void Object.assign(element, given), {
      model,
      graph,
    });
    return { ...app, begin: () => app.press("Send") };
  },
};

describe.for(Object.keys(PLACES))("the %s", (place) => {
  async function open(built, reply, graph) {
    const server = await meteredServer(reply);
    onTestFinished(server.close);
    const app = await PLACES[place](built, server.url, graph);
    await app.page.emulateMedia({ reducedMotion: "reduce" });
    await app.page.evaluate(axe.source);
    /** The text of a part of the screen, which must be accessible. */
    async function part(name, text) {
      const found = app.page.locator(`[part~=${name}]`, { hasText: text });
      await found.waitFor();
      if (process.env.SCREENSHOTS)
        await app.page.screenshot({ path: `${process.env.SCREENSHOTS}/${place} ${name}.png` });
      const { violations } = await app.page.evaluate(() =>
        globalThis.axe.run({ resultTypes: ["violations"] }),
      );
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.map(({ id, nodes }) => `${id} in ${nodes[0].html}`)).toEqual([]);
      return found.innerText();
    }
    return { ...app, part };
  }

  test("shows a batch's progress, who waits and for how long, and the failed items", async ({ built }) => {
    const cell = `var all = globalThis.all ?? await llm_query_batched(Array.from({ length: 2000 }, (_, i) => String(i)));
      done(all.filter((reply) => reply === "yes").length)`;
    let isLimited = true;
    const app = await open(built, (messages) => {
      if (messages.length > 1) return { text: js(cell) };
      const index = Number(messages[0].content);
      if (index >= 212 && isLimited) return { status: 429, text: "Please try again in 4m." };
      return [5, 50, 200].includes(index) ? { text: "", ending: "content_filter" } : { text: "yes" };
    });
    await app.begin();
    expect(await app.part("waiting", /\d queries/)).toMatch(
      /^\d queries of root are waiting out the rate limit\. Next try in 2\d\d s\.\s+127\.0\.0\.1.* is limiting the rate of requests\. \(429/,
    );
    expect(await app.part("progress", /2\d\d of/)).toMatch(/^2\d\d of 2,000, 3 failed/);

    isLimited = false;
    await app.press("Try now");
    app.page.setDefaultTimeout(100_000);
    expect(await app.answer()).toBe("1997");
    await app.page.getByText("3 queries failed").click();
    expect(await app.part("failed")).toMatch(/query 6:.*content filter.*query 51:.*query 201:/s);
    expect(await app.page.locator("[part~=waiting], [part~=progress]").count()).toBe(0);
  });

  test("marks a message that got no reply, and sends it again with the next", async ({ built }) => {
    const reply = (messages) =>
      messages.at(-1).content === "First."
        ? { status: 402, text: "No credit." }
        : { text: `I have ${messages.length - 1} messages.` };
    const app = await open(built, reply, TALK);
    const say = async (text) => {
      await app.page.getByRole("textbox").last().fill(text);
      await app.press("Send");
    };
    await say("First.");
    expect(await app.part("unanswered")).toContain("This message got no reply");
    await say("Second.");
    await app.page.getByText("I have 2 messages.").waitFor();
    expect(await app.page.locator("[part~=unanswered]").count()).toBe(1);
  });
});
