import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import sirv from "sirv";
import { describe, expect, onTestFinished, test } from "vitest";
import { CSP, openBuilt } from "../support/built.js";
import { editor } from "../support/editor.js";
import { docx } from "../support/files/document.js";
import { pdf } from "../support/files/pdf.js";
import { serve } from "../support/http.js";
import { tinyModel } from "../support/tiny-model.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });
const HUB = "https://huggingface.co";
const PATH = "/some/where/";
const CORS = { "access-control-allow-origin": "*" };

/** A promise, and the way to resolve it. */
function gate() {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  return [released, release];
}

async function browser(options) {
  const built = await openBuilt(options);
  onTestFinished(async () => {
    await built.close();
    expect(built.problems).toEqual([]);
  });
  return built;
}

/** A static host with a folder under a sub-path, and an empty page at its root. Nothing stays in the HTTP cache. */
async function host(folder, csp = `${CSP} ${HUB}`) {
  const site = { folder, requests: [], before() {} };
  const server = await serve(async (request, response) => {
    site.requests.push(request.url);
    await site.before(request.url);
    const headers = { ...CORS, "content-security-policy": csp, "cache-control": "no-store" };
    for (const header of Object.entries(headers)) response.setHeader(...header);
    if (!request.url.startsWith(PATH)) return response.setHeader("content-type", "text/html").end("<p>");
    request.url = request.url.slice(PATH.length - 1);
    sirv(site.folder, { dev: true })(request, response);
  });
  onTestFinished(server.close);
  return Object.assign(site, server);
}

/** Answers for Hugging Face inside the browser, and gives the paths that were fetched with GET. */
async function standInHub(context, files) {
  const paths = [];
  await context.route(`${HUB}/**`, async (route) => {
    const { pathname } = new URL(route.request().url());
    if (route.request().method() === "GET") paths.push(pathname);
    const body = await files[pathname];
    const headers = { ...CORS, "content-length": `${body?.length ?? 0}` };
    return route.fulfill({ status: body ? 200 : 404, headers, body });
  });
  return paths;
}

