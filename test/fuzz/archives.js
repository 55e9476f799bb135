import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { LineCodec } from "../../src/base/packing/lines";
import { exportLog, importRun, Run } from "../../src/index";
import { Journal } from "../../src/run/journal";
import { Folder } from "../../src/store/archive/folder";
import { readRun } from "../../src/store/archive/read-archive";
import { Backup } from "../../src/store/archive/read-backup";
import { backupOf, rlmflowFiles, sealed, zipOf } from "../support/archives.js";
import { ensure, nested, refused, times } from "./verdict.js";

const textsOf = (bytes) =>
  Object.fromEntries(Object.entries(unzipSync(bytes)).map(([path, data]) => [path, strFromU8(data)]));
const fetched = async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer());
// A released backup has runs of every kind, and is the same at each start.
const BACKUP = await fetched(new URL("../fixtures/0.2.0/backup.zip", import.meta.url));
const INDEX = textsOf(BACKUP)["backup.json"];
const ZIPS = Object.entries(unzipSync(BACKUP)).flatMap(([path, data]) =>
  path.endsWith(".zip") ? [data] : [],
);
const ARCHIVES = ZIPS.map(textsOf);
const SMALL_BACKUP = backupOf(ZIPS.toSorted((a, b) => a.length - b.length)[0]);
const STRAYS = [
  "settings",
  "files",
  "scope",
  "call",
  "seq",
  "walk",
  "nodeId",
  "route",
  "tried",
  "agentId",
  "parentId",
  "owner",
  "usage",
  "outputs",
  "logs",
  "graph",
];

function mutateLines(dice, text) {
  const lines = text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const line = dice.pick(lines);
  const kind = line?.event ? dice.below(5) : -1;
  if (kind === 0) line.event[dice.pick(STRAYS)] = dice.json();
  else if (kind === 1) {
    const { id, seq } = line.event;
    line.event = { ...dice.pick(lines).event, id, seq };
  } else dice.mutateJson(lines);
  return lines.map((item) => `${JSON.stringify(item)}\n`).join("");
}

function mutateFiles(dice, files) {
  const path = dice.pick(Object.keys(files).filter((name) => name !== "manifest.json"));
  return {
    ...files,
    [path]: dice.oneIn(8)
      ? dice.mutateText(files[path], ["\\u0000j0", "\\u0000t9", "e999"])
      : mutateLines(dice, files[path]),
  };
}

function mutateBytes(dice, given) {
  const bytes = given.slice(0, dice.oneIn(10) ? dice.below(given.length) : undefined);
  // Half of the changes go to the index, which is at the end.
  for (let count = 1 + dice.below(3); count > 0; count--)
    bytes[bytes.length - 1 - dice.below(dice.oneIn(2) ? 250 : bytes.length)] = dice.pick([
      0,
      1,
      255,
      dice.below(256),
    ]);
  return bytes;
}

/** What `importRun` does, without a worker for each input. */
async function openRun(blob) {
  const { events } = await readRun(await Folder.unzip(blob));
  const [codec, journal] = [new LineCodec(), new Journal()];
  for (const line of new LineCodec().encode(events)) {
    const event = codec.decode(line);
    if (event) journal.restore(event);
  }
  return new Run(journal);
}

function look(run) {
  for (const view of [run, run.at(0), run.at(run.steps >> 1), run.at(run.steps)]) {
    const { log, hops, data, record, agents, questions, files, reply } = view;
    ensure(
      files.values().every((text) => typeof text === "string"),
      "A file is not text.",
    );
    ensure(
      log.every(({ nodeId }) => typeof nodeId === "string"),
      "A line of the log has no node.",
    );
    JSON.stringify([
      hops,
      data,
      record,
      questions,
      reply,
      agents.map(({ id }) => view.trajectory(id).length),
    ]);
  }
  if (run.log.length > 20) exportLog(run);
}

/** Reading a blob takes a trip to another process, which would be most of the time here. */
const inMemory = (bytes) => ({
  size: bytes.length,
  arrayBuffer: async () => bytes.slice().buffer,
  slice: (start, end) => inMemory(bytes.subarray(start, end)),
});

async function read({ kind, bytes, files, original, whole }) {
  const zipped = bytes ?? zipOf(kind === "archive" ? await sealed(files) : files, 0);
  let run;
  try {
    if (kind === "backup") {
      const backup = await Backup.open(inMemory(zipped));
      const { index } = backup;
      if (bytes)
        ensure(
          JSON.stringify(index.runs.map(({ title }) => title)) === '["Kept"]',
          "Cannot read damage as if it were data.",
        );
      for (const place of index.runs.keys()) await backup.run(place);
      return "read";
    }
    run = await (whole ? importRun(new Blob([zipped])) : openRun(inMemory(zipped)));
  } catch (error) {
    return refused(error, whole && "ARCHIVE_INVALID");
  }
  if (run.failure) ensure(typeof run.failure.message === "string", "A failure has no message.");
  if (original)
    ensure(
      JSON.stringify(run.events) === JSON.stringify((await openRun(inMemory(original))).events),
      "Damage went unnoticed.",
    );
  look(run);
  return "read";
}

