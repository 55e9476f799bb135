// What the workbench and the element show of waits and failures.
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { meteredServer } from "../support/metered-server.js";
import { EVERY_PLACE, openPlace } from "../support/places.js";
import { TALK } from "../support/workbench.js";

describe.for(EVERY_PLACE)("the %s", (place) => {
  async function open(built, reply, graph) {
    const server = await meteredServer(reply);
    onTestFinished(server.close);
    return openPlace(place, built, server.url, graph);
  }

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
