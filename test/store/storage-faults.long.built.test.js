import { describe, expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { js } from "../support/scripted.js";
import { strictServer } from "../support/strict-server.js";
import { workbench } from "../support/workbench.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });
const alerts = async ({ page }) => (await page.getByRole("alert").allInnerTexts()).join("\n");

/** What a browser or its user may do to the site's storage. */
async function mishaps(built, page) {
  const cdp = await built.context.newCDPSession(page);
  const origin = built.url;
  return {
    fill: (quotaSize = 1) => cdp.send("Storage.overrideQuotaForOrigin", { origin, quotaSize }),
    makeRoom: () => cdp.send("Storage.overrideQuotaForOrigin", { origin }),
    clear: () => cdp.send("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb" }),
  };
}

/** Has a part of the browser refuse as it does when site data is blocked. */
const deny = (built, part) =>
  built.context.addInitScript((part) => {
    const refuse = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
    if (part === "IndexedDB") IDBFactory.prototype.open = refuse;
    if (part === "locks" && isSecureContext)
      LockManager.prototype.request = LockManager.prototype.query = async () => refuse();
    if (part === "localStorage")
      for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get: refuse });
  }, part);

/** A tab with the library, a scripted model, and the side effect `pay`, which the test carries out. */
async function payingTab(built, pay) {
  const page = await built.open();
  await page.exposeFunction("pay", pay);
  await page.evaluate(async () => {
    const lib = await load();
    const store = await lib.openStore("test");
    const model = lib.scripted(["const first = await pay(1)", "done([first, await pay(2)])"]);
    const tools = [{ name: "pay", description: "", run: (n) => pay(n) }];
    Object.assign(globalThis, lib, { store, model, flow: new lib.Flow({ model, store, tools }) });
  });
  return page;
}

/** The workbench, with a server whose scripted replies are these cells. */
async function withCells(built, cells, plan = "ok") {
  const server = await strictServer(({ messages }) => js(cells[messages.length / 2 - 1]));
  onTestFinished(server.close);
  const app = workbench(await built.open("/dist/site/"));
  await app.useServer(`${server.url}/run/${plan}`);
  return Object.assign(app, {
    requests: async () => (await (await fetch(`${server.url}/log/run`)).json()).length,
  });
}

const upgrade = (page, name) =>
  page.evaluate(
    (name) =>
      new Promise((resolve) => {
        indexedDB.open(name, 99).onsuccess = ({ target }) => resolve(target.result.close());
      }),
    name,
  );

