// Gzip, zip, tar and folders.
import { readInput } from "tabloom";
import { describe, expect, onTestFinished, test } from "vitest";
import { gzip, misstate, tar, zip } from "../support/files/archive.js";
import { pdf } from "../support/files/pdf.js";
import { errorOf, read, refusalOf, textsOf, unreadOf } from "../support/files/reading.js";
import { folderOf, numberedLines } from "../support/files/text.js";

const pathsOf = ({ files }) => files.map(({ path }) => path);

describe("gzip", () => {
  test("is read as what is inside", async () => {
    expect(await textsOf(read("app.log.1.gz", gzip("A\n")))).toEqual({ "app.log.1.gz": "A\n" });
    expect((await read("a.csv.gz", gzip("a,b"))).files[0].kind).toBe("table");
    expect((await read("a.pdf.gz", gzip(pdf([["Hello"]])))).files[0].kind).toBe("pdf");
    expect(await textsOf(read("a.gz", gzip(Uint8Array.of(0xe9)), "application/gzip;charset=latin1"))).toEqual(
      { "a.gz": "é" },
    );
  });

  test("all its members are read, with any zeros between them", async () => {
    const lines = numberedLines(60_000);
    const members = new Blob([
      gzip(lines),
      gzip(""),
      gzip("two\n"),
      new Uint8Array(700),
      gzip("three\n"),
      new Uint8Array(9),
    ]);
    expect(await textsOf(read("a.gz", members))).toEqual({ "a.gz": `${lines}two\nthree\n` });
  });

  test("a member that ends just where a piece of the file does is not taken for the last", async () => {
    const first = gzip("x".repeat(2 ** 15 - 23), 0);
    expect(first.length).toBe(2 ** 15);
    expect((await textsOf(read("a.gz", new Blob([first, gzip("end")]))))["a.gz"].slice(-4)).toBe("xend");
  });

  test("a cut, changed or overlong one is refused", async () => {
    const whole = gzip(numberedLines(500));
    for (const end of [5, 300, -8, -1])
      expect(await refusalOf(read("a.gz", whole.slice(0, end)))).toMatch(/^damaged: "a.gz" .*cut short/);
    for (const bytes of [whole.with(-6, ~whole.at(-6)), new Blob([whole, "appended line\n"])])
      expect(await refusalOf(read("a.gz", bytes))).toMatch(/^damaged: .*is damaged/);
  });
});

async function directoryOf(files) {
  const root = await navigator.storage.getDirectory();
  const name = crypto.randomUUID();
  onTestFinished(() => root.removeEntry(name, { recursive: true }));
  const top = await root.getDirectoryHandle(name, { create: true });
  for (const [path, content] of Object.entries(files)) {
    let folder = top;
    const names = path.split("/");
    for (const inner of names.slice(0, -1)) folder = await folder.getDirectoryHandle(inner, { create: true });
    const file = await folder.getFileHandle(names.at(-1), { create: true });
    await new Blob([content]).stream().pipeTo(await file.createWritable());
  }
  return top;
}

/** A folder as a drop gives it. Chromium's older file system shows the same files as the newer one. */
async function entryOf({ name }) {
  const { root } = await new Promise((resolve, reject) =>
    webkitRequestFileSystem(TEMPORARY, 0, resolve, reject),
  );
  return new Promise((resolve, reject) => root.getDirectory(name, {}, resolve, reject));
}

const inTop = (files) => Object.entries(files).map(([path, content]) => [`repo-main/${path}`, content]);

const FORMS = {
  list: async (files) =>
    Object.entries(files).map(([path, content]) => ({ path, file: new Blob([content]) })),
  handle: directoryOf,
  entry: async (files) => entryOf(await directoryOf(files)),
  zip: async (files) => new File([zip(Object.fromEntries(inTop(files)))], "a.zip"),
  tar: async (files) =>
    new File([await tar(Object.entries(files).map(([path, content]) => [`./${path}`, content]))], "a.tar"),
  tgz: async (files) => new File([gzip(await tar(inTop(files)))], "a.tgz"),
};

