import { readFile } from "node:fs/promises";
import { inflateRawSync } from "node:zlib";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { echoServer } from "../support/echo-server.js";
import { editor } from "../support/editor.js";
import { keyFor, MARK, withKeys } from "../support/keys.js";

async function startEcho() {
  const echo = await echoServer();
  onTestFinished(echo.close);
  return echo.url;
}

/** What the page's scripts log. The browser's own lines about failed requests have no arguments. */
function consoleOf(page) {
  const lines = [];
  page.on("console", (message) => message.args().length > 0 && lines.push(message.text()));
  return lines;
}

/** The markup, shadow roots included, and all that outlasts the tab. */
function tracesIn(page) {
  return page.evaluate(async () => {
    const markup = (root) =>
      [
        root.innerHTML,
        ...[...root.querySelectorAll("*")].map((one) => one.shadowRoot && markup(one.shadowRoot)),
      ].join("");
    const settled = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const rows = [];
    for (const { name } of await indexedDB.databases()) {
      const database = await settled(indexedDB.open(name));
      for (const table of database.objectStoreNames)
        rows.push(await settled(database.transaction(table).objectStore(table).getAll()));
      database.close();
    }
    return {
      markup: markup(document.documentElement),
      database: JSON.stringify(rows),
      kept: JSON.stringify([localStorage, location.href]),
    };
  });
}

const textOf = (zip) =>
  Object.entries(unzipSync(zip))
    .map(([path, bytes]) => path + (path.endsWith(".zip") ? textOf(bytes) : strFromU8(bytes)))
    .join();

function expectHidden(places) {
  for (const [place, text] of Object.entries(places)) expect(text, place).not.toContain(MARK);
  expect([places.markup, places.database]).toEqual(Array(2).fill(expect.stringContaining("[redacted]")));
}

test("echoed keys are nowhere in the workbench, its database, its kept settings, a backup or a link", async ({
  built,
}) => {
  const url = await startEcho();
  const app = editor(await built.open("/dist/site/"));
  const logged = consoleOf(app.page);
  await app.useServer(withKeys(url, "model"), keyFor("model"));
  await app.press("Settings");
  await app.press("List");
  await app.status("suggests 1 model");
  const listed = (await tracesIn(app.page)).markup;
  await app.press("Tools");
  await app.press("Add a server");
  await app.page.getByLabel("Prefix").fill("shop");
  await app.page.getByLabel("URL", { exact: true }).fill(withKeys(url, "mcp"));
  await app.press("Test");
  await app.status("It offers 2 tools");
  const offered = (await tracesIn(app.page)).markup;
  await app.press("Save");
  await app.ask("Echo.");
  expect(await app.answer()).toContain("heard");
  const traces = await tracesIn(app.page);

  await app.press("Settings");
  await app.press("Storage");
  const [download] = await Promise.all([app.page.waitForEvent("download"), app.press("Back up")]);
  const backup = textOf(await readFile(await download.path()));
  await app.press("Save");
  await app.import({ nodes: [{ id: "ask", type: "llmCall" }] });
  await app.press("Share");
  const link = await app.page.getByLabel("Link").inputValue();
  const shared = inflateRawSync(Buffer.from(link.split("/").at(-1), "base64url")).toString();
  expect(backup).toContain(`${url.replace("//", "//YOUR-KEY@")}/YOUR-KEY/model?key=YOUR-KEY`);
  expect(backup).toContain("[redacted]");
  expectHidden({ ...traces, listed, offered, backup, shared, console: logged.join() });

  const later = editor(await built.open("/dist/site/"));
  await later.page.getByText("shop: Its URL was kept without its key").waitFor();
});

