// Edits of input files. patch.built.test.js has git apply them.
import { gzipSync, strToU8, zipSync } from "fflate";
import { FILE_TOOLS } from "tabloom";
import { expect, test } from "vitest";
import { pdf } from "../support/files/pdf.js";
import { folderOf, textFile } from "../support/files/text.js";
import { cellEnds, play, spyTool } from "../support/runs.js";

const edit = (cells, inputs, tools = []) =>
  play([...cells, "done()"], { inputs, tools: [...FILE_TOOLS, ...tools] });

test("an edit leaves the original, is what the tools see from then on, and rewinds", async () => {
  const cells = [
    `await Promise.all(["one", "two"].map((old) => edit_file({ path: "repo/a.txt", old, new: old.toUpperCase() })));
     await append_file({ path: "note", content: "!" });
     await delete_file({ path: "repo/b.txt" })`,
    `[INPUTS.repo["a.txt"], await read_file({ path: "repo/a.txt" }), await read_file({ path: "note" }), await ls()]`,
  ];
  const { run } = await edit(cells, {
    repo: await folderOf("repo", { "a.txt": "one two", "b.txt": "B" }),
    note: "Hi",
  });
  expect(JSON.parse(cellEnds(run)[1].output)).toEqual(["one two", "ONE TWO", "Hi!", ["note", "repo/a.txt"]]);
  expect(await run.at(1).file("repo/a.txt").text()).toBe("one two");
  expect([run.at(1).paths, await run.at(1).patch()]).toEqual([["note", "repo/a.txt", "repo/b.txt"], ""]);
});

test("a patch has only what was changed among the inputs, by paths from inside their one folder", async () => {
  const cells = [
    `await edit_file({ path: "repo/src/a.js", old: "1", new: "2" });
     await write_file({ path: "repo/same.js", content: "same\\n" });
     await write_file({ path: "notes.md", content: "Mine" })`,
  ];
  const { run } = await edit(cells, {
    repo: await folderOf("repo", { "src/a.js": "let a = 1;\n", "same.js": "same\r\n" }),
  });
  expect(await run.patch()).toBe(
    "diff --git a/src/a.js b/src/a.js\n--- a/src/a.js\n+++ b/src/a.js\n@@ -1,1 +1,1 @@\n-let a = 1;\n+let a = 2;\n",
  );
});

test.each(["repo/a.pdf", "repo/latin.txt", "repo/a.txt.gz", "repo/b.zip/b.txt"])(
  "%s cannot be changed, since no patch could say how",
  async (path) => {
    const repo = await folderOf("repo", {
      "a.pdf": pdf(["Text"]),
      "a.txt.gz": gzipSync(strToU8("A")),
      "b.zip": zipSync({ "b.txt": strToU8("B") }),
      "latin.txt": new Uint8Array([99, 97, 102, 233, 10]),
    });
    const { run } = await edit([`await write_file({ path: "${path}", content: "x" })`], { repo });
    expect(cellEnds(run)[0].output).toContain("cannot be changed");
    expect(await run.patch()).toBe("");
  },
);

test("a tool of one's own is told to fetch a File's text before it reads or edits that at once", async () => {
  const tool = spyTool("shout", async ({ fetches }, { files }) => {
    if (fetches) await files.text("a.txt");
    files.append("a.txt", files.read("a.txt").toUpperCase());
  });
  const { run } = await edit(
    ["await shout()", "await shout({ fetches: true })"],
    [textFile("a.txt", "a")],
    [tool],
  );
  expect(cellEnds(run)[0].output).toContain("Await files.text(path) first");
  expect(run.files.get("a.txt")).toBe("aA");
});

test("a name means the same file however its accents are written", async () => {
  const path = "cafe\u0301.txt";
  const { run } = await edit(
    [`await edit_file({ path: "${path}", old: "80", new: "81" })`],
    [textFile(path, "port 80")],
  );
  expect([...run.files]).toEqual([["caf\u00e9.txt", "port 81"]]);
});

test("search does not find what an edit has taken out of a page", async () => {
  const cells = [
    `await edit_file({ path: "p.html", old: "walrus", new: "penguin" }); [(await search("penguin")).length, (await search("walrus")).length]`,
  ];
  expect(cellEnds((await edit(cells, [textFile("p.html", "<p>A walrus</p>")])).run)[0].output).toBe("[1, 0]");
});

test("code that may not write files cannot delete them", async () => {
  const { run, model } = await play(["done(typeof delete_file)"]);
  expect([run.result(), model.requests[0].messages[0].content.includes("delete_file")]).toEqual([
    "undefined",
    false,
  ]);
});
