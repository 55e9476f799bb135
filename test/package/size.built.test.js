import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";

/** A page, and the library's files that it has asked for. */
async function watched(built) {
  const page = await built.open();
  const files = new Set();
  page.on("request", (request) => files.add(new URL(request.url()).pathname.slice(1)));
  const fetched = () => [...files].filter((file) => file.startsWith("dist/lib/"));
  const bytes = () => fetched().reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
  return { page, fetched, bytes };
}

test("an agent's first answer fetches at most 450 kB of gzip", async ({ built, annotate }) => {
  const { page, fetched, bytes } = await watched(built);
  const answer = await page.evaluate(async () => {
    const { Flow, scripted } = await load();
    return new Flow({ model: scripted(["done(6 * 7)"]) }).run("What is six times seven?");
  });
  await annotate(`${bytes()} bytes`);
  expect([answer, fetched().some((file) => file.endsWith(".wasm"))]).toEqual([42, true]);
  expect(bytes()).toBeLessThanOrEqual(450_000);
});

test("elements.js is at most 85 kB of gzip with a <tabloom-run> shown", async ({ built, annotate }) => {
  const { page, bytes } = await watched(built);
  await page.evaluate(() =>
    importUrl("/dist/lib/elements.js").then(
      () => void document.body.append(document.createElement("tabloom-run")),
    ),
  );
  await page.getByLabel("Task").waitFor();
  await annotate(`${bytes()} bytes`);
  expect(bytes()).toBeGreaterThan(0);
  expect(bytes()).toBeLessThanOrEqual(85_000);
});

test("QuickJS is fetched for the first graph that has code, and for none before", async ({ built }) => {
  const { page, fetched } = await watched(built);
  const run = (nodes) =>
    page.evaluate(async (nodes) => {
      const { Flow, openStore } = await load();
      const flow = new Flow({ model: () => "Hello.", store: await openStore() });
      return (await flow.drive(flow.start({ nodes }))).status;
    }, nodes);
  const ofQuickJs = () => fetched().filter((file) => /\.wasm$|\/pool-/.test(file));

  expect(
    await run([
      { id: "a", type: "llmCall" },
      { id: "b", type: "prompt", config: { content: "Hi." } },
      { id: "c", type: "chat", config: { prompt: "Hi." } },
    ]),
  ).not.toBe("FAILED");
  expect([ofQuickJs(), page.workers()]).toEqual([[], []]);
  expect(await run([{ id: "a", type: "code", config: { code: "return {}" } }])).toBe("COMPLETED");
  expect(ofQuickJs()).toHaveLength(2);
});

test("the TypeScript parser is fetched for the first cell that has types, and for none before", async ({
  built,
}) => {
  const { page, fetched } = await watched(built);
  const run = (cell) =>
    page.evaluate(async (cell) => {
      const { Flow, scripted } = await load();
      return new Flow({ model: scripted([cell]) }).run("What is six times seven?");
    }, cell);
  const isFetched = () => fetched().some((file) => file.includes("/rewrite.worker"));

  expect([await run("done(6 * 7)"), isFetched()]).toEqual([42, false]);
  expect([await run("const n: number = 42; done(n)"), isFetched()]).toEqual([42, true]);
});