describe("the site", () => {
  async function visit(site, context) {
    const page = await (context ?? (await browser({ serviceWorkers: "allow" })).context).newPage();
    await page.goto(site.url + PATH);
    return editor(page);
  }
  const controlled = ({ page }) =>
    poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);
  /** A visit that goes on "before" or "after" the service worker has begun. `release` lets it begin. */
  async function firstVisit(when) {
    const site = await host("dist/site");
    const [released, release] = gate();
    if (when === "before") site.before = (url) => url.endsWith("/sw.js") && released;
    const app = await visit(site);
    if (when === "after") await controlled(app);
    return { site, app, release };
  }
  const wllamaRequests = (site) => site.requests.filter((url) => /wllama.*wasm/.test(url));
  const cachedUrls = ({ page }) =>
    page.evaluate(async () => {
      const keys = await Promise.all(
        (await caches.keys()).map(async (name) => (await caches.open(name)).keys()),
      );
      return keys.flat().map(({ url }) => url);
    });
  const cachedWllama = async (app) =>
    (await cachedUrls(app)).flatMap((url) => /(\w+)\/wllama.*wasm/.exec(url)?.[1] ?? []);
  const cachedReaders = async (app) =>
    (await cachedUrls(app)).flatMap((url) => /readers\/([a-z0-9]+)/.exec(url)?.[1] ?? []).sort();
  async function addScan(app) {
    await app.attach("scan.pdf", pdf([{ scan: "fax" }]));
    await app.page.getByText("PDF, 1 page").waitFor();
  }
  async function pickModel(app) {
    await app.press("Settings");
    await app.page.getByLabel("Provider").selectOption("wllama");
    const file = { name: "my model.gguf", mimeType: "application/octet-stream", buffer: tinyModel() };
    await app.page.getByLabel("Pick a file").setInputFiles(file);
    await app.status("The model answered.");
    await app.press("Save");
  }
  async function askModel(app) {
    await app.page.goto(app.page.url().split("#")[0]);
    await app.ask("What is six times seven?");
    return app.answer();
  }

  test("is installable, and after one visit runs the demo and a graph offline, with no wllama fetched", async () => {
    const site = await host("dist/site");
    const app = await visit(site, (await browser({ whole: true, serviceWorkers: "allow" })).context);
    await controlled(app);
    const devTools = await app.page.context().newCDPSession(app.page);
    expect(await devTools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });
    const { errors, manifest } = await devTools.send("Page.getAppManifest");
    expect([errors, manifest.startUrl, manifest.scope]).toEqual([[], site.url + PATH, site.url + PATH]);
    expect(wllamaRequests(site)).toEqual([]);
    expect(site.requests.filter((url) => /readers\/|anydoc/.test(url))).toEqual([]);

    await site.close();
    await app.page.goto(`${site.url}${PATH}?from=a-link`);
    await app.page.getByRole("button", { name: "Run the demo" }).click();
    await app.answer();
    await app.page.goto(site.url + PATH);
    await app.page.getByRole("button", { name: "Support triage" }).click();
    await app.answer();
    await app.import({ nodes: [{ id: "one", type: "constant", config: { value: 1 } }] });
    await app.node("one").waitFor();
  });

  test.for(["before", "after"])(
    "opens a saved run and finishes an agent offline, on a model picked %s the service worker began",
    async (when) => {
      const { site, app, release } = await firstVisit(when);
      await pickModel(app);
      await app.ask("The first task");
      expect(await app.answer()).toBe("42");
      release();
      await poll(() => cachedWllama(app)).toEqual(["assets"]);

      await site.close();
      await app.page.reload();
      expect(await app.answer()).toBe("42");
      expect(await askModel(app)).toBe("42");
      await poll(() => app.runs.count()).toBe(2);
    },
  );

  test.for(["before", "after"])(
    "reads a scan offline, if one was read %s the service worker began",
    async (when) => {
      const { site, app, release } = await firstVisit(when);
      await addScan(app);
      release();
      await poll(() => cachedReaders(app)).toEqual(["jbig2", "pdf"]);

      await site.close();
      await app.page.reload();
      await addScan(app);
      await app.attach("app.log", "A line");
      await app.page.getByText("text, 1 line").waitFor();
      await app.attach("a.docx", docx(["Text"]));
      expect(await app.alert()).toMatch(/a\.docx.*Check the connection/);
    },
  );

  test("once installed, reads a first PDF offline", async () => {
    const site = await host("dist/site");
    const app = await visit(site);
    await controlled(app);
    await app.page.evaluate('dispatchEvent(new Event("appinstalled"))');
    await poll(() => cachedReaders(app)).toEqual(expect.arrayContaining(["pdf", "anydoc", "workbook"]));
    await site.close();
    await app.page.reload();
    await addScan(app);
  });

  test("keeps an open run on its version, and takes the next once its tabs close", async () => {
    // Every file of the next version has another address, and the host keeps none of the old ones.
    const next = await mkdtemp(join(tmpdir(), "tabloom-"));
    onTestFinished(() => rm(next, { recursive: true }));
    const vite = ["node_modules/vite/bin/vite.js", "build", "--assetsDir", "next", "--outDir", next];
    await promisify(execFile)(process.execPath, vite, { env: { ...process.env, NODE_ENV: "production" } });
    const versionOf = ({ page }) => page.locator("script[src]").first().getAttribute("src");

    const site = await host("dist/site");
    const app = await visit(site);
    await controlled(app);
    await addScan(app);
    await app.page.reload();
    await pickModel(app);
    await app.page.getByRole("button", { name: "Run the demo" }).click();
    await app.press("Pause");
    await app.status("Paused");
    await app.page.evaluate("globalThis.isSameLoad = true");

    site.folder = next;
    const context = app.page.context();
    const second = await visit(site, context);
    await second.page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await second.status("A new version is ready");
    await app.status("A new version is ready");
    expect(await versionOf(second)).toContain("/assets/");
    await app.press("OK");
    await app.press("Continue");
    await app.answer();
    await app.import({ nodes: [{ id: "one", type: "constant", config: { value: 1 } }] });
    await app.node("one").waitFor();
    expect(await app.page.evaluate("isSameLoad")).toBe(true);
    expect(await askModel(second)).toBe("42");

    const onlooker = await context.newPage();
    await onlooker.goto(site.url);
    await site.close();
    await Promise.all([app.page.close(), second.page.close()]);
    await poll(() => cachedWllama({ page: onlooker })).toEqual(["next"]);
    const updated = await visit(site, context);
    expect(await versionOf(updated)).toContain("/next/");
    await poll(() => updated.runs.count()).toBe(2);
    expect(await cachedReaders(updated)).toEqual(["jbig2", "pdf"]);
    await addScan(updated);
    expect(await askModel(updated)).toBe("42");
  });

  test("downloads a suggested model in the settings, can stop, and deletes it", async () => {
    const { context } = await browser();
    const path = "/unsloth/Qwen3.5-2B-GGUF/resolve/main/Qwen3.5-2B-Q4_K_M.gguf";
    const [file, release] = gate();
    await standInHub(context, { [path]: file });
    const app = await visit(await host("dist/site"), context);
    await app.press("Settings");
    await app.page.getByLabel("Provider").selectOption("wllama");
    await app.page.getByLabel("Suggestions").selectOption({ index: 2 });
    await app.press("Download and test");
    await app.page.getByRole("progressbar").waitFor();
    await app.press("Stop loading");
    expect(await app.alert()).toBe("It was stopped.");
    release(tinyModel());
    await app.press("Download and test");
    await app.status("The model answered.");
    await app.press("Delete Qwen3.5-2B-Q4_K_M.gguf");
    await app.page.getByText("On this device", { exact: true }).waitFor({ state: "detached" });
  });

  test("shows the download that a run begins", async () => {
    const { context } = await browser();
    const [file, release] = gate();
    await standInHub(context, { "/me/tiny/resolve/main/t.gguf": file });
    const app = await visit(await host("dist/site"), context);
    await app.press("Settings");
    await app.page.getByLabel("Provider").selectOption("wllama");
    await app.page.getByLabel("Model", { exact: true }).fill("me/tiny/t.gguf");
    await app.press("Save");
    await app.ask("What is six times seven?");
    await app.page.getByText("Downloading the model").waitFor();
    release(tinyModel());
    expect(await app.answer()).toBe("42");
    expect(await app.page.getByRole("progressbar").count()).toBe(0);
  });

  test.for(["site", "lib"])(
    "leaves its service worker out of a page that loads %s/elements.js",
    async (folder) => {
      const site = await host(`dist/${folder}`);
      const page = await (await browser({ serviceWorkers: "allow" })).context.newPage();
      await page.goto(site.url);
      await page.evaluate(async (url) => {
        await importUrl(url);
        document.body.append(document.createElement("tabloom-workbench"));
      }, `${PATH}elements.js`);
      await page.getByLabel("Task").waitFor();
      expect(site.requests.filter((url) => /workbox|sw\.js/.test(url))).toEqual([]);
    },
  );

  test("has presets for local servers, which take no key along", async () => {
    const site = await host("dist/site");
    const app = await visit(site, (await browser()).context);
    await app.useServer(`${site.url}/v1`, "sk-test-0123456789");
    await app.press("Settings");
    const values = () =>
      Promise.all(
        ["Base URL", "API key", "Context size"].map((label) => app.page.getByLabel(label).inputValue()),
      );
    await app.press("Ollama");
    await app.page.getByText(`OLLAMA_ORIGINS=${site.url} `).waitFor();
    expect(await values()).toEqual(["http://localhost:11434/v1", "", "4096"]);
    await app.press("LM Studio");
    await poll(values).toEqual(["http://localhost:1234/v1", "", ""]);
  });
});

