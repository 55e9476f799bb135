import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";

const many = (word) => Array.from({ length: 5000 }, (_, index) => `${word} ${index}`).join("\n");

/** Each file as it is on disk, as an agent writes it, and as it must then be on disk. Null is no file. */
const FILES = {
  "plain.txt": ["a\nb\nc\n", "a\nB\nc\n", "a\nB\nc\n"],
  "windows.txt": ["\ufeffa\r\nb\r\nc\r\n", "A\nb\nnew\nc\n", "\ufeffA\r\nb\r\nnew\r\nc\r\n"],
  "mixed.txt": ["a\nb\r\nc\rd\n", "A\nb\nc\nd\n", "A\nb\r\nc\rd\n"],
  "no end.txt": ["a\nb", "a\nb\nc", "a\nb\nc"],
  'odd/é "name".txt': ["a\n", "--- a\n", "--- a\n"],
  "emptied.txt": ["\ufeffa\n", "", ""],
  "was-empty.txt": ["", "a\n", "a\n"],
  "rewritten.txt": [many("old").replaceAll("\n", "\r\n"), many("new"), many("new").replaceAll("\n", "\r\n")],
  "gone.txt": ["a\r\n", null, null],
  "gone-empty.txt": ["", null, null],
  "src/new.txt": [null, "a\n", "a\n"],
  "src/__init__.py": [null, "", ""],
};
const column = (index) => Object.entries(FILES).map(([path, forms]) => [path, forms[index]]);
const present = (index) => column(index).filter(([, text]) => text !== null);

test("git applies the patch of an agent's edits, and lines that it did not touch stay as they were saved", async ({
  built,
}) => {
  const page = await built.open();
  const patch = await page.evaluate(
    async ([saved, edits]) => {
      const { FILE_TOOLS, Flow, readInput } = await load();
      const repo = await readInput(
        saved.map(([path, text]) => ({ path, file: new Blob([text]) })),
        { name: "repo" },
      );
      const cell =
        "for (const [path, content] of INPUTS.edits) await (content === null ? delete_file({ path: 'repo/' + path }) : write_file({ path: 'repo/' + path, content })); done()";
      const flow = new Flow({ model: () => `~~~js\n${cell}\n~~~`, tools: FILE_TOOLS });
      return (await flow.drive(flow.start("Edit.", { inputs: { repo, edits } }))).patch();
    },
    [present(0), column(1)],
  );

  const folder = mkdtempSync(join(tmpdir(), "tabloom-patch-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of present(0)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: folder, input: patch });
  const found = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(folder, path), readFileSync(path, "utf8")]);
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(present(2)));
});
