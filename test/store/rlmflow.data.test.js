import { strToU8, zipSync } from "fflate";
import { exportRun, Flow, importRun } from "tabloom";
import { expect, inject, test } from "vitest";
import { expectAlternation, freshStore } from "../support/runs.js";

test("a zipped rlmflow run opens, to be read and rewound", async () => {
  const files = inject("rlmflowRun").map(([path, text]) => [path, strToU8(text)]);
  const run = await importRun(new Blob([zipSync(Object.fromEntries(files))]));
  expect([run.agentIds.length, run.events.length, run.status]).toEqual([7, 73, "COMPLETED"]);
  expect(run.result()).toMatch(/^Purpose\/tone/);
  expect(
    run
      .at(run.steps - 1)
      .trajectory()
      .at(-1).waitingOn,
  ).toHaveLength(6);
  expectAlternation(run);

  const store = await freshStore();
  await store.save(run);
  expect((await importRun(await exportRun(await store.load(run.id)))).events).toEqual(run.events);
  await expect(new Flow().step(run.at(3))).rejects.toMatchObject({ code: "RUN_READ_ONLY" });
});
