// What the workbench and the element show of reasoning, summaries, queries and cost. The replies are scripted.
import { describe, expect, inject } from "vitest";
import { test } from "../support/built-fixture.js";
import { hostSite } from "../support/host-page.js";
import { EVERY_PLACE, openPlace } from "../support/places.js";
import { js } from "../support/scripted.js";
import { standIn } from "../support/stand-in.js";
import { TALK, workbench } from "../support/workbench.js";

const NOTES = { when: "about to lose the turns", text: "They talked." };

describe.for(EVERY_PLACE)("the %s", (place) => {
  const open = async (built, replies, graph, more) =>
    openPlace(place, built, (await standIn("llamacpp", replies, more)).model.baseUrl, graph);

  test("folds an agent's reasoning away, and marks an answer in prose and a cost that is unknown", async ({
    built,
  }) => {
    const app = await open(built, [{ reasoning: "A secret draft.", text: "It is 42." }]);
    await app.begin();
    expect(await app.part("answer", "Best effort")).toContain("It is 42.");
    expect(await app.page.getByText("A secret draft.").count()).toBe(0);
    await app.page.getByText("Reasoning", { exact: true }).first().click();
    await app.part("reply", "A secret draft.");
    expect(await app.part("cost", "Cost")).toBe("Cost unknown");
  });

  test("says where an agent's turns were summarised", async ({ built }) => {
    const printing = Array(5).fill(js("var rows = [1]; print('x'.repeat(3000))"));
    const app = await open(built, [NOTES, ...printing, js("done(1)")], undefined, { contextTokens: 4096 });
    await app.begin();
    await app.status("Completed");
    await app.page.getByText("What the model keeps of them").first().click();
    expect(await app.part("summary", "They talked.")).toContain("rows: Array(1)");
  });

  test("shows in a chat the reasoning, a reply that was cut and a summary", async ({ built }) => {
    const long = { reasoning: "A secret draft.", text: "And so on. ".repeat(150), isCut: true };
    const app = await open(built, [NOTES, long, "Short. ".repeat(220), "Last."], TALK, {
      contextTokens: 1000,
    });
    for (const [message, reply] of [
      ["Hello.", "And so on."],
      ["Go on.", "Short."],
      ["More.", "Last."],
    ]) {
      await app.page.getByLabel("Message").fill(message);
      await app.press("Send");
      await app.page.locator(".entry.reply", { hasText: reply }).waitFor();
    }
    await app.page.getByText("Reasoning", { exact: true }).click();
    await app.part("reply", "A secret draft.");
    expect(await app.part("incomplete", "cut off")).toContain("output limit");
    await app.part("summary", "summarised");
  });
});

const delegating = [
  { when: "Label this", text: "x", tokens: { input: 1000, output: 0 } },
  { text: js("await llm_query('Label ' + 'this')"), tokens: { input: 1000, output: 100 } },
  { text: js("done(1)"), tokens: { input: 1000, output: 100 } },
];
const [QUERY, TURN] = [(body) => body.messages.length === 1, (body) => body.messages.length > 1];