describe("a repository", () => {
  const REPOSITORY = {
    "src/main.ts": "main\n",
    "src/.gitignore": "!keep.log\n!build/\n/local.ts\n",
    "src/keep.log": "kept\n",
    "src/local.ts": "left out",
    "src/deep/local.ts": "deep\n",
    "src/build/made.ts": "made\n",
    "src/build/made.log": "left out",
    "cafe\u0301.md": "",
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n.env\r\n",
    ".env": "left out",
    "NOTES.LOG": "notes\n",
    "build/.gitignore": "!*",
    "build/out.js": "left out",
    ".git/config": "left out",
    ".DS_Store": "\0",
    "src/._main.ts": "\0",
    "logo.ico": "\0\0\0",
    "old.txt": Uint8Array.of(0xe9),
    "broken.pdf": "%PDF-1.4\n",
  };

  test.each(Object.keys(FORMS))("as a %s has the same files", async (form) => {
    const input = await readInput(await FORMS[form](REPOSITORY), { name: "r" });
    expect(Object.entries(await textsOf(input))).toEqual([
      ["r/.gitignore", "*.log\nbuild/\n.env\n"],
      ["r/NOTES.LOG", "notes\n"],
      ["r/café.md", ""],
      ["r/src/.gitignore", "!keep.log\n!build/\n/local.ts\n"],
      ["r/src/build/made.ts", "made\n"],
      ["r/src/deep/local.ts", "deep\n"],
      ["r/src/keep.log", "kept\n"],
      ["r/src/main.ts", "main\n"],
    ]);
    expect(unreadOf(input)).toEqual({
      "r/broken.pdf": expect.stringContaining("damaged"),
      "r/logo.ico": expect.stringContaining("binary data"),
      "r/old.txt": expect.stringContaining("line 1 is not UTF-8"),
    });
    expect([input.isFolder, input.leftOut]).toEqual([true, 7]);
  });

  test("what is left out is not walked into", async () => {
    const handle = await directoryOf({ ".gitignore": "vendor", "vendor/a": "", ".git/a": "", "src/a": "" });
    const { values } = FileSystemDirectoryHandle.prototype;
    onTestFinished(() => Object.assign(FileSystemDirectoryHandle.prototype, { values }));
    const listed = [];
    FileSystemDirectoryHandle.prototype.values = function () {
      listed.push(this.name);
      return values.call(this);
    };
    await readInput(handle);
    expect(listed).toEqual([handle.name, "src"]);
  });

  test("its small files are one blob, whatever their order, and a large one is not copied", async () => {
    const large = { path: "large.log", file: new Blob([numberedLines(120_000)]) };
    const refused = { path: "a.pdf", file: new Blob(["%PDF-1.4\n", new Uint8Array(2 ** 20)]) };
    const small = Array.from({ length: 1100 }, (_, index) => ({
      path: `d${index % 7}/${index}`,
      file: new Blob([`${index},`]),
    }));
    const one = await readInput([large, refused, ...small]);
    const other = await readInput([...small.toReversed(), refused, large]);
    expect(one.contents).toEqual(other.contents);
    expect([one.files.length, one.contents.blobs, one.blobAt(0).size]).toEqual([1101, 3, 0]);
    expect(await one.blobAt(1).text()).toBe(await other.blobAt(1).text());
    expect(await one.files.at(-1).readLines({ start: 120_000 })).toEqual(["line 120000"]);
    expect(await one.files.find(({ path }) => path === "input/d2/1003").text()).toBe("1003,");
  });

  test("a file that has gone since it was chosen is unread, and not empty", async () => {
    const handle = await directoryOf({ gone: "G", here: "H" });
    const entries = [];
    for await (const [path, file] of handle) entries.push({ path, file: await file.getFile() });
    await handle.removeEntry("gone");
    const input = await readInput(entries);
    expect([pathsOf(input), unreadOf(input)]).toEqual([
      ["input/here"],
      { "input/gone": expect.stringContaining("moved or changed") },
    ]);
  });

  test("a page's readable copy gives way to a real file", async () => {
    const input = await folderOf("r", { "a.html": "<p>A", "a.html.md": "mine", "b.html": "<p>B" });
    expect(await textsOf(input)).toEqual({
      "r/a.html": "<p>A",
      "r/a.html.md": "mine",
      "r/b.html": "<p>B",
      "r/b.html.md": "B\n",
    });
    expect(input.files[0].note).toContain("another file has that path");
  });
});

