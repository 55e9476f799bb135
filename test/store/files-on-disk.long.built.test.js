// Files in a browser with a profile on disk: the room that they take, and what may happen to them there.
import { randomBytes } from "node:crypto";
import { appendFile, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";

const MB = 1e6;
/** Lines that no compression makes much smaller. */
const noise = (bytes) => randomBytes(bytes).toString("base64").replace(/.{99}/g, "$&\n").slice(0, bytes);

async function megabytesOnDisk({ profile }) {
  const folder = join(profile, "Default", "IndexedDB");
  const paths = await readdir(folder, { recursive: true });
  // The browser may delete a file meanwhile.
  const sizes = paths.map((path) =>
    stat(join(folder, path)).then(
      ({ size }) => size,
      () => 0,
    ),
  );
  return (await Promise.all(sizes)).reduce((sum, size) => sum + size, 0) / MB;
}

/** A tab in which `pick()` gives a new File for a file on disk with this text. */
async function tabWith(built, text) {
  const path = join(built.profile, "app.log");
  await writeFile(path, text);
  const page = await built.open();
  await page.setContent("<input type=file>");
  await page.setInputFiles("input", path);
  await page.evaluate(async () => {
    const lib = await load();
    const store = await lib.openStore("test");
    const model = lib.scripted(["done(await read_lines({ path: 'log', start: 1, end: 1 }))"]);
    const [file] = document.querySelector("input").files;
    const pick = () => new File([file], file.name);
    Object.assign(globalThis, lib, { store, pick, flow: new lib.Flow({ model, store }) });
  });
  return { page, path };
}

test.for(["file", "string"])(
  "a 40 MB %s in ten runs is stored about once, and goes with the last",
  async (kind, { built, annotate }) => {
    const { page } = await tabWith(built, noise(40 * MB));
    await page.evaluate(async (kind) => {
      const text = await pick().text();
      for (let count = 0; count < 10; count++)
        await store.save(flow.start("q", { inputs: { log: kind === "file" ? pick() : text } }));
    }, kind);
    const size = await megabytesOnDisk(built);
    await annotate(`${size} MB on disk`);
    expect([size > 30, size < 42]).toEqual([true, true]);

    await page.evaluate(async () => {
      for (const { id } of await store.list()) await store.delete(id);
    });
    // The browser keeps a blob for as long as a page may hold it.
    await page.close();
    await expect.poll(() => megabytesOnDisk(built), { timeout: 60_000 }).toBeLessThan(2);
  },
);

test("a 40 MB file in ten branches is in a backup once, and is stored about once from it", async ({
  built,
  annotate,
}) => {
  const text = noise(40 * MB);
  const { page } = await tabWith(built, text);
  const backupSize = await page.evaluate(async () => {
    const run = await flow.drive(flow.start("q", { inputs: { log: pick() } }));
    for (let count = 0; count < 10; count++)
      await store.save(
        run.at(1).inject({ target: "root", event: { type: "exec_action", code: `done(${count})` } }),
      );
    globalThis.backup = await store.backup();
    return backup.size;
  });
  const before = await megabytesOnDisk(built);
  const firstLines = await page.evaluate(async () => {
    const restored = await openStore("restored");
    await restored.restore(backup);
    const runs = await Promise.all((await restored.list()).map(({ id }) => restored.load(id)));
    return Promise.all(runs.map((run) => run.file("log").readLines({ start: 1, end: 1 })));
  });
  const sizes = [before, backupSize / MB, (await megabytesOnDisk(built)) - before];
  await annotate(`${sizes.join(", ")} MB in the store, the backup and the restored store`);
  expect(sizes).toEqual(Array(3).fill(expect.closeTo(40.4, 0)));
  expect(firstLines).toEqual(Array(11).fill([text.slice(0, 99)]));
});

test("a run outlives its file once that is stored, and says so if the file has changed before", async ({
  built,
}) => {
  const { page, path } = await tabWith(built, `first\n${noise(2 * MB)}`);
  await page.evaluate(async () => {
    // A file of this size is not copied when it is read as part of a folder.
    const input = await readInput([{ path: "a", file: pick() }]);
    const model = scripted(["done(await read_lines({ path: (await ls())[0], end: 1 }))"]);
    globalThis.flow = new Flow({ model, store });
    globalThis.runs = [input, pick(), pick(), input].map((log) => flow.start("q", { inputs: { log } }));
    for (const run of runs.slice(0, 2)) await store.save(run);
  });
  await rm(path);
  const [kept, failures] = await page.evaluate(async () => {
    const failure = ({ code, message }) => `${code} ${message}`;
    const empty = await openStore("empty");
    return [
      await Promise.all(runs.slice(0, 2).map(async (run) => (await flow.drive(run)).result())),
      [
        await store.save(runs[2]).catch(failure),
        await exportRun(runs[2]).catch(failure),
        // This one has been hashed, so it is the database that finds the file gone.
        await empty.save(runs[3]).catch(failure),
      ],
    ];
  });
  expect(kept).toEqual(Array(2).fill(expect.stringContaining("first")));
  expect(failures).toEqual(
    Array(3).fill(expect.stringMatching(/^STORAGE_FAILED "log" .* changed, moved or deleted on disk/)),
  );
});

test("a log that grows after it was read is used as it was, and one that was not copied costs no model call", async ({
  built,
}) => {
  const { page, path } = await tabWith(built, `first\n${noise(2 * MB)}`);
  await page.evaluate(async () => {
    globalThis.inputs = [await readInput(pick()), await readInput([{ path: "a", file: pick() }])];
  });
  await appendFile(path, "more\n");
  await utimes(path, new Date(), new Date(Date.now() + 5000));
  const outcomes = await page.evaluate(async () => {
    const [copied, uncopied] = await Promise.all(
      inputs.map((log) => flow.drive(flow.start("q", { inputs: { log } }))),
    );
    const refusal = await flow
      .send(copied, "And this?", { inputs: { more: inputs[1] } })
      .catch(({ code }) => code);
    const asked = uncopied.events.some(({ type }) => type === "llm_action");
    return [copied.result(), uncopied.failure.code, asked, refusal, copied.latest.status];
  });
  expect(outcomes).toEqual(["first", "STORAGE_FAILED", false, "FILE_UNREADABLE", "COMPLETED"]);
});

test("a file that the disk has no room for leaves nothing, can be exported, and is stored by a retry", async ({
  built,
}) => {
  const text = noise(40 * MB);
  const { page } = await tabWith(built, text);
  const cdp = await built.context.newCDPSession(page);
  await cdp.send("Storage.overrideQuotaForOrigin", { origin: built.url, quotaSize: 25 * MB });
  const failed = await page.evaluate(async () => {
    globalThis.run = await flow.drive(flow.start("q", { inputs: { log: pick() } }));
    return [
      run.failure.message,
      await store.list(),
      (await importRun(await exportRun(run))).events.length > 1,
    ];
  });
  expect(failed).toEqual([expect.stringContaining("is full"), [], true]);
  await expect.poll(() => megabytesOnDisk(built), { timeout: 60_000 }).toBeLessThan(2);

  await cdp.send("Storage.overrideQuotaForOrigin", { origin: built.url });
  expect(await page.evaluate(async () => (await store.load((await flow.retry(run)).id)).result())).toContain(
    text.slice(0, 99),
  );
});

test("a run whose file went with the site's data says so, and holds up no other", async ({ built }) => {
  const { page } = await tabWith(built, noise(10 * MB));
  await page.evaluate(async () => {
    globalThis.run = flow.start("q", { inputs: { log: pick() } });
    await store.save(run);
  });
  const cdp = await built.context.newCDPSession(page);
  await cdp.send("Storage.clearDataForOrigin", { origin: built.url, storageTypes: "indexeddb" });
  const outcomes = await page.evaluate(async () => {
    const failures = [await store.save(run).catch(String), await exportRun(run).catch(String)];
    await store.save(flow.start("Other"));
    return [...failures, (await store.list()).length];
  });
  expect(outcomes).toEqual([...Array(2).fill(expect.stringMatching(/"log" .* data was cleared/)), 1]);
});

test("a file that was gone before its run began is not stored as an empty one", async ({ built }) => {
  const { page, path } = await tabWith(built, "first\n");
  await rm(path);
  const failure = await page.evaluate(() => {
    const [log] = document.querySelector("input").files;
    return store.save(flow.start("q", { inputs: { log } })).catch(String);
  });
  expect(failure).toContain("changed, moved or deleted on disk");
});

test("files are stored while the garbage collector runs", async ({ built }) => {
  const { page } = await tabWith(built, noise(MB));
  const cdp = await built.context.newCDPSession(page);
  let isSaved = false;
  const saving = page.evaluate(() =>
    store.save(flow.start("q", { inputs: Array.from({ length: 40 }, pick) })),
  );
  const ended = saving.finally(() => {
    isSaved = true;
  });
  while (!isSaved) await cdp.send("HeapProfiler.collectGarbage");
  await ended;
  expect(await page.evaluate(() => store.list())).toHaveLength(1);
});
