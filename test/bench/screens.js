// npm run bench:screens: the longest task while a large run is opened, scrubbed and scrolled in the workbench.
import { openBuilt } from "../support/built.js";

const RUNS = {
  "1,000 agents": async () => {
    const { Flow, openStore, scripted } = await load();
    const model = scripted({
      root: ["done((await launch_subagents(Array(1000).fill({ query: 'q' }))).length)"],
      "*": ["print(1)", "print(2)", "done(3)"],
    });
    const flow = new Flow({ model, store: await openStore(), limits: { tokens: 1e9, agents: 1e4 } });
    const { id, events } = await flow.drive(flow.start("A large run"));
    return [id, events.length];
  },
  "A graph of 300 nodes": async () => {
    const { Flow, openStore } = await load();
    const nodes = Array.from({ length: 300 }, (_, n) => ({
      id: `n${n}`,
      type: n < 15 ? "constant" : "historyLog",
      config: { max_entries: 1 },
    }));
    const edges = nodes.slice(15).map(({ id }, n) => ({
      source: `n${n}`,
      sourceHandle: n < 15 ? "value" : "history",
      target: id,
      targetHandle: "entry",
    }));
    const flow = new Flow({ store: await openStore() });
    const { id, events } = await flow.drive(flow.start({ nodes, edges }));
    return [id, events.length];
  },
};

/** The longest that a timer had to wait. */
async function freezeDuring(page, work) {
  await page.evaluate(() => {
    let last = performance.now();
    globalThis.stall = 0;
    clearInterval(globalThis.timer);
    globalThis.timer = setInterval(() => {
      [globalThis.stall, last] = [Math.max(globalThis.stall, performance.now() - last), performance.now()];
    }, 4);
  });
  await work();
  await page.waitForTimeout(300);
  return Math.round(await page.evaluate(() => globalThis.stall));
}

async function drag(page, locator, [fromX, y], toX) {
  const box = await locator.boundingBox();
  await page.mouse.move(box.x + box.width * fromX, box.y + box.height * y);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * toX, box.y + box.height * y, { steps: 60 });
  await page.mouse.up();
}

console.log("| Run | Events | Opening | Scrubbing | Scrolling | Panning |\n|---|--:|--:|--:|--:|--:|");
for (const [name, make] of Object.entries(RUNS)) {
  const built = await openBuilt();
  const page = await built.open();
  const [id, events] = await page.evaluate(make);
  await page.goto(`${built.url}/dist/site/`);
  const [list, canvas] = [page.locator(".tree .rows"), page.getByRole("region", { name: "Canvas" })];
  const figures = [
    await freezeDuring(page, async () => {
      await page.evaluate((id) => location.assign(`#/run/${id}`), id);
      await page.waitForTimeout(2000);
    }),
    await freezeDuring(page, () => drag(page, page.getByLabel("Timeline"), [0.99, 0.5], 0.3)),
    await freezeDuring(page, async () => {
      await list.hover();
      for (let turn = 0; turn < 60; turn++) await page.mouse.wheel(0, turn < 30 ? 400 : -400);
    }),
    (await canvas.count()) ? await freezeDuring(page, () => drag(page, canvas, [0.9, 0.02], 0.1)) : "",
  ];
  console.log(`| ${name} | ${events.toLocaleString("en")} | ${figures.join(" | ")} |`);
  await built.close();
}
