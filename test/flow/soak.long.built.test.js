import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";
import { workbench } from "../support/workbench.js";

const RUNS = Number(process.env.RUNS ?? 20);
const timeout = 120_000 + RUNS * 2000;
/** For code that is compiled as it warms up. Each run that stayed in memory would add a megabyte. */
const HEAP_ALLOWANCE = 2.5e6;
const MAX_WORKERS = 4;

/** What the page holds once its garbage is collected. */
async function holdings(page, cdp) {
  // The first collection runs finalizers, which free more.
  for (let i = 0; i < 2; i++) await cdp.send("HeapProfiler.collectGarbage");
  const { nodes, jsEventListeners } = await cdp.send("Memory.getDOMCounters");
  const { usedSize, backingStorageSize } = await cdp.send("Runtime.getHeapUsage");
  const locks = await page.evaluate(async () => Object.values(await navigator.locks.query()).flat().length);
  return {
    workers: page.workers().length,
    locks,
    nodes,
    listeners: jsEventListeners,
    heap: usedSize + backingStorageSize,
  };
}

/** Plays a round to warm up, and then enough for `runs` runs, which must leave nothing behind. */
async function soak({ built, annotate }, page, { runs, round, statuses }) {
  const cdp = await built.context.newCDPSession(page);
  const play = async () => expect(await round()).toEqual(statuses);
  await play();
  const before = await holdings(page, cdp);
  for (let done = 0; done < runs; done += statuses.length) await play();
  let after;
  await expect
    .poll(
      async () => {
        after = await holdings(page, cdp);
        const bounds = {
          workers: MAX_WORKERS,
          locks: 0,
          nodes: before.nodes,
          // The pool grows and shrinks, and a worker has three.
          listeners: before.listeners + 3 * Math.max(0, after.workers - before.workers),
          heap: before.heap + HEAP_ALLOWANCE,
        };
        return Object.entries(bounds).flatMap(([name, most]) =>
          after[name] > most ? `${name}: ${after[name]} > ${most}` : [],
        );
      },
      { timeout: 30_000 },
    )
    .toEqual([]);
  await annotate(JSON.stringify({ runs, before, after }));
}

async function workload(built, name) {
  const page = await built.open();
  await page.evaluate(async (name) => {
    globalThis.round = await (await importUrl("/test/support/workload.js"))[name]();
  }, name);
  return [page, () => page.evaluate(() => round())];
}

const [DONE, WAITING] = ["COMPLETED", "WAITING"];

test("runs of every kind leave nothing in the page", { timeout }, async ({ built, annotate }) => {
  const [page, round] = await workload(built, "throughLibrary");
  const statuses = [DONE, DONE, DONE, DONE, WAITING, DONE, WAITING, "FAILED", "CANCELLED", DONE];
  await soak({ built, annotate }, page, { runs: RUNS, round, statuses });
});

test("nor do elements that start other runs, or are removed", { timeout }, async ({ built, annotate }) => {
  const [page, round] = await workload(built, "throughElements");
  const statuses = [WAITING, "FAILED", DONE, DONE, WAITING];
  await soak({ built, annotate }, page, { runs: Math.max(15, RUNS / 5), round, statuses });
});

test("nor does the workbench, once they are deleted", { timeout }, async ({ built, annotate }) => {
  const server = await strictServer(({ messages }) =>
    js(messages[1].content.includes("<ask>") ? "await ask_user('Well?')" : "done(INPUTS.log.length)"),
  );
  onTestFinished(server.close);
  const app = workbench(await built.open("/dist/site/"));
  await app.useServer(`${server.url}/run/ok`);
  // In the page, since Playwright's locators keep the elements that they have seen.
  const play = (task, status) =>
    app.page.evaluate(
      async ([task, status]) => {
        const root = document.querySelector("tabloom-workbench").shadowRoot;
        const until = async (find) => {
          for (let frames = 0; !find(); frames++) {
            if (frames > 2000)
              throw new Error(`The screen stays at: ${root.querySelector("main").textContent}`);
            await new Promise(requestAnimationFrame);
          }
          return find();
        };
        const button = (name) => () =>
          [...root.querySelectorAll("button:enabled")].find(
            (one) => (one.ariaLabel ?? one.textContent.trim()) === name,
          );
        const files = new DataTransfer();
        files.items.add(new File([crypto.randomUUID().repeat(30_000)], "log"));
        const picker = await until(() => root.querySelector("main input[type=file]"));
        Object.assign(picker, { files: files.files }).dispatchEvent(new Event("input"));
        Object.assign(root.querySelector("textarea"), { value: task }).dispatchEvent(new Event("input"));
        await new Promise(requestAnimationFrame);
        (await until(button("Ask"))).click();
        await until(() => root.querySelector(".status")?.textContent.includes(status));
        (await until(button("Delete this run"))).click();
        (await until(button("Dismiss"))).click();
        await until(() => !button("Delete this run")());
        return status;
      },
      [task, status],
    );
  const round = async () => [await play("<count>", "Completed"), await play("<ask>", "Waiting")];
  await soak({ built, annotate }, app.page, {
    runs: Math.max(4, RUNS / 10),
    round,
    statuses: ["Completed", "Waiting"],
  });
});

test("a worker keeps only so many checkpoints, and they keep no inputs in the page", async ({ built }) => {
  const page = await built.open();
  await page.evaluate(async () => {
    // Only a slow cell earns a checkpoint, and by this clock every cell is slow.
    let now = 0;
    performance.now = () => ++now * 1000;
    const inputs = { text: "Mine." };
    const sandbox = (await load()).quickJs({ workers: 1 }).open({ id: "a", inputs, seed: "s", memoryMb: 64 });
    const cell = (number) => ({ number, code: "1", tools: [], clock: [], outputLimit: 100 });
    const slices = Array.from({ length: 300 }, (_, n) => ({ cell: cell(n), results: [], timeoutMs: 30_000 }));
    globalThis.checkpoints = (await sandbox.run(slices)).map(({ checkpoint }) => checkpoint);
    globalThis.inputs = new WeakRef(inputs);
    sandbox.close();
  });
  await page.requestGC();
  expect(await page.evaluate(() => [inputs.deref(), checkpoints.map((one) => Boolean(one.open()))])).toEqual([
    undefined,
    [...Array(44).fill(false), ...Array(256).fill(true)],
  ]);
});
