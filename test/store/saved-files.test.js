// Graphs, inputs, archives and backups as people save them, and zips that are damaged or untrue.
import { strFromU8, strToU8, unzipSync } from "fflate";
import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Attachments } from "../../src/ui/attachments/attachments";
import { pickedFiles } from "../../src/ui/attachments/picked";
import { openSource } from "../../src/ui/widget/source";
import { Workbench } from "../../src/ui/workbench/state/workbench";
import { archives } from "../fuzz/archives.js";
import { backupOf, filesOf, rlmflowFiles, sealed, zipOf } from "../support/archives.js";
import { graph, walk } from "../support/graphs.js";
import { freshStore, js, play } from "../support/runs.js";

const blobOf = (files, level) => new Blob([zipOf(files, level)]);
const renamed = (files, rename) =>
  Object.fromEntries(Object.entries(files).map(([path, data]) => [rename(path), data]));
const utf16 = (text) => Uint16Array.from(`\ufeff${text}`, (char) => char.charCodeAt(0));
const latin1 = (text) => Uint8Array.from(text, (char) => char.charCodeAt(0));

describe.each([
  [
    "the workbench",
    async (bytes) => {
      const workbench = new Workbench({ storeName: crypto.randomUUID(), ownsUrl: false });
      onTestFinished(() => workbench.close());
      await workbench.import(new File([bytes], "GRAPH.JSON"));
      return workbench.navigation.screen.value.graph.graph;
    },
  ],
  [
    "an element's src",
    async (bytes) => (await openSource({ src: URL.createObjectURL(new Blob([bytes])) })).graph,
  ],
])("a graph file in %s", (_, open) => {
  const text = '{\r\n"name": "Café",\r\n"nodes": []\r\n}';

  test("reads the same with a BOM and CRLF", async () => {
    expect(await open(`\ufeff${text}`)).toEqual({ name: "Café", nodes: [] });
  });

  test.each([
    ["Latin-1", latin1(text), "Save it again as UTF-8"],
    ["UTF-16", utf16(text), "Save it again as UTF-8"],
    ["an archive's manifest", '{\n  "format": "tabloom-run"\n}', "Zip its folder"],
  ])("is refused as %s", async (_, bytes, cause) => {
    await expect(open(bytes)).rejects.toThrow(cause);
  });
});

test("a task's files have the names that a model would type, and no encoding is guessed", async () => {
  const attachments = new Attachments();
  attachments.add(
    pickedFiles([
      new File(["\ufeff名前\r\nb"], "re\u0301sume\u0301.TXT"),
      new File([latin1("Café")], "old.txt"),
      new File(["a\0b\0"], "powershell.txt"),
      new File([utf16("Café")], "notepad.txt"),
      new File([await exportRun((await play(["done(1)"])).run)], "RUN.TABLOOM (1).ZIP"),
    ]),
  );
  expect(await attachments.inputs()).toBeUndefined();
  await Promise.all(attachments.all.value.map(({ ended }) => ended));
  const refusals = attachments.all.value.flatMap(({ error }) => error?.message ?? []);
  await expect(attachments.inputs()).rejects.toThrow("Choose an encoding for old.txt");
  attachments.remove(attachments.all.value[1]);
  const inputs = Object.entries(await attachments.inputs());
  expect(await Promise.all(inputs.map(async ([name, { files }]) => [name, await files[0].text()]))).toEqual([
    ["r\u00e9sum\u00e9.TXT", "名前\nb"],
    ["notepad.txt", "Café"],
  ]);
  expect(refusals).toEqual([
    expect.stringMatching(/old\.txt.*UTF-8/),
    expect.stringMatching(/powershell\.txt.*NUL/),
    expect.stringMatching(/RUN.*Import/),
  ]);
});

