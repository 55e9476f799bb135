// What each release stored must open whole in every later one.
import { openDB } from "idb";
import * as tabloom from "tabloom";
import { describe, expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { worldOf as mendedWorldOf } from "../fixtures/failures.js";
import { LOOP, worldOf } from "../fixtures/world.js";
import { freshStore } from "../support/runs.js";

const databases = import.meta.glob("../fixtures/*/database.json", { eager: true, import: "default" });
const releases = Object.keys(databases).map((path) => path.split("/")[2]);
const fileOf = async (release, name) => (await fetch(`/test/fixtures/${release}/${name}`)).blob();

/** Puts the database back as that release left it. */
async function storeOf(release) {
  const { version, tables } = databases[`../fixtures/${release}/database.json`];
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

  test("so does the run in an archive", async () => {
    const { flow, calls } = worldOf(tabloom);
    const run = await tabloom.importRun(await fileOf(release, "archive.zip"));
    expect([(await flow.drive(run.answer(run.questions[0], 40))).result(), calls]).toEqual([
      AGENT_RESULT,
      [],
    ]);
  });
});

const withFailures = Object.keys(import.meta.glob("../fixtures/*/failures.zip", { query: "?url" }));

describe.for(withFailures.map((path) => path.split("/")[2]))("a failed run from %s goes on", (release) => {
  test.for([
    ["Agent", [["root", "root", "pay"]], [2, "Fine.", true]],
    ["Node", [["n"]], { output: "Fine." }],
    ["Race", [["d"]], "Fine."],
    ["Chat", [["talk"]], "Fine."],
    ["Unknown", [[], ["send"]], { output: "Sent." }],
    ["Stopped", [[], ["effect"]], { output: "Done." }],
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
