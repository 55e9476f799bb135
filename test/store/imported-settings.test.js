import { exportRun, Flow, importRun, quickJs } from "tabloom";
import { expect, onTestFinished, test, vi } from "vitest";
import { play } from "../support/runs.js";

const handedOver = async (run) => importRun(await exportRun(run.latest));

test("settings are checked on whichever event has them, since no ceiling holds one that is no number", async () => {
  const run = new Flow().start("q");
  run.journal.append([{ type: "run_resumed", settings: { ...run.settings, limits: { tokens: "many" } } }]);
  await expect(handedOver(run)).rejects.toMatchObject({
    code: "ARCHIVE_INVALID",
    message: expect.stringContaining("settings.limits.tokens"),
  });
});

test("a clock that runs backwards wins no time", async () => {
  const run = new Flow().start("q");
  run.journal.append([{ type: "run_resumed" }], 1e9);
  run.journal.append([{ type: "run_waiting" }], 0);
  expect((await handedOver(run)).events.map(({ elapsed }) => elapsed)).toEqual([0, 1e9, 1e9]);
});

test("variables are rebuilt under the host's ceilings", async () => {
  const { run } = await play(["var kept = 1; done()"], { cellMemoryMb: 256 });
  const runtime = quickJs();
  onTestFinished(() => runtime.close());
  const open = vi.spyOn(runtime, "open");
  await new Flow({ runtime, cellMemoryMb: 64 }).variables(await handedOver(run));
  expect(open.mock.calls.map(([{ memoryMb }]) => memoryMb)).toEqual([64]);
});
