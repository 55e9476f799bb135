// Files and long texts in the store, in archives and in backups: each is kept once, and for as long as it is needed.
import { strFromU8, strToU8, unzipSync } from "fflate";
import { openDB } from "idb";
import { exportRun, Flow, importRun, readInput } from "tabloom";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { filesOf, sealed, zipOf } from "../support/archives.js";
import { sizeOnDisk } from "../support/disk.js";
import { numberedLines, textFile } from "../support/files/text.js";
import { freshStore, js, play, scripted } from "../support/runs.js";

const LOG = numberedLines(20_000);
const log = (text = LOG) => textFile("app.log", text);
const model = scripted(["var n = 1", "done(INPUTS.log.length)"]);
const note = (view, content) => view.inject({ target: "root", event: { type: "exec_output", content } });
const textOf = async (run) => (await run.file("log").text()).trimEnd();
const expectLogIn = async (run, text = LOG) => expect((await textOf(run)) === text.trimEnd()).toBe(true);

/** A run that has a file and has not been stored. */
const started = async (file = log()) => new Flow().start("q", { inputs: { log: await readInput(file) } });

function spyOn(holder, name, implementation) {
  const spy = vi.spyOn(holder, name);
  onTestFinished(() => spy.mockRestore());
  return implementation ? spy.mockImplementation(implementation) : spy;
}