describe("an archive", () => {
  const exported = async () => filesOf(await exportRun((await play(["done(1)"])).run));
  const shaped = async (shape) => blobOf(await sealed(archives.shapes[shape](2 ** 17).files));
  /** Changes the index's first entry. */
  const indexed = (change, level) => {
    const bytes = zipOf({ "manifest.json": " ".repeat(100_000) }, level);
    const view = new DataView(bytes.buffer);
    change(view, view.getUint32(bytes.length - 6, true));
    return new Blob([bytes]);
  };
  /** Sets a field of the first file's header, and the same in the index. */
  const marked = (field, value) =>
    indexed((view, at) => {
      for (const place of [field, at + field + 2]) view.setUint16(place, value, true);
    });

  test("reads the same after an editor has changed the line breaks at its files' ends", async () => {
    const files = await exported();
    const { events } = await importRun(blobOf(files));
    for (const end of ["", "\r\n\r\n"]) {
      const saved = Object.entries(files).map(([path, data]) => [path, strFromU8(data).trimEnd() + end]);
      expect((await importRun(blobOf(Object.fromEntries(saved)))).events).toEqual(events);
    }
  });

  test("may be streamed, with Zip64 sizes and a comment", async () => {
    const response = await fetch(new URL("../fixtures/zip64.zip", import.meta.url));
    expect((await importRun(await response.blob())).result()).toBe("é");
  });

  test("outlasts a disk that does not tell upper from lower case", async () => {
    const asking = ["agent", { query: "q" }];
    const { run } = await walk(graph({ a: asking, A: asking }), { model: () => js("done(1)") });
    expect(new Set(run.agentIds.map((id) => id.toLowerCase())).size).toBe(run.agentIds.length - 1);
    const entries = Object.entries(await filesOf(await exportRun(run)));
    const onDisk = new Map(entries.map((entry) => [entry[0].toLowerCase(), entry]));
    expect((await importRun(blobOf(Object.fromEntries(onDisk.values())))).events).toEqual(run.events);
  });

  test.each([
    [
      "understates a size",
      () => indexed((view, at) => view.setUint32(at + 24, 10, true)),
      "manifest.json is damaged",
    ],
    [
      "understates a stored size",
      () => indexed((view, at) => view.setUint32(at + 24, 0, true), 0),
      "manifest.json is damaged",
    ],
    ["claims 2 GB", () => indexed((view, at) => view.setUint32(at + 24, 2 ** 31, true)), "over 1 GB"],
    ["has a password", () => marked(6, 1), "has a password"],
    ["is packed by LZMA", () => marked(8, 14), "zip it again"],
    [
      "was zipped without being unpacked",
      async () => blobOf({ "RUN.ZIP": zipOf(await exported()) }),
      "another zip, RUN.ZIP",
    ],
    ["is a backup", async () => new Blob([backupOf(zipOf(await exported()))]), "Use Restore"],
    [
      "holds two runs",
      async () =>
        blobOf({
          ...renamed(await exported(), (path) => `a/${path}`),
          ...renamed(await exported(), (path) => `b/${path}`),
        }),
      "Zip one at a time",
    ],
    [
      "has a file in UTF-16",
      async () => blobOf({ ...(await exported()), "manifest.json": new Uint8Array(utf16("{}").buffer) }),
      "manifest.json is not UTF-8",
    ],
    ["has a value that holds itself", () => shaped("a value that holds itself"), "does not belong"],
    ["has values that double", () => shaped("values that double"), "does not belong"],
    ["has inputs that double", () => shaped("inputs that double"), "comes to over 1 GB"],
    ["has a deep event", () => shaped("a deep event"), "nested over 1000 deep"],
    ["has rlmflow agents without end", () => blobOf(rlmflowFiles(300)), "nested over 200 deep"],
    [
      "has false settings on a later event",
      async () => {
        const texts = Object.entries(await exported()).map(([path, data]) => [
          path,
          strFromU8(data).replace('"type":"llm_action"', '$&,"settings":1'),
        ]);
        return blobOf(await sealed(Object.fromEntries(texts)));
      },
      '"settings" is wrong',
    ],
  ])("that %s is refused with the cause", async (_, make, cause) => {
    await expect(importRun(await make())).rejects.toMatchObject({
      code: "ARCHIVE_INVALID",
      message: expect.stringContaining(cause),
    });
  });
});

