import { openDB } from "idb";
import { exportRun, Flow, importRun, openStore } from "tabloom";
import { expect, test, vi } from "vitest";
import { sizeOnDisk } from "../support/disk.js";
import { freshStore, isSupervisingNow, never, play, scripted, spyTool, stepUntil } from "../support/runs.js";

const counting = ["var n = 1", "n++", "done(n)"];

test("every step is saved by the time it resolves", async () => {
  const store = await freshStore();
  const flow = new Flow({ model: scripted(counting), store });
  let run = flow.start("Count.");
  while (!run.finished) {
    run = await flow.step(run);
    expect((await store.load(run.id)).events).toStrictEqual(run.events);
  }
  expect(await store.list()).toMatchObject([
    { id: run.id, title: "Count.", status: "COMPLETED", steps: 6, usage: run.usage },
  ]);
  await expect(store.load("nope")).rejects.toMatchObject({ code: "RUN_NOT_FOUND" });
});

test("a side effect starts only once its intent is on disk", async () => {
  const store = await freshStore();
  const look = spyTool("look", async (_, { runId }) => (await store.load(runId)).events.at(-1));
  const { run } = await play(["done(await look())"], { store, tools: [look] });
  expect(run.result()).toMatchObject({ type: "call_started", name: "look" });
});

test("deleting a run harms none of its branches, and frees what nobody else uses", async () => {
  const store = await freshStore();
  const big = spyTool("big", () => "y".repeat(1e5));
  const { run, flow } = await play(["var n = 1", "n++; await big(); 0", "done(n)"], {
    store,
    tools: [big],
    inputs: { text: "x".repeat(1e5) },
  });
  const force = (view, code) =>
    flow.drive(view.inject({ target: "root", event: { type: "exec_action", code } }));
  const branch = await force(run.at(2), "done(n + 10)");
  const twig = await force(branch.at(2), "done(n + 20)");
  expect(await sizeOnDisk(store)).toBeGreaterThan(2e5);

  await store.delete(run.id);
  expect(await sizeOnDisk(store)).toBeLessThan(1.1e5);
  expect((await store.load(branch.id)).events).toEqual(branch.events);
  await store.delete(branch.id);
  expect((await store.load(twig.id)).events).toEqual(twig.events);
  await store.delete(twig.id);
  expect(await sizeOnDisk(store)).toBe(0);

  await store.save(branch);
  expect((await store.load(branch.id)).events).toEqual(branch.events);
  const late = await force(run.at(4), "done(n)");
  expect((await store.load(late.id)).result()).toBe(2);
});

test("a copy that the store has overtaken makes a branch, and overwrites nothing", async () => {
  const store = await freshStore();
  const flow = new Flow({ model: scripted(counting), store });
  const first = await flow.step(flow.start("q"));
  const [stale, edited] = await Promise.all([store.load(first.id), store.load(first.id)]);
  const done = await flow.drive(first);

  const branch = await flow.step(stale);
  expect(branch.origin).toEqual({ id: first.id, step: 1 });
  expect((await store.load(branch.id)).events).toEqual(branch.events);
  const note = edited.inject({ target: "root", event: { type: "exec_output", content: "Hm." } });
  await expect(store.save(note)).rejects.toThrow("has moved on");
  expect((await store.load(first.id)).events).toEqual(done.events);
});

test("one page drives a run, while another watches it and then takes over", async () => {
  const [mine, theirs] = await freshStore().then(async (store) => [store, await freshStore(store.name)]);
  const stop = new AbortController();
  const flow = new Flow({ model: scripted(["var n = 1", never]), store: mine });
  const start = await flow.step(flow.start("q"));
  let watched = await theirs.load(start.id);
  theirs.subscribe(async () => {
    watched = await theirs.refresh(watched);
  });
  const driving = flow.drive(start, { signal: stop.signal });
  await vi.waitFor(() => expect(watched.events).toHaveLength(6), 10_000);

  const other = new Flow({ model: scripted([undefined, "done(n)"]), store: theirs });
  expect(await theirs.isDrivenElsewhere(start.id)).toBe(true);
  await expect(other.drive(watched)).rejects.toMatchObject({ code: "SESSION_BUSY" });
  await expect(theirs.delete(start.id)).rejects.toMatchObject({ code: "SESSION_BUSY" });
  stop.abort();
  await Promise.all([driving, theirs.whenIdle(start.id)]);
  await vi.waitFor(() => expect(watched.status).toBe("CANCELLED"), 10_000);
  expect(await other.retry(watched)).toMatchObject({ id: start.id, status: "COMPLETED" });
});

test("a failed write stops the run before any side effect, and leaves it to be exported or retried", async () => {
  const store = await freshStore();
  const pay = spyTool("pay");
  const flow = new Flow({ model: scripted(["done(await pay())"]), store, tools: [pay] });
  const replied = await flow.step(flow.start("q"));
  const put = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(() => {
    throw new DOMException("No room.", "QuotaExceededError");
  });
  const failed = await flow.drive(replied).finally(() => put.mockRestore());
  expect(failed.failure).toEqual({ code: "STORAGE_FAILED", message: expect.stringContaining("is full") });
  expect(pay.calls).toEqual([]);
  expect((await importRun(await exportRun(failed))).events).toEqual(failed.events);

  const run = await flow.retry(failed);
  expect([run.result(), pay.calls.length]).toEqual(["ok", 1]);
  expect((await store.load(run.id)).events).toEqual(run.events);
});

test("a page gives way to a newer version of the store, and says so", async () => {
  const store = await freshStore();
  (await openDB(store.name, 99)).close();
  const { run } = await play(counting, { store });
  expect(run.failure.message).toContain("newer version");
  await expect(openStore(store.name)).rejects.toThrow("written by a newer version");
});

const launching = {
  root: ["var x = 'before'; await launch_subagents([{ query: 'q' }]); x = 'after'", "done(x)"],
  "*": ["done(1)"],
};
const cellEnded = (run) => run.trajectory().at(-1).type === "exec_output";

test("a warm sandbox catches up with a cell that another tab finished", async () => {
  const one = await freshStore();
  const two = await freshStore(one.name);
  const [a, b] = [one, two].map((store) => new Flow({ model: scripted(launching), store }));
  const run = await stepUntil(a, a.start("q"), isSupervisingNow);
  await stepUntil(b, await two.load(run.id), cellEnded);
  expect((await a.drive(await one.refresh(run))).result()).toBe("after");
});
