// What each release stored must open whole in every later one.
import { openDB } from "idb";
import * as tabloom from "tabloom";
import { describe, expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { worldOf as mendedWorldOf } from "../fixtures/failures.js";
import * as withFiles from "../fixtures/with-files.js";
import { LOOP, worldOf } from "../fixtures/world.js";
import { sizeOnDisk } from "../support/disk.js";
import { freshStore } from "../support/runs.js";

const releasesIn = (paths) => Object.keys(paths).map((path) => path.split("/")[2]);
const releases = releasesIn(import.meta.glob("../fixtures/*/database.json", { query: "?url" }));
const fileOf = async (release, name) => (await fetch(`/test/fixtures/${release}/${name}`)).blob();

/** Puts the database back as that release left it. */
async function storeOf(release, name = "database.json") {
  const json = await (await fileOf(release, name)).text();
  const { version, tables } = JSON.parse(json, (_, value) =>
    value?.$blob ? new Blob([new Uint8Array(value.$blob)]) : value,
  );
  const upgrade = (database) => {
    for (const { name, keyPath, indexes, keys, values } of tables) {
      const table = database.createObjectStore(name, { keyPath });
      for (const index of indexes) table.createIndex(index.name, index.keyPath, index);
      for (const [place, value] of values.entries()) table.put(value, keyPath ? undefined : keys[place]);
    }
  };
  (await openDB("fixture", version, { upgrade })).close();
  onTestFinished(() => indexedDB.deleteDatabase("fixture"));
  return freshStore("fixture");
}

const AGENT_RESULT = [2, [1400, 1440], true];

async function expectAllToGoOn(store) {
  const { flow, calls } = worldOf(tabloom, store);
  const runs = {};
  for (const { id, title } of await store.list()) runs[title] = await store.load(id);
  const answered = async (run) => (await flow.drive(run.answer(run.questions[0], 40))).result();

  expect([await answered(runs.Agent), calls.splice(0)]).toEqual([AGENT_RESULT, []]);
  expect([(await flow.drive(runs.Branch)).result(), runs.Branch.origin.id, calls.splice(0)]).toEqual([
    2,
    runs.Agent.id,
    [],
  ]);
  expect([await answered(runs.Loop), calls.splice(0).sort()]).toEqual([{ output: 42 }, ["pay", "till"]]);
  expect([(await flow.send(runs.Chat, "Again.")).reply, calls.splice(0)]).toEqual(["Reply 4", ["talk"]]);
  expect([(await flow.drive(runs.Routed)).hops.map(({ node }) => node), calls]).toEqual([
    ["count", "say"],
    ["say"],
  ]);
  expect((await store.graphs.list()).map(({ graph }) => graph)).toEqual([LOOP]);
  expect([(await store.records.get("notes::count")).content, await store.records.accessOf("diary")]).toEqual([
    '{"n": 2}',
    "private",
  ]);
}

test("this version has fixtures, which `npm run fixtures` writes", () => expect(releases).toContain(version));

describe.for(releases)("from %s", (release) => {
  test("every run in a database goes on, with no call made again", async () =>
    expectAllToGoOn(await storeOf(release)));

  test("so does every run in a backup", async () => {
    const store = await freshStore();
    await store.restore(await fileOf(release, "backup.zip"));
    await expectAllToGoOn(store);
  });

  test("and in a backup that this version makes of the database", async () => {
    const store = await freshStore();
    await store.restore(await (await storeOf(release)).backup());
    await expectAllToGoOn(store);
  });

  test("a run in a database can be branched, given a file, and deleted", async () => {
    const store = await storeOf(release);
    const { flow } = worldOf(tabloom, store);
    const listed = await store.list();
    const agent = await store.load(listed.find(({ title }) => title === "Agent").id);
    const code = "done([next(), INPUTS.text.length])";
    const done = await flow.drive(
      agent.at(2).inject({ target: "root", event: { type: "exec_action", code } }),
    );
    expect(done.result()).toEqual([2, 1400]);
    const branch = await flow.send(done, "More.", { inputs: { log: new Blob(["L"]) } });
    for (const { id } of listed) await store.delete(id);
    const loaded = await store.load(branch.id);
    expect([loaded.events, await loaded.file("log").text()]).toEqual([branch.events, "L"]);
    await store.delete(branch.id);
    expect(await sizeOnDisk(store, ["runs", "pages", "pieces", "uses"])).toBe(0);
  });

  test("the run in an archive goes on", async () => {
    const { flow, calls } = worldOf(tabloom);
    const run = await tabloom.importRun(await fileOf(release, "archive.zip"));
    expect([(await flow.drive(run.answer(run.questions[0], 40))).result(), calls]).toEqual([
      AGENT_RESULT,
      [],
    ]);
  });
});

const withFailures = releasesIn(import.meta.glob("../fixtures/*/failures.zip", { query: "?url" }));

describe.for(withFailures)("a failed run from %s goes on", (release) => {
  test.for([
    ["Agent", [["root", "root", "pay"]], [2, "Fine.", true]],
    ["Node", [["n"]], { output: "Fine." }],
    ["Chat", [["talk"]], "Fine."],
    ["Stopped", [[], ["effect"]], { output: "Done." }],
    // Later releases refuse to start the race, and have already told of the unknown outcome when they store the run.
    ...(release === "0.2.0"
      ? [
          ["Race", [["d"]], "Fine."],
          ["Unknown", [[], ["send"]], { output: "Sent." }],
        ]
      : [["Unknown", [["send"]], { output: "Sent." }]]),
  ])("%s, whose retries call %j", async ([title, expected, result]) => {
    const store = await freshStore();
    await store.restore(await fileOf(release, "failures.zip"));
    const { flow, calls } = mendedWorldOf(tabloom, store);
    let run = await store.load((await store.list()).find((run) => run.title === title).id);
    const made = [];
    while (run.failure && made.length < 3) {
      run = await flow.retry(run);
      made.push(calls.splice(0));
    }
    expect([made, run.result() ?? run.reply]).toEqual([expected, result]);
  });
});

const sinceFiles = releasesIn(import.meta.glob("../fixtures/*/files-backup.zip", { query: "?url" }));

describe.for(sinceFiles)("runs with files from %s go on", (release) => {
  const finished = async (run) =>
    (await withFiles.flowOf(tabloom).drive(run.answer(run.questions[0], 40))).result();
  const allIn = async (store) =>
    Promise.all((await store.list()).map(({ id }) => store.load(id).then(finished)));

  test("from a database", async () => {
    expect(await allIn(await storeOf(release, "files-database.json"))).toEqual(
      Array(2).fill(withFiles.RESULT),
    );
  });

  test("from a backup", async () => {
    const store = await freshStore();
    await store.restore(await fileOf(release, "files-backup.zip"));
    expect(await allIn(store)).toEqual(Array(2).fill(withFiles.RESULT));
  });

  test("from an archive", async () => {
    const run = await tabloom.importRun(await fileOf(release, "files-archive.zip"));
    expect(await finished(run)).toEqual(withFiles.RESULT);
  });
});