describe("the library", () => {
  test("of two tabs that drive a run at once, one is refused, however soon the other ends", async ({
    built,
  }) => {
    const paid = [];
    let release;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const tabs = await Promise.all(
      [0, 1].map(() => payingTab(built, (n) => paid.push(n) && held.then(() => n))),
    );
    const id = await tabs[0].evaluate(async () => (await flow.step(flow.start("q"))).id);
    for (const tab of tabs)
      await tab.evaluate(async (id) => {
        globalThis.run = await store.load(id);
      }, id);
    // The rival's patience outlasts the other's drive, as it does whenever that is quick.
    await tabs[1].evaluate(() => {
      AbortSignal.timeout = () => new AbortController().signal;
    });
    const drive = (tab) =>
      tab.evaluate(() =>
        flow.drive(run).then(
          (run) => run.result(),
          (error) => error.code,
        ),
      );
    const first = drive(tabs[0]);
    await poll(() => paid).toEqual([1]);
    const second = drive(tabs[1]);
    await poll(() => tabs[1].evaluate(async () => (await navigator.locks.query()).pending.length)).toBe(1);
    release();
    expect([await first, await second, paid]).toEqual([[1, 2], "SESSION_BUSY", [1, 2]]);
  });

  test("site data cleared in mid-run stops the run, and a retry saves all of it again", async ({ built }) => {
    const paid = [];
    const page = await payingTab(built, async (n) => {
      if (paid.push(n) === 1) await (await mishaps(built, page)).clear();
      return n;
    });
    const failure = await page.evaluate(async () => {
      globalThis.run = await flow.drive(flow.start("q"));
      return run.failure;
    });
    expect([failure, paid]).toEqual([
      { code: "STORAGE_FAILED", message: expect.stringContaining("Retry") },
      [1],
    ]);
    const [run, stored] = await page.evaluate(async () => {
      const done = await flow.retry(run);
      return [done, await store.load(done.id)].map((view) => ({
        result: view.result(),
        events: view.events,
      }));
    });
    expect([run.result, paid, stored]).toEqual([[1, 2], [1, 2], run]);
  });

  test("reads that the browser cuts off reject with a code, and leave nothing uncaught", async ({
    built,
  }) => {
    const page = await payingTab(built, (n) => n);
    const codes = await page.evaluate(async () => {
      const run = await flow.step(flow.start("q"));
      const begin = IDBDatabase.prototype.transaction;
      IDBDatabase.prototype.transaction = function (...args) {
        const tx = begin.apply(this, args);
        queueMicrotask(() => tx.abort());
        return tx;
      };
      const uses = [
        store.list(),
        store.load(run.id),
        store.refresh(run),
        store.records.get("a"),
        store.graphs.list(),
      ];
      return Promise.all(uses.map((use) => use.catch((error) => error.code)));
    });
    expect(codes).toEqual(Array(5).fill("STORAGE_FAILED"));
  });

  test("a full disk refuses every write with a code, and still lets runs be read and deleted", async ({
    built,
  }) => {
    const page = await payingTab(built, (n) => n);
    const disk = await mishaps(built, page);
    await disk.fill();
    const outcome = await page.evaluate(async () => {
      const failure = ({ code, message }) => `${code} ${/is full/.test(message)}`;
      globalThis.run = await flow.drive(flow.start("q"));
      return [
        failure(run.failure),
        await store.records.put("a", { content: "a" }).catch(failure),
        await store.graphs.save({ graph: {} }).catch(failure),
        await store.save(run).catch(failure),
        [await store.list(), await store.graphs.list(), await store.delete(run.id)],
      ];
    });
    expect(outcome).toEqual([...Array(4).fill("STORAGE_FAILED true"), [[], [], undefined]]);
    await disk.makeRoom();
    expect(await page.evaluate(async () => (await store.load((await flow.retry(run)).id)).result())).toEqual([
      1, 2,
    ]);
  });

  test("a disk that fills up in mid-run has room again once other runs are deleted", async ({ built }) => {
    const page = await payingTab(built, (n) => n);
    await (await mishaps(built, page)).fill(3e6);
    const outcome = await page.evaluate(async () => {
      let made = 0;
      const noise = () => crypto.getRandomValues(new Uint8Array(60_000)).toBase64();
      const tools = [
        { name: "fetch", description: "", run: () => `${++made} ${Array.from({ length: 5 }, noise)}` },
      ];
      const flow = new Flow({ store, tools, model: scripted(["done(parseInt(await fetch()))"]) });
      let run;
      do run = await flow.drive(flow.start("q"));
      while (!run.failure && made < 100);
      const others = (await store.list()).filter(({ id }) => id !== run.id);
      for (const { id } of others) await store.delete(id);
      const retried = await flow.retry(run);
      return [
        run.failure?.message,
        others.length > 1,
        retried.failure,
        retried.result() === made,
        made - others.length,
      ];
    });
    expect(outcome).toEqual([expect.stringContaining("is full"), true, undefined, true, 1]);
  });

  test("a record that does not fit fails the run as storage does, and a retry writes it once", async ({
    built,
  }) => {
    const page = await payingTab(built, (n) => n);
    const outcome = await page.evaluate(async () => {
      let asked = 0;
      const flow = new Flow({ store, model: () => `Reply ${++asked}.` });
      const config = { content: "Go.", output: { writeTo: "log", mode: "append" } };
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (...args) {
        if (this.name === "records") throw new DOMException("", "QuotaExceededError");
        return put.apply(this, args);
      };
      const failed = await flow.drive(
        flow.start({ entry: "a", nodes: [{ id: "a", type: "prompt", config }] }),
      );
      IDBObjectStore.prototype.put = put;
      return [
        failed.failure.code,
        (await flow.retry(failed)).status,
        (await store.records.get("log")).content,
      ];
    });
    expect(outcome).toEqual(["STORAGE_FAILED", "COMPLETED", "Reply 1."]);
  });

  test("a run that another tab deletes between steps is saved again whole", async ({ built }) => {
    const paid = [];
    const [mine, theirs] = await Promise.all([0, 1].map(() => payingTab(built, (n) => paid.push(n))));
    const id = await mine.evaluate(async () => {
      globalThis.run = await flow.step(await flow.step(flow.start("q")));
      return run.id;
    });
    await theirs.evaluate((id) => store.whenIdle(id).then(() => store.delete(id)), id);
    const events = await mine.evaluate(async () => (await flow.drive(run)).events);
    expect([await theirs.evaluate(async (id) => (await store.load(id)).events, id), paid]).toEqual([
      events,
      [1, 2],
    ]);
  });

  test.for(["IndexedDB", "locks"])(
    "that is denied %s says so on opening a store",
    async (part, { built }) => {
      await deny(built, part);
      const page = await built.open();
      expect(
        await page.evaluate(async () =>
          (await load()).openStore().catch(({ code, message }) => [code, message]),
        ),
      ).toEqual(["STORAGE_FAILED", expect.stringContaining("Allow site data")]);
    },
  );
});