describe.each([
  ["a file", log],
  ["a long string", () => LOG],
])("%s", (_, input) => {
  test("is stored once for all runs and branches, and is freed with the last", async () => {
    const store = await freshStore();
    const flow = new Flow({ model, store });
    const runs = [];
    for (const task of ["One", "Two"])
      runs.push(await flow.drive(flow.start(task, { inputs: { log: input() } })));
    runs.push(await flow.drive(note(runs[0].at(2), "Hm.")));

    for (const { id } of runs) {
      expect((await sizeOnDisk(store)) / LOG.length).toBeCloseTo(1.05, 1);
      await expectLogIn(await store.load(id));
      await store.delete(id);
    }
    expect(await sizeOnDisk(store)).toBe(0);

    await store.save(runs[2]);
    await expectLogIn(await store.load(runs[2].id));
  });

  test("is in a backup once, and in the store that is restored from it", async () => {
    const [from, to] = [await freshStore(), await freshStore()];
    const flow = new Flow({ model, store: from });
    for (const task of ["One", "Two"]) await flow.step(flow.start(task, { inputs: { log: input() } }));
    const backup = await from.backup();
    const files = await filesOf(backup);
    expect(Object.keys(files).filter((path) => /^(blobs|texts)\//.test(path))).toHaveLength(1);
    expect(await to.restore(backup)).toMatchObject({ runs: 2 });
    expect((await sizeOnDisk(to)) / LOG.length).toBeCloseTo(1.05, 1);
    for (const { id } of await to.list())
      expect((await new Flow({ model, store: to }).drive(await to.load(id))).result()).toBe(LOG.length);

    const [, alone] = Object.entries(files).find(([path]) => path.startsWith("runs/"));
    await expect(importRun(new Blob([alone]))).rejects.toThrow("Use Restore on the whole backup");
  });
});

test("long strings keep their lone surrogates, a BOM and their line ends", async () => {
  const filler = "x".repeat(2 ** 16);
  // The last is cut into pieces in the middle of its emoji.
  const texts = ["\ud800", "\ud801", "\ufffd", "\ufeff\r\n\0", `${"x".repeat(2 ** 21 - 1)}🧵`].map(
    (start) => start + filler,
  );
  const [store, restored] = [await freshStore(), await freshStore()];
  const run = new Flow().start("q", { inputs: { texts } });
  await store.save(run);
  await restored.restore(await store.backup());
  for (const copy of [
    await store.load(run.id),
    await restored.load(run.id),
    await importRun(await exportRun(run)),
  ])
    expect(copy.events[0].inputs.texts.map((text, index) => text === texts[index])).toEqual(
      texts.map(() => true),
    );
});

test("a branch neither keeps nor exports a file that came after its fork", async () => {
  const store = await freshStore();
  const { run, flow } = await play(["done(1)", "done(2)"], { store });
  const later = await flow.send(run, "And this?", { inputs: { log: log() } });
  const branch = note(later.at(1), "Hm.");
  await store.save(branch);
  await store.delete(run.id);
  expect(await sizeOnDisk(store)).toBeLessThan(10_000);
  expect((await exportRun(branch)).size).toBeLessThan(10_000);
});

test("a page that watches a run gets the files that another tab adds", async () => {
  const mine = await freshStore();
  const theirs = await freshStore(mine.name);
  const { run, flow } = await play(["done(1)", "done(2)"], { store: mine });
  const watched = await theirs.load(run.id);
  await flow.send(run, "And this?", { inputs: { log: log() } });
  await expectLogIn(await theirs.refresh(watched));
});

test("a file is hashed once, and later commits do not look at it", async () => {
  const [store, other] = [await freshStore(), await freshStore()];
  const input = await readInput(log());
  const digest = spyOn(crypto.subtle, "digest");
  const runs = ["One", "Two"].map((task) => new Flow().start(task, { inputs: { input } }));
  for (const run of runs) await store.save(run);
  const loaded = await store.load(runs[0].id);
  await other.save(loaded);
  expect(digest).toHaveBeenCalledOnce();

  const transaction = spyOn(IDBDatabase.prototype, "transaction");
  await store.save(note(loaded, "Hm."));
  expect(new Set(transaction.mock.calls.flatMap(([scope]) => scope))).toEqual(new Set(["runs", "pages"]));
});

test("hundreds of files, an empty one among them, are stored, exported and restored", async () => {
  const texts = Array.from({ length: 250 }, (_, index) => "x".repeat(index));
  const run = new Flow().start("q", { inputs: texts.map((text, index) => textFile(`${index}.txt`, text)) });
  const [store, restored] = [await freshStore(), await freshStore()];
  await store.save(await importRun(await exportRun(run)));
  await restored.restore(await store.backup());
  const { journal } = await restored.load((await restored.list())[0].id);
  const stored = run.events[0].inputFiles.map(({ id }) => journal.blobs.get(`${id}/0`).text());
  expect(await Promise.all(stored)).toEqual(texts);
});

describe("a file that takes several transactions", () => {
  const bytes = new Uint8Array(2 ** 24 + 5).fill(1, 0, 2 ** 23);
  const large = () => new Flow().start("q", { inputs: { large: new Blob([bytes]) } });
  const { put } = IDBObjectStore.prototype;

  test.each(["pieces", "runs"])(
    "leaves nothing if the disk is full at its %s, and can be saved later",
    async (table) => {
      const [store, run] = [await freshStore(), large()];
      let room = table === "pieces" ? 2 : 0;
      const full = spyOn(IDBObjectStore.prototype, "put", function (...args) {
        if (this.name === table && room-- <= 0) throw new DOMException("No room.", "QuotaExceededError");
        return put.apply(this, args);
      });
      await expect(store.save(run)).rejects.toThrow("is full");
      expect(await sizeOnDisk(store)).toBe(0);
      full.mockRestore();
      await store.save(run);
      const [stored] = (await store.load(run.id)).journal.blobs.values();
      expect(indexedDB.cmp(await stored.bytes(), bytes)).toBe(0);
      await store.delete(run.id);
      expect(await sizeOnDisk(store)).toBe(0);
    },
  );

  test("lets other runs commit in between", async () => {
    const [store, run] = [await freshStore(), large()];
    const order = [];
    store.subscribe((id) => order.push(id));
    let other;
    spyOn(IDBObjectStore.prototype, "put", function (...args) {
      if (this.name === "pieces") other ??= store.save(new Flow().start("Plain"));
      return put.apply(this, args);
    });
    await store.save(run);
    await other;
    expect(order).toEqual([expect.not.stringMatching(run.id), run.id]);
  });

  test("is freed at the next opening if its tab closed half-way", async () => {
    const store = await freshStore();
    spyOn(IDBObjectStore.prototype, "put", function (...args) {
      if (this.name === "pieces") store.close();
      return put.apply(this, args);
    });
    const run = large();
    await expect(store.save(run)).rejects.toThrow("closed");
    await store.whenIdle(run.id);
    expect(await sizeOnDisk(store)).toBeGreaterThan(2 ** 24);
    await freshStore(store.name);
    await expect.poll(() => sizeOnDisk(store), { timeout: 30_000 }).toBe(0);
  });
});

test("a run whose file the store has lost is left out of a backup, and named", async () => {
  const [store, run] = [await freshStore(), await started()];
  await store.save(run);
  const database = await openDB(store.name);
  await database.clear("pieces");
  database.close();
  expect((await store.backup()).skipped).toEqual([
    { id: run.id, title: "q", reason: expect.stringContaining("is missing") },
  ]);
});

describe("an archive with a file", () => {
  const isBlob = (path) => path.startsWith("blobs/");
  const withBlob = (change) => async (files) =>
    Object.fromEntries(
      Object.entries(files).flatMap(([path, data]) => (isBlob(path) ? change(path, data) : [[path, data]])),
    );
  const withText = (pattern, replacement) => async (files) => {
    const texts = Object.entries(files)
      .filter(([path]) => !isBlob(path))
      .map(([path, data]) => [path, strFromU8(data).replace(pattern, replacement)]);
    return { ...files, ...(await sealed(Object.fromEntries(texts))) };
  };

  test("opens also when it has been zipped again, with compression", async () => {
    const files = await filesOf(await exportRun(await started()));
    const inFolder = Object.entries(files).map(([path, data]) => [`run/${path}`, data]);
    await expectLogIn(await importRun(new Blob([zipOf(Object.fromEntries(inFolder))])));
  });

  test.each([
    ["lacks its blob", withBlob(() => []), /blobs\/\w+ is missing/],
    ["has an altered blob", withBlob((path, data) => [[path, data.with(7, 0)]]), "was altered"],
    ["has a shorter blob", withBlob((path, data) => [[path, data.slice(1)]]), "was altered"],
    ["lists no blob for a key", withText(/\/0"/, '/1"'), "a file that it needs is missing"],
    [
      "counts blobs without end",
      withText('"blobs":1', '"blobs":4000000000'),
      "a file that it needs is missing",
    ],
    ["points past a blob's end", withText('"start":0', '"start":1'), "bytes that its file does not have"],
    ["points into no blob", withText('"blob":0', '"blob":1'), "bytes that its file does not have"],
    [
      "marks a line past the end",
      withText('"lines":', '"marks":[[9999999,2]],$&'),
      "bytes that its file does not have",
    ],
  ])("that %s is refused with the cause", async (_, spoil, cause) => {
    const files = await spoil(await filesOf(await exportRun(await started())));
    await expect(importRun(new Blob([zipOf(files, 0)]))).rejects.toMatchObject({
      code: "ARCHIVE_INVALID",
      message: expect.stringMatching(cause),
    });
  });
});

describe("branches in a backup", () => {
  /** A run of many short events, with branches from two points, and a branch of a branch. */
  async function family() {
    const store = await freshStore();
    const cells = Array.from({ length: 50 }, (_, index) => `// ${index} ${"x".repeat(1000)}`);
    const { run } = await play([...cells, "done()"], { store, inputs: { log: log("short") }, maxIters: 60 });
    const runs = [run, note(run.at(50), "Early."), note(run.at(98), "Late.")];
    const late = await new Flow({ model: () => js("done()"), store }).drive(runs[2]);
    runs.push(note(late.at(99), "Twig."));
    for (const run of runs) await store.save(run);
    return { store, runs: runs.map(({ latest }) => latest), size: await sizeOnDisk(store) };
  }

  test("have what they share once, also after a restore, and outlive each other", async () => {
    const [{ store, runs, size }, to] = [await family(), await freshStore()];
    const backup = await store.backup();
    const inside = Object.entries(await filesOf(backup)).flatMap(([path, data]) =>
      path.endsWith(".zip") ? Object.values(unzipSync(data)) : [],
    );
    expect(new Blob(inside).size).toBeLessThan(size * 1.1);
    await to.restore(backup);
    expect(await sizeOnDisk(to)).toBeLessThan(size * 1.1);
    for (const run of runs) {
      const loaded = await to.load(run.id);
      expect([loaded.events, loaded.origin, await textOf(loaded)]).toEqual([run.events, run.origin, "short"]);
      await to.delete(run.id);
    }
    expect(await sizeOnDisk(to)).toBe(0);
  });

  test("are each restored to a store that has all the others", async () => {
    const { store, runs } = await family();
    const backup = await store.backup();
    for (const run of runs) {
      await store.delete(run.id);
      expect(await store.restore(backup)).toEqual({ runs: 1, graphs: 0, records: 0 });
      expect((await store.load(run.id)).events).toEqual(run.events);
    }
  });

  test("are named if the archive with their first events is damaged", async () => {
    const { store } = await family();
    const files = await filesOf(await store.backup());
    const [{ id }] = JSON.parse(strFromU8(files["backup.json"])).runs;
    const { runs, skipped } = await (await freshStore()).restore(
      new Blob([zipOf({ ...files, [`runs/${id}.zip`]: strToU8("PK") })]),
    );
    expect([runs, ...skipped.map(({ reason }) => reason)]).toEqual([
      0,
      expect.stringContaining("cut short"),
      ...Array(3).fill(expect.stringContaining("Its first events are those of the run")),
    ]);
  });
});
