// What the workbench and the element show of waits and failures.
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { meteredServer } from "../support/metered-server.js";
import { EVERY_PLACE, openPlace } from "../support/places.js";
import { js } from "../support/scripted.js";
import { TALK } from "../support/workbench.js";

describe.for(EVERY_PLACE)("the %s", (place) => {
  async function open(built, reply, graph) {
    const server = await meteredServer(reply);
    onTestFinished(server.close);
    return openPlace(place, built, server.url, graph);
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
