// A log of 2 GB, picked from disk: what reading and searching it take, beside a bare regular expression.
import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";
import { workbench } from "../support/workbench.js";
import { figure, inNewBrowser, median, pageFor, printHead, printRow, time, watchFreezes } from "./measure.js";
import { watchMemory } from "./memory.js";

const MEGABYTES = Number(process.env.MEGABYTES ?? 2048);
const REPEATS = Number(process.env.REPEATS ?? 3);

const PATTERNS = [
  ["a word on a few lines", "OutOfMemory", ""],
  ["the same in any case", "outofmemory", "i"],
  ["a pattern on a few lines", String.raw`status=5\d\d\s+took=9\d{3}ms`, ""],
  ["a pattern with a negated class", "user=[^ ]+7 .*OutOfMemory", ""],
  ["a word on a tenth of the lines", "WARN", ""],
];

async function writeLog(path) {
  const file = await open(path, "w");
  let line = 0;
  for (let bytes = 0; bytes < MEGABYTES * 2 ** 20; ) {
    const lines = Array.from({ length: 10_000 }, () => {
      const isRare = ++line % 200_003 === 0;
      const time = new Date(1.8e12 + line * 37).toISOString();
      const outcome = isRare ? "status=503 took=9001ms OutOfMemory" : `status=200 took=${line % 977}ms`;
      return `${time} ${line % 10 ? "INFO" : "WARN"} user=u${(line * 7919) % 100_003} path=/api/orders/${line} ${outcome}\n`;
    });
    bytes += (await file.write(lines.join(""))).bytesWritten;
  }
  await file.close();
  return line;
}

export async function files(isWanted) {
  const folder = await mkdtemp(join(tmpdir(), "tabloom-log-"));
  const path = join(folder, "app.log");
  const lines = await writeLog(path);
  printHead(
    `A log of ${figure(MEGABYTES)} MB and ${figure(lines)} lines`,
    "Work",
    "ms",
    "Bare, ms",
    "Ratio",
    "Memory over idle, MB",
    "Freeze, ms",
  );
  try {
    await inNewBrowser((built) => inLibrary(built, path, lines, isWanted));
    if (isWanted("Workbench")) await inNewBrowser((built) => inWorkbench(built, path, lines));
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function inLibrary(built, path, lines, isWanted) {
  const page = await pageFor(built, "page/files");
  await page.setInputFiles("#file", path);
  const memory = await watchMemory(built);
  const measure = async (name, ...args) => {
    await page.evaluate(
      ([name, args]) => Object.assign(globalThis, { task: [name, args] }) && null,
      [name, args],
    );
    memory.takePeak();
    return { ...(await time(page)), megabytes: memory.takePeak(), found: await page.evaluate(() => found) };
  };
  const row = (title, { ms, megabytes, freeze }, bareMs) =>
    printRow(
      title,
      ms,
      bareMs ?? "",
      bareMs ? `${(ms / bareMs).toFixed(2)}×` : "",
      Math.round(megabytes),
      Math.round(freeze),
    );
  const cell = (code) => measure("cell", code);

  row("From the File to a first answer, read and stored", await measure("start"));
  row(
    "`read_lines`, 100 near the end",
    await cell(`done(await read_lines({ path: "log", start: ${lines - 199}, end: ${lines - 100} }))`),
  );
  // Memory is measured first, since the garbage of the bare runs would count as Tabloom's.
  const greps = [];
  for (const [title, pattern, flags] of PATTERNS.filter(([title]) => isWanted(title))) {
    const args = JSON.stringify({ pattern, ignore_case: flags === "i", count: title.includes("tenth") });
    const code = `const r = await grep(${args}); done(r.count ?? r.matches.length)`;
    greps.push({ title, pattern, flags, code, first: await cell(code) });
  }
  if (isWanted("search")) row("`search`", await cell(`done(await search("OutOfMemory orders"))`));
  for (const { title, pattern, flags, code, first } of greps) {
    const ours = [];
    const bare = [];
    while (ours.length < REPEATS) {
      ours.push(await cell(code));
      bare.push(await measure("bare", pattern, flags));
    }
    if (first.found !== bare[0].found)
      throw new Error(`grep found ${first.found}, and the bare one ${bare[0].found}.`);
    const [ms, bareMs] = [ours, bare].map((runs) => median(runs.map((run) => run.ms)));
    const freeze = Math.max(...[first, ...ours].map((run) => run.freeze));
    row(`\`grep\`, ${title}`, { ms, megabytes: first.megabytes, freeze }, bareMs);
  }
  memory.stop();
}

async function inWorkbench(built, path, lines) {
  const cell = `const [{ line }] = (await grep({ pattern: "orders/${lines - 5} " })).matches; done(await read_lines({ path: "app.log", start: line, end: line }))`;
  const server = await strictServer(() => js(cell));
  const app = workbench(await built.open("/dist/site/"));
  const { page } = app;
  page.setDefaultTimeout(120_000);
  await app.useServer(`${server.url}/big/ok`);
  const memory = await watchMemory(built);
  const row = async (title, work) => {
    await watchFreezes(page);
    const began = performance.now();
    await work();
    const ms = performance.now() - began;
    printRow(
      `Workbench: ${title}`,
      ms,
      "",
      "",
      Math.round(memory.takePeak()),
      Math.round(await page.evaluate(() => stopWatching())),
    );
  };
  await row("from the pick to the chip", async () => {
    await page.getByLabel("Add files").setInputFiles(path);
    await app.chip("app.log").waitFor();
  });
  await row("from Ask to the answer, with one `grep`", async () => {
    await app.ask("Find the order.");
    if (!(await app.answer()).includes(`orders/${lines - 5} `)) throw new Error("The answer is wrong.");
  });
  await row("the viewer, at 20 lines far apart", async () => {
    await app.chip("app.log").click();
    for (let part = 1; part <= 20; part++) {
      const line = Math.floor((lines * part) / 20);
      await page.getByLabel("Go to line").fill(String(line));
      await page.keyboard.press("Enter");
      await app.viewer.getByText(`orders/${line} `).waitFor();
    }
  });
  memory.stop();
  await server.close();
}
