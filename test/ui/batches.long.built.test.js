// What the workbench and the element show of a batch of 2,000 queries.
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { meteredServer } from "../support/metered-server.js";
import { EVERY_PLACE, openPlace } from "../support/places.js";
import { js } from "../support/scripted.js";
import { standIn } from "../support/stand-in.js";

describe.for(EVERY_PLACE)("the %s", (place) => {
  test("shows a batch's progress, who waits and for how long, and the failed items", async ({ built }) => {
    const cell = `var all = globalThis.all ?? await llm_query_batched(Array.from({ length: 2000 }, (_, i) => String(i)));
      done(all.filter((reply) => reply === "yes").length)`;
    let isLimited = true;
    const server = await meteredServer((messages) => {
      if (messages.length > 1) return { text: js(cell) };
      const index = Number(messages[0].content);
      if (index >= 212 && isLimited) return { status: 429, text: "Please try again in 4m." };
      return [5, 50, 200].includes(index) ? { text: "", ending: "content_filter" } : { text: "yes" };
    });
    onTestFinished(server.close);
    const app = await openPlace(place, built, server.url);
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

  test("has 2,000 queries in a table that can be searched", async ({ built }) => {
    const cell = `var labels = await llm_query_batched(
      Array.from({ length: 2000 }, (_, i) => "Is this review about delivery? Say yes or no.\\nReview " + i + "."),
      { output_schema: { enum: ["yes", "no"] } })`;
    const replies = [
      { when: "Review 1234\\.", text: "perhaps" },
      { when: "Review \\d*7\\.", text: "yes" },
    ];
    const server = await standIn("llamacpp", [
      ...replies,
      { when: "Review \\d", text: "no" },
      js(cell),
      js("done(1)"),
    ]);
    const app = await openPlace(place, built, server.model.baseUrl);
    await app.begin();
    await app.page.getByRole("status").filter({ hasText: "Completed" }).waitFor({ timeout: 100_000 });
    await app.press("Queries");
    await app.status("2,000 queries");
    await app.page.getByLabel("Search the queries").fill("review 1997");
    await app.status("1 of 2,000");
    expect(await app.part("queries", "1997")).toMatch(/1998\s+….*Review 1997\.\s+yes/s);
    await app.page.getByLabel("Search the queries").fill("");
    await app.page.getByLabel("Only failed").check();
    await app.press("Open query 1235");
    expect(await app.page.getByRole("dialog").innerText()).toMatch(/Review 1234.*perhaps.*after a repair/s);
  });
});
