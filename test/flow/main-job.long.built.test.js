// The job that Tabloom is for, through a bad hour at the provider. For a file of your own: FILE=… MATCH=… vitest run main-job
import { readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { meteredServer } from "../support/metered-server.js";
import { js } from "../support/scripted.js";
import { workbench } from "../support/workbench.js";

const QUERIES = 2000;
const { FILE, MATCH = " ERROR " } = process.env;

/** What the scripted model is asked to judge of a line. */
const isWanted = (line) => line.length % 3 === 0;

async function generatedLog(folder) {
  const lines = Array.from({ length: 500_000 }, (_, n) => {
    const level = n % 41 === 0 ? "ERROR" : "INFO";
    const time = new Date(1.7e12 + n * 977).toISOString();
    return `${time} ${level} worker-${n % 37} order=${(n * 7919) % 1_000_003} took ${n % 1301} ms to reach Košice`;
  });
  await writeFile(join(folder, "orders.log"), lines.join("\r\n"));
  return join(folder, "orders.log");
}

const CELLS = [
  `const lines = Object.values(INPUTS)[0].split("\\n").filter((line) => line.includes(${JSON.stringify(MATCH)}));
   await Promise.race(["slow", "quick"].map((pace) => llm_query(pace + "\\n" + lines.slice(0, 500).join("\\n"))))`,
  `const parts = Array.from({ length: ${QUERIES} }, () => []);
   lines.forEach((line, i) => parts[i % parts.length].push(line));
   const counts = await llm_query_batched(parts.map((part, i) => i + "\\n" + part.join("\\n")));
   done(counts.reduce((sum, count) => sum + Number(count), 0))`,
  `const isWanted = ${isWanted};
   done(counts.reduce((sum, count, i) => sum + (count instanceof Error ? parts[i].filter(isWanted).length : Number(count)), 0))`,
];

test("2,000 queries over 40 MB give the exact count, with no click, through limits, cuts and an outage", {
  timeout: 360_000,
}, async ({ built, annotate }) => {
  const file = FILE ?? (await generatedLog(built.profile));
  const text = await readFile(file, "utf8");
  expect(text.length).toBeGreaterThan(40_000_000);
  const expected = text.split(/\r?\n/).filter((line) => line.includes(MATCH) && isWanted(line)).length;

  const [answered, repeated, broken] = [new Set(), [], new Set()];
  const server = await meteredServer(
    (messages) => {
      if (messages.length > 1) return { text: js(CELLS[messages.length / 2 - 1]) };
      const [name, ...lines] = messages[0].content.split("\n");
      if (Number.isNaN(Number(name))) return { text: "0", ending: name === "slow" ? "hang" : "stop" };
      if (answered.has(name)) repeated.push(name);
      if (name % 50 === 7 && !broken.has(name) && broken.add(name))
        return { text: "1", ending: name % 100 === 7 ? "cut" : "reset" };
      if (name === "1000" && !broken.has(name) && broken.add(name)) {
        server.goAway(20_000);
        return { text: "", ending: "hang" };
      }
      answered.add(name);
      if (name % 700 === 99) return { text: "", ending: "content_filter" };
      return { text: String(lines.filter(isWanted).length) };
    },
    { burst: 200 },
  );
  onTestFinished(server.close);

  const app = workbench(await built.open("/dist/site/"));
  app.page.setDefaultTimeout(240_000);
  await app.useServer(server.url);
  await app.page.getByLabel("Add files").setInputFiles(file);
  await app.page.locator(".chip", { hasText: basename(file) }).waitFor();
  await app.ask("How many of these went wrong?");
  await app.page.getByText(/^[\d,]+ of 2,000, \d failed/).waitFor();
  await app.page.getByText("waiting for the server to come back").waitFor();
  expect(await app.answer()).toBe(String(expected));
  await app.page.getByText("3 queries failed").waitFor();
  expect([answered.size, repeated, broken.size]).toEqual([QUERIES, [], 41]);

  const counted = await app.page.evaluate(async () => {
    const store = await (await load()).openStore();
    const { usage } = await store.load((await store.list())[0].id);
    return usage.inputTokens + usage.outputTokens;
  });
  const { billed, limited } = server.tally;
  await annotate(
    `${expected} lines; ${counted} tokens counted of ${billed} billed; ${limited} times limited`,
  );
  expect(limited).toBeGreaterThan(0);
  expect(Math.abs(counted / billed - 1)).toBeLessThan(0.05);
});
