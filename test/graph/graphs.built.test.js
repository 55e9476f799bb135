import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });

test("the quote survives a reload between turns and one in mid-round, and repeats no finished call", async ({
  built,
}) => {
  const graph = JSON.parse(readFileSync("src/ui/examples/quote.json", "utf8"));
  // The car's stage also looks the car up, after which its round hangs once, in a second look-up.
  graph.nodes[1].config.tools.push("look_up");
  const lookUps = ["price", "recalls"].map((what) => ({ name: "look_up", args: { what } }));
  graph.nodes[1].scripted[0].toolCalls.push(...lookUps);

  const calls = [];
  await built.context.exposeFunction("called", (what) =>
    calls.push(what) && what === "recalls" && calls.indexOf(what) === calls.length - 1
      ? new Promise(() => {})
      : "ok",
  );
  const page = await built.open();
  const turn = (message) =>
    page.evaluate(
      async ([graph, message]) => {
        const { Flow, openStore } = await load();
        async function model({ agentId, messages }) {
          await called(`${agentId} ${messages.length}`);
          const { reply = "", toolCalls } = graph.nodes
            .find(({ id }) => id === agentId)
            .scripted.find(({ when = "" }) =>
              messages.at(-1).content.toLowerCase().includes(when.toLowerCase()),
            );
          return { text: reply, toolCalls };
        }
        const store = await openStore("test");
        const flow = new Flow({
          model,
          store,
          tools: [{ name: "look_up", description: "", repeatable: true, run: ({ what }) => called(what) }],
        });
        const [saved] = await store.list();
        if (saved) await store.whenIdle(saved.id);
        const run = saved ? await store.load(saved.id) : flow.start(graph);
        return (await (message ? flow.send(run, message) : flow.drive(run))).reply;
      },
      [graph, message],
    );

  const [hello, driver, car, yes] = graph.example_messages;
  for (const message of [hello, driver]) await turn(message).then(() => page.reload());
  const lost = turn(car).catch(() => "lost");
  await poll(() => calls).toContain("recalls");
  await page.evaluate(async () => (await (await load()).openStore("test")).list());
  await page.reload();
  expect([await lost, await turn()]).toEqual(["lost", expect.stringContaining("540 euros")]);
  await page.reload();
  expect(await turn(yes)).toBe("You are covered, Ada, for 540 euros a year.");
  expect(calls.filter((what, index) => calls.indexOf(what) < index)).toEqual(["recalls"]);
});

test("a schedule fires once a tick with two tabs open, and goes on when one closes", async ({ built }) => {
  const ticks = [];
  await built.context.exposeFunction("fired", (second) => ticks.push(second));
  const pages = [await built.open(), await built.open()];
  await built.context.clock.install({ time: new Date("2030-01-01T07:59:00Z") });
  await built.context.clock.pauseAt(new Date("2030-01-01T07:59:30Z"));
  for (const page of pages) {
    await page.evaluate(async () => {
      const { Flow, openStore } = await load();
      const flow = new Flow({ store: await openStore("test") });
      const onRun = (run) => fired(`${run.status} ${new Date(run.events[0].at).toISOString().slice(11, 16)}`);
      await flow.schedule(
        { nodes: [{ id: "a", type: "constant" }] },
        { name: "morning", cron: "0,1 9 * * *", timeZone: "Europe/Paris", onRun },
      );
    });
  }
  const stored = () =>
    pages[1].evaluate(async () => (await (await (await load()).openStore("test")).list()).length);
  await built.context.clock.runFor(40_000);
  await poll(() => ticks).toEqual(["COMPLETED 08:00"]);
  await pages[0].close();
  await built.context.clock.runFor(60_000);
  await poll(() => ticks).toEqual(["COMPLETED 08:00", "COMPLETED 08:01"]);
  expect(await stored()).toBe(2);
});