const linesOf = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join("");
const START = ARCHIVES.flatMap((files) =>
  Object.values(files).filter((text) => text.startsWith('{"place":0,"event":{"type":"user_query"')),
).map((text) => JSON.parse(text.split("\n")[0]).event)[0];
function archiveOf(events, values = []) {
  const all = [{ ...START, content: "q", inputs: {}, files: {}, ...events[0] }, ...events.slice(1)];
  const placed = all.map((event, place) => ({
    place,
    event: { at: 0, elapsed: 0, ...event, id: `e${place}` },
  }));
  const manifest = JSON.stringify({ format: "tabloom-run", version: 1, events: all.length });
  return {
    kind: "archive",
    files: { "manifest.json": manifest, "run.jsonl": linesOf(placed), "values.jsonl": linesOf(values) },
  };
}
const doubling = (n, wrap) =>
  times(n, (i) => JSON.stringify(i ? wrap({ a: `\0j${i - 1}`, b: `\0j${i - 1}` }) : [1]));
const child = (id, parentId) => ({ type: "user_query", agentId: id, parentId, seq: 0, content: "q" });

export const archives = {
  make(dice) {
    const original = dice.pick(ZIPS);
    const input = dice.pick([
      ...times(5, () => () => ({ kind: "archive", files: mutateFiles(dice, dice.pick(ARCHIVES)) })),
      () => ({ kind: "archive", bytes: mutateBytes(dice, original), original }),
      () => ({ kind: "rlmflow", files: mutateFiles(dice, rlmflowFiles(3)) }),
      () => ({ kind: "backup", bytes: mutateBytes(dice, SMALL_BACKUP) }),
      () => ({
        kind: "backup",
        files: { "backup.json": JSON.stringify(dice.mutateJson(JSON.parse(INDEX))) },
      }),
    ])();
    return input.kind !== "backup" && dice.oneIn(1000) ? { ...input, whole: true } : input;
  },
  read,
  shapes: {
    "many agents": (n) => archiveOf([{}, ...times(n / 128, (i) => child(`a${i}`, "root"))]),
    "a chain of agents": (n) =>
      archiveOf([{}, ...times(n / 128, (i) => child(`a${i}`, i ? `a${i - 1}` : "root"))]),
    "a chain of rlmflow agents": (n) => ({ kind: "rlmflow", files: rlmflowFiles(n / 512) }),
    "a value that holds itself": () =>
      archiveOf([{ inputs: { a: "\0j0" } }], [JSON.stringify({ inputs: { a: "\0j0" } })]),
    "values that double": (n) =>
      archiveOf(
        [{ inputs: { a: `\0j${n / 2048 - 1}` } }],
        doubling(n / 2048, (pair) => pair),
      ),
    "inputs that double": (n) =>
      archiveOf(
        [{ inputs: { a: `\0j${n / 2048 - 1}` } }],
        doubling(n / 2048, (inputs) => ({ inputs })),
      ),
    "values that look alike": (n) => {
      const values = times(n / 256, (i) => `${"x".repeat(1500)}${1e6 + i}${"x".repeat(3000)}`);
      return archiveOf([{ inputs: { a: values.map((_, i) => `\0t${i}`) } }], values);
    },
    "a deep event": (n) => {
      const { files } = archiveOf([{ inputs: { a: "deep" } }]);
      return {
        kind: "archive",
        files: { ...files, "run.jsonl": files["run.jsonl"].replace('"deep"', nested("[", "", "]", n / 2)) },
      };
    },
    "blank lines": (n) => ({
      kind: "archive",
      files: { ...archiveOf([{}]).files, "values.jsonl": `${"\n".repeat(n * 4)}""` },
    }),
    "many files": (n) => ({
      kind: "rlmflow",
      files: Object.fromEntries(times(n / 64, (i) => [`${i}/manifest.json`, ""])),
    }),
    "a size that is too small": (n) => {
      const bytes = zipSync({ "manifest.json": strToU8(" ".repeat(n * 32)) }, { level: 1 });
      const view = new DataView(bytes.buffer);
      view.setUint32(view.getUint32(bytes.length - 6, true) + 24, 10, true);
      return { kind: "archive", bytes };
    },
  },
};