describe("wllama, through the library on another origin", () => {
  /** `lib` is the library there, and `blob(base64)` a file. */
  async function open({ workers = "'self' blob:" } = {}) {
    const built = await browser({ serviceWorkers: "allow" });
    const library = await host("dist/lib");
    const csp = `script-src ${library.url} 'wasm-unsafe-eval'; worker-src ${workers}; connect-src ${library.url} ${HUB}`;
    const { url } = await host("dist/lib", csp);
    const page = await built.context.newPage();
    async function reload() {
      await page.goto(url);
      await page.evaluate(async (url) => {
        globalThis.lib = await importUrl(url);
        globalThis.blob = (base64) => new Blob([Uint8Array.fromBase64(base64)]);
        globalThis.faultOf = (config) =>
          lib.testModel({ provider: "wllama", model: "m", ...config }).then(
            () => "none",
            ({ fault, message }) => `${fault}: ${message}`,
          );
      }, `${library.url}${PATH}tabloom.js`);
    }
    await reload();
    return { ...built, page, library, reload };
  }
  const base64 = (...reply) => tinyModel(...reply).toString("base64");

  test("streams, counts tokens, serves Flows in turn from one copy, and frees it when idle", async () => {
    const { page, library } = await open();
    await page.clock.install();
    await page.evaluate((bytes) => {
      globalThis.model = { provider: "wllama", model: "tiny", file: blob(bytes) };
      globalThis.flows = [1, 2, 3].map(() => new lib.Flow({ model }));
    }, base64());
    expect(library.requests.filter((url) => url.includes("wllama"))).toEqual([]);
    expect(await page.evaluate(() => faultOf(model))).toBe("none");
    const [worker] = page.workers();
    library.requests.length = 0;

    const { tokens, runs } = await page.evaluate(async () => {
      const tokens = [];
      for (const flow of flows) flow.subscribe(({ type, text }) => type === "token" && tokens.push(text));
      const runs = await Promise.all(flows.map((flow) => flow.drive(flow.start("q"))));
      return { tokens, runs: runs.map((run) => ({ result: run.result(), ...run.usage })) };
    });
    expect(tokens.length).toBeGreaterThan(6);
    expect(tokens.join("")).toBe("```js\ndone(6 * 7)\n```".repeat(3));
    // Four pieces and the end. This model's tokens are bytes, so an estimate of the prompt would be far lower.
    expect(runs).toEqual(Array(3).fill({ result: 42, inputTokens: runs[0].inputTokens, outputTokens: 5 }));
    expect(runs[0].inputTokens).toBeGreaterThan(2000);
    expect(library.requests.filter((url) => url.endsWith("wllama.wasm"))).toEqual([]);

    expect(page.workers()).toContain(worker);
    await page.clock.fastForward("11:00");
    await poll(() => page.workers().includes(worker)).toBe(false);
    expect(await page.evaluate(() => faultOf(model))).toBe("none");
  });

  test("stops a reply and a queued call, and then goes on", async () => {
    const { page } = await open();
    const outcome = await page.evaluate(async (bytes) => {
      const flow = new lib.Flow({ model: { provider: "wllama", model: "tiny", file: blob(bytes) } });
      const stop = new AbortController();
      flow.subscribe(({ type }) => type === "token" && stop.abort());
      const runs = await Promise.all([1, 2].map(() => flow.drive(flow.start("q"), stop)));
      return [...runs.map(({ status }) => status), (await flow.retry(runs[1])).result()];
    }, base64());
    expect(outcome).toEqual(["CANCELLED", "CANCELLED", 42]);
  });

  test("says what is wrong with a prompt, a file or the engine, and recovers", async () => {
    const { page } = await open();
    await page.evaluate((bytes) => Object.assign(globalThis, { file: blob(bytes) }), base64());
    await page.route("**/wllama.wasm", (route) => route.fulfill({ status: 404, headers: CORS }));
    expect(await page.evaluate(() => faultOf({ file }))).toMatch(/^load: .*wllama.wasm.*404/);
    await page.unrouteAll();
    expect(await page.evaluate(() => faultOf({ file: new Blob(["<html>"]) }))).toMatch(/^load: .*not a GGUF/);
    expect(await page.evaluate(() => faultOf({ file: file.slice(0, 50_000) }))).toMatch(/^load: .*corrupted/);
    expect(await page.evaluate(() => faultOf({ model: "gone.gguf" }))).toMatch(/^load: .*not on this device/);
    const failure = await page.evaluate(async () => {
      const flow = new lib.Flow({ model: { provider: "wllama", model: "m", file, contextTokens: 256 } });
      return (await flow.drive(flow.start("q"))).failure;
    });
    expect(failure.message).toMatch(/^The prompt is too long.*256/);
    expect(await page.evaluate(() => faultOf({ file, contextTokens: 256 }))).toBe("none");
  });

  test("fails, and does not hang, where the page allows no worker", async () => {
    const { page, problems } = await open({ workers: "'none'" });
    expect(await page.evaluate((bytes) => faultOf({ file: blob(bytes) }), base64())).toMatch(
      /^load: .*worker-src/,
    );
    problems.length = 0;
  });

  test("downloads a name once, with progress, and keeps nothing of a download that failed", async () => {
    const { page, context, reload } = await open();
    const bytes = tinyModel();
    const paths = await standInHub(context, {
      "/api/models/me/tiny/tree/main": JSON.stringify(
        ["t-Q4_0.gguf", "t-Q8_0.gguf"].map((path) => ({ type: "file", path })),
      ),
      "/me/tiny/resolve/main/t-Q8_0.gguf": bytes,
      "/me/tiny/resolve/main/page.gguf": "<!doctype html><title>Not a model</title>",
    });
    const progress = await page.evaluate(async () => {
      const seen = [];
      const config = { model: "me/tiny:q8_0", onProgress: (progress) => seen.push(progress) };
      return [await Promise.all([faultOf(config), faultOf(config)]), seen.at(-1)];
    });
    expect(progress).toEqual([["none", "none"], { loaded: bytes.length, total: bytes.length, ended: true }]);
    expect(paths.filter((path) => path.includes("/resolve/"))).toHaveLength(1);

    await reload();
    paths.length = 0;
    const faultOf = (model) => page.evaluate((model) => faultOf({ model }), model);
    for (const name of ["me/tiny", "me/tiny:Q8_0", "me/tiny/t-Q8_0.gguf"])
      expect(await faultOf(name)).toBe("none");
    expect(paths).toEqual([]);
    expect(await faultOf("me/tiny/other.gguf")).toMatch(/^load: .*404/);
    expect(await faultOf("me/tiny/page.gguf")).toMatch(/^load: .*not a GGUF/);
    expect(await page.evaluate(async () => (await lib.openModelCache()).list())).toEqual([
      { name: "me/tiny/t-Q8_0.gguf", bytes: bytes.length, complete: true },
    ]);
  });

  test("uses the newer of two files that were added under one name", async () => {
    const { page } = await open();
    const results = await page.evaluate(
      async (models) => {
        const [cache, results] = [await lib.openModelCache(), []];
        for (const bytes of models) {
          const model = await cache.add(new File([blob(bytes)], "mine.gguf"));
          results.push(await new lib.Flow({ model: { provider: "wllama", model } }).run("q"));
        }
        await cache.delete("mine.gguf");
        return [...results, await cache.list()];
      },
      [base64(), base64("```js\ndone(5 * 7)\n```")],
    );
    expect(results).toEqual([42, 35, []]);
  });
});