describe("a backup", () => {
  async function stocked() {
    const store = await freshStore();
    const flow = new Flow({ model: () => "~~~js\ndone('é')\n~~~", store });
    const runs = [await flow.drive(flow.start("One")), await flow.drive(flow.start("Two"))];
    await store.records.put("note", { content: "Café" });
    return { store, runs };
  }
  const unpacked = (files) =>
    Object.fromEntries(
      Object.entries(files).flatMap(([path, data]) =>
        path.endsWith(".zip")
          ? Object.entries(renamed(unzipSync(data), (inner) => `${path.slice(0, -4)}/${inner}`))
          : [[path, data]],
      ),
    );

  test.each([
    [
      "by Finder",
      (files) => ({
        ...renamed(files, (path) => `__MACOSX/e\u0301/${path}`),
        ...renamed(files, (path) => `e\u0301/${path}`),
        "e\u0301/runs/.DS_Store": "\0",
      }),
    ],
    ["by PowerShell", (files) => renamed(files, (path) => `备份/${path}`.replaceAll("/", "\\"))],
    ["with upper-case extensions", (files) => renamed(files, (path) => path.replace(".zip", ".ZIP"))],
    ["with its runs unpacked too", (files) => renamed(unpacked(files), (path) => `backup/${path}`)],
    ["with a BOM", (files) => ({ ...files, "backup.json": `\ufeff${strFromU8(files["backup.json"])}\r\n` })],
  ])("zipped again %s restores the same", async (_, resave) => {
    const [{ store, runs }, to] = [await stocked(), await freshStore()];
    expect(await to.restore(blobOf(resave(await filesOf(await store.backup()))))).toEqual({
      runs: 2,
      graphs: 0,
      records: 1,
    });
    for (const run of runs) expect((await to.load(run.id)).events).toEqual(run.events);
    expect((await to.records.get("note")).content).toBe("Café");
  });

  test("is refused, and not garbled, with a changed byte or in Latin-1", async () => {
    const [backup, to] = [await (await stocked()).store.backup(), await freshStore()];
    const bytes = new Uint8Array(await backup.arrayBuffer());
    bytes[strFromU8(bytes, true).indexOf("Caf")]++;
    await expect(to.restore(new Blob([bytes]))).rejects.toThrow("backup.json is damaged");
    const files = await filesOf(backup);
    files["backup.json"] = latin1(strFromU8(files["backup.json"]));
    await expect(to.restore(blobOf(files))).rejects.toThrow("backup.json is not UTF-8");
    expect(await to.list()).toEqual([]);
  });

  test("leaves out a run that the store cannot read, and names it", async () => {
    const { store, runs } = await stocked();
    const load = store.load.bind(store);
    vi.spyOn(store, "load").mockImplementation((id) =>
      id === runs[0].id ? Promise.reject(new Error("A page is missing.")) : load(id),
    );
    const backup = await store.backup();
    expect(backup.skipped).toEqual([{ id: runs[0].id, title: "One", reason: "A page is missing." }]);
    expect(await (await freshStore()).restore(backup)).toEqual({ runs: 1, graphs: 0, records: 1 });
  });

  test("with one damaged run restores the rest, and names it", async () => {
    const { store, runs } = await stocked();
    const files = { ...(await filesOf(await store.backup())), [`runs/${runs[1].id}.zip`]: strToU8("PK") };
    expect(await (await freshStore()).restore(blobOf(files))).toMatchObject({
      runs: 1,
      records: 1,
      skipped: [{ id: runs[1].id, title: "Two", reason: expect.stringContaining("cut short") }],
    });
  });
});
