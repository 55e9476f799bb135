// npm run bench [-- TEXT]: times the workloads whose names have the text, each in new browsers with a profile on disk.
import { readFile } from "node:fs/promises";
import { cpus } from "node:os";
import { openBuilt } from "../support/built.js";

const REPEATS = Number(process.env.REPEATS ?? 3);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The proportional memory of all of the browser's processes, in MB. Linux only. */
async function memoryOf(session) {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const rollups = await Promise.all(
    processInfo.map(({ id }) => readFile(`/proc/${id}/smaps_rollup`, "utf8").catch(() => "")),
  );
  return rollups.reduce((sum, text) => sum + Number(/^Pss:\s+(\d+)/m.exec(text)?.[1] ?? 0) / 1024, 0);
}

async function inNewBrowser(work) {
  const built = await openBuilt();
  try {
    const [page] = built.context.pages();
    await page.goto(built.url);
    await page.evaluate(
      "import('/test/bench/workloads.js').then((module) => Object.assign(globalThis, module))",
    );
    return await work(page, await built.context.browser().newBrowserCDPSession());
  } finally {
    await built.close();
  }
}

async function time(page, name) {
  return page.evaluate(async (name) => {
    const work = await workloads[name]();
    await new Promise((resolve) => setTimeout(resolve, 200));
    // The longest that a timer had to wait: how long the page was frozen.
    let [last, stall] = [performance.now(), 0];
    const tick = () => {
      stall = Math.max(stall, performance.now() - last);
      last = performance.now();
    };
    const timer = setInterval(tick, 4);
    const began = performance.now();
    await work();
    tick();
    clearInterval(timer);
    return { ms: performance.now() - began, stall };
  }, name);
}

/** Sampling memory slows a run, so it has one of its own. */
async function peakMemory(page, session, name) {
  let running = true;
  const timed = time(page, name).finally(() => {
    running = false;
  });
  let peak = 0;
  while (running) peak = Math.max(peak, await memoryOf(session));
  await timed;
  return peak;
}

const { names, idle } = await inNewBrowser(async (page, session) => ({
  names: await page.evaluate(() => Object.keys(workloads)),
  idle: await memoryOf(session),
}));
console.log(`${cpus().length} cores, ${cpus()[0].model}. An idle browser takes ${Math.round(idle)} MB.\n`);
console.log("| Work | Time, ms | Longest freeze, ms | Peak memory, MB |\n|---|--:|--:|--:|");
for (const name of names.filter((name) => name.includes(process.argv[2] ?? ""))) {
  const runs = [];
  while (runs.length < REPEATS) runs.push(await inNewBrowser((page) => time(page, name)));
  const memory = await inNewBrowser((page, session) => peakMemory(page, session, name));
  const figures = [median(runs.map(({ ms }) => ms)), median(runs.map(({ stall }) => stall)), memory];
  console.log(
    `| ${name} | ${figures.map((figure) => Math.round(figure).toLocaleString("en")).join(" | ")} |`,
  );
}