describe("an archive", () => {
  test("drops a top folder only if it holds all else", async () => {
    const pathsIn = async (files) => pathsOf(await read("z.zip", zip(files)));
    expect(await pathsIn({ "top/in/a": "", "__MACOSX/top/._a": "\0" })).toEqual(["z.zip/in/a"]);
    expect(await pathsIn({ "top/a": "", b: "" })).toEqual(["z.zip/b", "z.zip/top/a"]);
    expect(await pathsIn({ "top\\a": "", "/top/b": "" })).toEqual(["z.zip/a", "z.zip/b"]);
    expect(await pathsIn({})).toEqual([]);
    expect(pathsOf(await folderOf("r", { "src/a": "" }))).toEqual(["r/src/a"]);
  });

  test("lists paths that climb out, collide or are links as unread", async () => {
    const entries = [
      ["ok", "fine"],
      ["../up", "1"],
      ["twice", "1"],
      ["twice", "2"],
      ["both", "1"],
      ["both/in", "inner"],
      ["soft", "", { type: "symlink", linkname: "ok" }],
      ["hard", "", { type: "link", linkname: "ok" }],
      [`${"a/".repeat(600)}b`, "1"],
    ];
    const input = await read("t.tar", await tar(entries));
    expect(await textsOf(input)).toEqual({ "t.tar/both/in": "inner", "t.tar/ok": "fine" });
    expect(unreadOf(input)).toEqual({
      "t.tar/../up": expect.stringContaining("leads out"),
      [`t.tar${"/a".repeat(100)}…`]: expect.stringContaining("1,024 characters"),
      "t.tar/both": expect.stringContaining("same path"),
      "t.tar/hard": expect.stringContaining("link"),
      "t.tar/soft": expect.stringContaining("link"),
      "t.tar/twice": expect.stringContaining("same path"),
    });
    const link = ["ok", { os: 3, attrs: 0o120777 << 16 }];
    expect(unreadOf(await read("z.zip", zip({ ok: "", link })))).toEqual({
      "z.zip/link": expect.stringContaining("link"),
    });
  });

  test.each([
    [{ crc: 1 }, "damaged"],
    [{ size: 10 }, "damaged"],
    [{ size: 2 ** 20 + 1 }, "damaged"],
    [{ size: 2 ** 25 }, "damaged"],
    [{ flags: 1 }, "password"],
    [{ method: 12 }, "another method"],
  ])("a zip's file with %j is unread, and the others stay", async (fields, cause) => {
    for (const lines of [10, 150_000]) {
      const input = await read("z.zip", misstate(zip({ bad: numberedLines(lines), good: "G" }), fields));
      expect(await textsOf(input)).toEqual({ "z.zip/good": "G" });
      expect(unreadOf(input)).toEqual({ "z.zip/bad": expect.stringContaining(cause) });
    }
  });

  test("a tar's files are found wherever they lie, but a sparse one is unread", async () => {
    const large = numberedLines(800_000);
    const long = `${"long ".repeat(40)}name`;
    const bytes = await tar([["holes", "no holes"], ["large", large], ["empty"], [long, "last"]]);
    // The type becomes "S", and the name's first letter makes up for that in the checksum.
    bytes[156] += 35;
    bytes[0] -= 35;
    for (const input of [await read("t", bytes), await read("t", gzip(bytes))]) {
      expect(await textsOf(input)).toEqual({ "t/empty": "", "t/large": large, [`t/${long}`]: "last" });
      expect(unreadOf(input)).toEqual({ "t/Eoles": expect.stringContaining("sparse") });
    }
  });

  test("that is cut, or of which nothing can be read, is refused", async () => {
    const files = { a: numberedLines(500), b: "B" };
    expect(await refusalOf(read("z.zip", zip(files).slice(0, -30)))).toMatch(/^damaged: "z.zip" .*cut short/);
    for (const end of [300, 2000, -1024])
      expect(await refusalOf(read("t.tar", (await tar(Object.entries(files))).slice(0, end)))).toMatch(
        /^damaged: .*cut short/,
      );
    expect(await refusalOf(read("z.zip", misstate(zip({ a: "A" }), { flags: 1 })))).toMatch(
      /^locked: .*password/,
    );
  });

  test("names an encoding for those of its files that are not UTF-8", async () => {
    const bytes = zip({ "new.txt": "é", "old.txt": Uint8Array.of(0xe9) });
    expect(await textsOf(read("z.zip", bytes, "application/zip;charset=latin1"))).toEqual({
      "z.zip/new.txt": "é",
      "z.zip/old.txt": "é",
    });
  });

  test("is unpacked inside another, six deep", async () => {
    const inner = gzip(
      await tar([
        ["a.log.gz", gzip("A")],
        ["b", "B"],
      ]),
    );
    expect(await textsOf(folderOf("r", { "z.zip": zip({ "t.tar.gz": inner }) }))).toEqual({
      "r/z.zip/t.tar.gz/a.log.gz": "A",
      "r/z.zip/t.tar.gz/b": "B",
    });
    const wrapped = (times) => (times === 0 ? "A" : gzip(wrapped(times - 1)));
    expect(await textsOf(read("a.gz", wrapped(6)))).toEqual({ "a.gz": "A" });
    expect(await refusalOf(read("a.gz", wrapped(7)))).toMatch(/^too large: .*6 deep/);
  });

  test("counts what a gzip in it unpacks to towards the limit", async () => {
    const besideLarge = (size) =>
      read(
        "z.zip",
        misstate(zip({ large: "L", "a.gz": gzip("a".repeat(size)) }), { size: 2.5 * 2 ** 30 - 100_000 }),
      );
    expect(pathsOf(await besideLarge(90_000))).toEqual(["z.zip/a.gz"]);
    expect(await refusalOf(besideLarge(110_000))).toMatch(/^too large: .*2.5 GB/);
  });

  test("that states too many bytes is refused unread, also inside a folder", async () => {
    const bytes = misstate(zip({ a: "A", b: "B" }), { size: 3 * 2 ** 30 });
    expect(await refusalOf(read("z.zip", bytes))).toMatch(/^too large: "z.zip" .*2.5 GB/);
    expect(await refusalOf(folderOf("r", { "z.zip": bytes }))).toMatch(/^too large: "r" .*2.5 GB/);
  });
});

describe("progress and Stop", () => {
  const log = gzip(numberedLines(100_000));
  const large = new File(Array(20).fill(log), "app.log.gz");

  test("progress rises to 1, and a text that is too large for memory is whole", async () => {
    const shares = [];
    const { files } = await readInput(large, { onProgress: (share) => shares.push(share) });
    expect(shares.length).toBeGreaterThan(1);
    expect([shares, shares.at(-1)]).toEqual([shares.toSorted((a, b) => a - b), 1]);
    expect([files[0].lines, await files[0].readLines({ start: 2_000_000 })]).toEqual([
      2_000_000,
      ["line 100000"],
    ]);
  });

  test("a stop ends one reading, and not the one that waits behind it", async () => {
    const stop = new AbortController();
    const stopped = readInput(large, { signal: stop.signal, onProgress: () => stop.abort("enough") });
    const next = read("a.gz", gzip("A"));
    expect(await errorOf(stopped)).toBe("enough");
    expect(await textsOf(next)).toEqual({ "a.gz": "A" });
  });
});
