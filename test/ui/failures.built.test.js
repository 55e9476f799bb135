// What the workbench and the element show of waits and failures.
import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { meteredServer } from "../support/metered-server.js";
import { EVERY_PLACE, openPlace } from "../support/places.js";
import { TALK, workbench } from "../support/workbench.js";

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

test("a run that has no model says so, and its next node says what it lacked", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  const graph = {
    nodes: ["first", "second"].map((id) => ({ id, type: "llmCall", config: { template: "Go." } })),
    edges: [{ source: "first", target: "second", name: "next" }],
  };
  const file = {
    name: "graph.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(graph)),
  };
  await app.page.getByLabel("Import").setInputFiles(file);
  await app.press("Run");
  expect(await app.alert()).toContain("This run needs a model.");
  await app.page.getByLabel("Node second").click();
  await app.page.getByText('It did not fire. It lacked a token from "first".').waitFor();
});