test("a visitor's echoed key is nowhere in a <tabloom-run>, its events or its store", async ({ built }) => {
  const url = await startEcho();
  const app = editor(await built.open());
  const logged = consoleOf(app.page);
  await app.page.evaluate(async () => {
    await importUrl("/dist/lib/elements.js");
    document.body.innerHTML = '<tabloom-run store="embedded"></tabloom-run>';
    globalThis.told = [];
    document.addEventListener("tabloom-token", ({ detail }) => told.push(detail.text));
    document.addEventListener("tabloom-event", ({ detail }) => told.push(JSON.stringify(detail.event)));
    document.querySelector("tabloom-run").start("Echo.");
  });
  await app.page.getByLabel("Provider").selectOption("openai-compatible");
  await app.page.getByLabel("Base URL").fill(withKeys(url, "model"));
  await app.page.getByLabel("Model", { exact: true }).fill("m");
  await app.page.getByLabel("API key").fill(keyFor("model"));
  const form = (await tracesIn(app.page)).markup;
  await app.press("Use this model");
  await app.status("Completed");
  await app.page.evaluate(() => document.querySelector("tabloom-run").start("Refuse.").then(Boolean));
  await app.page.getByText("refused the API key").first().waitFor();
  const told = await app.page.evaluate(() => told.join("") + JSON.stringify(sessionStorage));
  expectHidden({ ...(await tracesIn(app.page)), form, told, console: logged.join() });
});

test("a key that one tab has had forgotten is not written back by another's Save", async ({ built }) => {
  const first = editor(await built.open("/dist/site/"));
  const remember = (app) => app.page.getByLabel("Remember keys");
  const kept = (app = first) => app.page.evaluate(() => JSON.stringify(localStorage));
  await first.useServer(`${built.url}/v1`, keyFor("model"));
  await first.press("Settings");
  await remember(first).check();
  await first.press("Save");
  await first.press("Settings");
  await first.press("Save");
  expect(await kept()).toContain(MARK);

  const second = editor(await built.open("/dist/site/"));
  for (const forget of [(app) => app.page.getByLabel("API key").fill(""), (app) => remember(app).uncheck()]) {
    await first.press("Settings");
    await second.press("Settings");
    await forget(second);
    await second.press("Save");
    await expect.poll(kept, { timeout: 30_000 }).not.toContain(MARK);
    await first.press("Save");
    await first.press("Settings");
    expect(await kept()).not.toContain(MARK);
    await remember(first).check();
    await first.press("Save");
    await expect.poll(() => kept(second), { timeout: 30_000 }).toContain(MARK);
  }
});

test("a restored backup moves no key, raises no budget, and connects to no server that is not switched on", async ({
  built,
}) => {
  const url = await startEcho();
  const requests = [];
  built.context.on("request", (request) => request.url().startsWith(url) && requests.push(request.url()));
  const app = editor(await built.open("/dist/site/"));
  const model = {
    provider: "openai-compatible",
    model: "m",
    apiKey: "",
    baseUrl: url,
    region: "",
    contextTokens: 0,
  };
  const extra = {
    models: ["default", "fast"].map((name) => ({ ...model, name })),
    servers: [{ name: "shop", url: `${url}/mcp`, apiKey: "", needsApproval: false, isOff: false }],
    tokens: 1e12,
    rememberKey: true,
  };
  const index = { version: 1, runs: [], graphs: [], records: [], memories: [], receipts: [], extra };
  const buffer = Buffer.from(zipSync({ "backup.json": strToU8(JSON.stringify(index)) }));
  await app.useServer(`${built.url}/v1`, keyFor("model"));
  await app.press("Settings");
  await app.press("Storage");
  await app.page.getByLabel("Restore").setInputFiles({ name: "b.zip", mimeType: "application/zip", buffer });
  await app.status(`“fast” (${new URL(url).host})`);
  await app.press("Save");
  expect(await app.page.evaluate(() => JSON.parse(sessionStorage["tabloom:settings:1"]))).toMatchObject({
    models: [
      { baseUrl: `${built.url}/v1`, apiKey: keyFor("model") },
      { baseUrl: url, apiKey: "" },
    ],
    servers: [{ needsApproval: true }],
    tokens: 2_000_000,
    rememberKey: false,
  });
  // A run waits for every connection that is being made.
  await app.import({ nodes: [{ id: "one", type: "constant" }] });
  await app.press("Run");
  await app.status("Completed");
  expect(requests).toEqual([]);

  await app.press("Settings");
  await app.press("Tools");
  await app.page.getByLabel("Connect to it").check();
  await Promise.all([app.page.waitForRequest(`${url}/mcp`), app.press("Save")]);
});
