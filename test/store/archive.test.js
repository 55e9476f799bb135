import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { exportRun, Flow, importRun } from "tabloom";
import { expect, test } from "vitest";
import { isSupervisingNow, scripted, stepUntil } from "../support/runs.js";

const script = {
  root: [
    "const dice = Math.random(); done([dice, await launch_subagents([{ name: 'ké', query: 'q', inputs: INPUTS }])])",
  ],
  "*": ["done(INPUTS.text.length)"],
};
const text = `\ufeff\0\ud800${"line\r\n".repeat(1000)}`;

async function suspended() {
  const flow = new Flow({ model: scripted(script) });
  const run = await stepUntil(flow, flow.start("q", { inputs: { text } }), isSupervisingNow);
  const archive = await exportRun(run);
  const files = unzipSync(new Uint8Array(await archive.arrayBuffer()));
  return {
    flow,
    run,
    archive,
    files: Object.entries(files).map(([path, bytes]) => [path, strFromU8(bytes)]),
  };
}

const zipOf = (files) =>
  new Blob([zipSync(Object.fromEntries(files.map(([path, text]) => [path, strToU8(text)])))]);
const edit = (name, change) => (files) =>
  files.map(([path, text]) => [path, path.includes(name) ? change(text) : text]);

test("an imported run is a new one that goes on as the original does", async () => {
  const { flow, run, archive, files } = await suspended();
  expect(files.map(([path]) => path).sort()).toEqual(["events/1.jsonl", "manifest.json", "values.jsonl"]);
  const imported = await importRun(archive);
  expect(imported.id).not.toBe(run.id);
  expect(imported.events).toStrictEqual(run.events);
  expect((await new Flow({ model: scripted(script) }).drive(imported)).result()).toEqual(
    (await flow.drive(run)).result(),
  );
});

test.each([
  [
    "a wrapping folder and Finder's litter",
    (files) =>
      files.flatMap(([path, text]) => [
        [`my run/${path}`, text],
        [`__MACOSX/my run/._${path}`, "\0"],
      ]),
  ],
  ["backslashes", (files) => files.map(([path, text]) => [path.replaceAll("/", "\\"), text])],
  ["a BOM and CRLF", edit("", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`)],
])("an archive zipped again with %s reads the same", async (_, resave) => {
  const { run, files } = await suspended();
  expect((await importRun(zipOf(resave(files)))).events).toEqual(run.events);
});

test.each([
  ["is truncated", ({ archive }) => archive.slice(0, archive.size - 30), "cut short"],
  ["is no zip", () => new Blob(["hello"]), "not a zip file"],
  ["is some other zip", () => zipOf([["a.json", "{}"]]), "neither a manifest.json"],
  [
    "has an altered event",
    ({ files }) => zipOf(edit("events/", (text) => text.replace("dice", "mice"))(files)),
    "events/1.jsonl was altered",
  ],
  [
    "has an altered value",
    ({ files }) => zipOf(edit("values", (text) => text.replace("line", "lime"))(files)),
    "values.jsonl was altered",
  ],
  [
    "lacks a file",
    ({ files }) => zipOf(files.filter(([path]) => !path.includes("events/"))),
    "events/1.jsonl is missing",
  ],
  [
    "has a cut manifest",
    ({ files }) => zipOf(edit("manifest", (text) => text.replace(/.*events\/.*\n/, ""))(files)),
    "events are missing",
  ],
  [
    "is from a newer version",
    ({ files }) => zipOf(edit("manifest", (text) => text.replace('"version": 2', '"version": 3'))(files)),
    "version 3",
  ],
])("an archive that %s is refused with the reason", async (_, spoil, reason) => {
  const refusal = importRun(spoil(await suspended()));
  await expect(refusal).rejects.toMatchObject({
    code: "ARCHIVE_INVALID",
    message: expect.stringContaining(reason),
  });
});