describe("the workbench", () => {
  const ASKING = ["const kept = await ask_user('Which?')", "done(kept)"];

  test("goes on from where another tab has taken a run, though it has not heard of that", async ({
    built,
  }) => {
    await built.context.addInitScript(() => {
      BroadcastChannel.prototype.postMessage = () => {};
    });
    const first = await withCells(built, ["const kept = 'alive'", "done(kept)"], "ok,hang,ok");
    await first.ask("Go.");
    await poll(first.requests).toBe(2);
    await first.press("Stop");
    await first.status("Stopped");
    const second = workbench(await built.open(`/dist/site/${new URL(first.page.url()).hash}`));
    await second.press("Continue");
    expect(await second.answer()).toBe("alive");
    await first.press("Continue");
    expect([await first.answer(), await first.requests(), await first.runs.count()]).toEqual(["alive", 3, 1]);
  });

  test("gives way to a newer version at once, says so, and keeps its run to export", async ({ built }) => {
    const app = await withCells(built, ASKING);
    await app.ask("Go.");
    await app.page.getByLabel("Your answer").fill("This one");
    const newer = await built.open();
    await upgrade(newer, "tabloom");
    await poll(() => alerts(app)).toContain("newer version");
    await app.press("Answer");
    await app.press("Continue");
    await app.status("Failed");
    const [download] = await Promise.all([app.page.waitForEvent("download"), app.press("Export this run")]);
    const bytes = [...Buffer.concat(await (await download.createReadStream()).toArray())];
    const result = await newer.evaluate(async (bytes) => {
      const { Flow, importRun, scripted } = await load();
      const flow = new Flow({ model: scripted([undefined, "done(kept)"]), askUser: true });
      return (await flow.retry(await importRun(new Blob([new Uint8Array(bytes)])))).result();
    }, bytes);
    expect(result).toBe("This one");
  });

  test("keeps a run that the disk had no room for, while a person goes to make some", async ({ built }) => {
    const app = await withCells(built, ["done('kept')"]);
    const disk = await mishaps(built, app.page);
    await disk.fill();
    await app.ask("Go.");
    await poll(() => alerts(app)).toContain("is full");
    await app.page.goBack();
    await app.page.getByLabel("Task").waitFor();
    await disk.makeRoom();
    await app.runs.getByText("Go.").click();
    await app.press("Retry");
    await app.answer();
    await app.page.reload();
    expect([await app.answer(), await app.runs.count()]).toEqual(["kept", 1]);
  });

  test("that is denied all storage says so, and keeps its settings and runs for the visit", async ({
    built,
  }) => {
    for (const part of ["IndexedDB", "locks", "localStorage"]) await deny(built, part);
    const app = await withCells(built, ["done('kept')"]);
    await poll(() => alerts(app)).toContain("would not store the settings");
    await app.ask("Go.");
    await app.answer();
    await app.page.goBack();
    await app.page.getByLabel("Task").waitFor();
    await app.runs.getByText("Go.").click();
    expect(await app.answer()).toBe("kept");
    await app.page.reload();
    await poll(() => alerts(app)).toContain("Runs last only until this tab closes");
  });
});

describe("<tabloom-run> with a store", () => {
  async function embedded(built, before) {
    const page = await built.open();
    await before?.(page);
    await page.evaluate(async () => {
      const [{ scripted }] = await Promise.all([load(), importUrl("/dist/lib/elements.js")]);
      document.body.innerHTML = '<tabloom-run store="mine"></tabloom-run>';
      globalThis.element = Object.assign(document.body.firstChild, { model: scripted(["done('kept')"]) });
    });
    const start = () =>
      page.evaluate(() =>
        element.start("Go.").then(
          (run) => run.failure?.code ?? run.result(),
          (error) => error.code,
        ),
      );
    return { ...workbench(page), start };
  }

  test("runs without localStorage", async ({ built }) => {
    await deny(built, "localStorage");
    expect(await (await embedded(built)).start()).toBe("kept");
  });

  test("shows that it is denied locks", async ({ built }) => {
    await deny(built, "locks");
    const app = await embedded(built);
    expect([await app.start(), await app.alert()]).toEqual([
      "STORAGE_FAILED",
      expect.stringContaining("Allow site data"),
    ]);
  });

  test("stops on a full disk, and goes on once there is room", async ({ built }) => {
    let disk;
    const app = await embedded(built, async (page) => {
      disk = await mishaps(built, page);
      await disk.fill();
    });
    expect(await app.start()).toBe("STORAGE_FAILED");
    await disk.makeRoom();
    await app.press("Retry");
    expect(await app.answer()).toBe("kept");
  });
});