test("the settings reach the model, and a run stops at its limit in dollars until that is raised", async ({
  built,
}) => {
  const server = await standIn("ollama", delegating);
  const app = await openPlace("workbench", built, server.model.baseUrl);
  const fill = async (fields) => {
    for (const [label, text] of Object.entries(fields))
      await app.page.getByLabel(label, { exact: true }).fill(text);
  };
  const prices = (input, output) => ({
    "$ for a million input tokens": input,
    "$ for a million output tokens": output,
  });
  await app.press("Settings");
  await app.page.getByText("Effort, output limit and price").click();
  await app.page.getByLabel("Effort of reasoning").selectOption("high");
  await fill({
    ...prices("100", "1000"),
    "Output limit, in tokens": "900",
    "Provider options, as JSON": "{ top_k",
  });
  await app.press("Save");
  expect(await app.alert()).toContain("are not JSON");
  await fill({ "Provider options, as JSON": '{ "top_k": 20 }', "Limit for a run, in $": "0.25" });
  await app.press("Add a model");
  await app.page.getByText("Effort, output limit and price").click();
  await fill({ "Name, for graphs and agents": "small", Model: "small-model", ...prices("10", "10") });
  await app.press("Agents");
  await app.page.getByLabel("Cheaper model").selectOption("small");
  await fill({
    "Standing instructions": "Use cents.",
    "Turns for each question": "40",
    "Levels of sub-agents": "0",
  });
  await app.press("Save");
  await app.page.reload();

  await app.ask("Go.");
  expect(await app.alert()).toContain("limit of $0.25");
  expect(await app.page.locator("[part~=cost]").innerText()).toBe("Cost $0.21 of $0.25");
  await app.press("Open settings");
  await fill({ "Limit for a run, in $": "" });
  await app.press("Save");
  await app.press("Retry");
  await app.status("Completed");
  await app.press("Cost $0.41");
  expect(await app.page.getByRole("dialog").innerText()).toMatch(
    /test-model\s+2,000\s+200\s+\$0\.40\s+small-model.*\$0\.01.*root.*\$0\.41/s,
  );
  const bodies = (await server.requests()).map(({ body }) => body);
  expect(bodies.find(TURN)).toMatchObject({ reasoning_effort: "high", max_tokens: 900, top_k: 20 });
  expect(bodies.find(TURN).messages[0].content).toMatch(/at most 0, and have 40 turns.*Use cents\./s);
  expect(bodies.find(QUERY).model).toBe("small-model");
});

test("the demo runs whatever the limits for the person's own agents are", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  await app.press("Settings");
  await app.page.getByLabel("Limit for a run, in $").fill("1");
  await app.press("Agents");
  await app.page.getByLabel("Turns for each question").fill("1");
  await app.page.getByLabel("Levels of sub-agents").fill("0");
  await app.press("Save");
  await app.press("Run the demo");
  expect(await app.answer()).toContain("most failed payments");
});

test("an element takes the options for agents as attributes and as properties", async ({ built }) => {
  const { model, requests } = await standIn("ollama", delegating);
  const tag =
    '<tabloom-run instructions="Use cents." cheap-model="small" effort="low" max-iters="40" max-depth="0"></tabloom-run>';
  const page = await built.context.newPage();
  await page.goto((await hostSite(tag, { endpoint: new URL(model.baseUrl).origin })).url);
  const outcome = await page.locator("tabloom-run").evaluate(async (element, given) => {
    Object.assign(element, {
      model: given,
      models: { small: { ...given, model: "small-model" } },
      maxOutputTokens: 900,
    });
    return [element.maxIters, (await element.start("Go.")).result()];
  }, model);
  const bodies = (await requests()).map(({ body }) => body);
  expect([outcome, bodies.find(QUERY).model]).toEqual([[40, 1], "small-model"]);
  expect(bodies.find(TURN)).toMatchObject({ reasoning_effort: "low", max_tokens: 900 });
  expect(bodies.find(TURN).messages[0].content).toMatch(/at most 0, and have 40 turns.*Use cents\./s);
});

describe("an MCP server", () => {
  async function open(built, state) {
    const url = `${inject("urls").oldMcp}/${crypto.randomUUID().slice(0, 8)}`;
    const become = (body) => fetch(url, { method: "PUT", body });
    await become(state);
    const app = workbench(await built.open("/dist/site/"));
    await app.useServer((await standIn("ollama", [js("done(await mcp1_count())")])).model.baseUrl);
    for (const name of ["Settings", "Tools", "Add a server"]) await app.press(name);
    await app.page.getByLabel("URL").fill(url);
    await app.press("Save");
    return { ...app, become };
  }

  test("that hangs is said to be what a run waits for", async ({ built }) => {
    const app = await open(built, "hanging");
    await app.ask("Go.");
    await expect
      .poll(() => app.page.getByText("Waiting for an MCP server").count(), { timeout: 10_000 })
      .toBe(1);
  });

  test("that was down at a reload is tried again, and the approval still stands", async ({ built }) => {
    const app = await open(built, "up");
    await app.ask("Go.");
    await app.button("Approve").waitFor();
    await app.become("down");
    await app.page.reload();
    await app.press("Approve");
    await app.page.getByText("Connect its server, then retry.").first().waitFor();
    await app.become("up");
    await app.press("Retry");
    expect(await app.answer()).toBe("Call 1.");
  });
});
