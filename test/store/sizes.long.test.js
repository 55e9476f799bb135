import { Flow } from "tabloom";
import { expect, test } from "vitest";
import { sizeOnDisk } from "../support/disk.js";
import { freshStore, js, play } from "../support/runs.js";

test("a large value is stored once, however many agents get it, and a branch adds kilobytes", async () => {
  const store = await freshStore();
  const inputs = {
    log: "a line of the café.\n".repeat(2e6),
    rows: Array.from({ length: 1e4 }, (_, id) => ({ id })),
  };
  const launch = "await launch_subagents(Array(2).fill({ query: 'q', inputs: INPUTS }))";
  const { run, flow } = await play(
    { root: [launch, `done(${launch})`], "*": ["done(INPUTS.log.length + INPUTS.rows.length)"] },
    { store, inputs },
  );
  const size = await sizeOnDisk(store);
  expect(run.result()).toEqual([40_010_000, 40_010_000]);
  expect(size).toBeLessThan(JSON.stringify(inputs).length + 50_000);

  const loaded = await store.load(run.id);
  const branch = await flow.drive(loaded.at(loaded.steps - 3));
  expect(branch.result()).toEqual(run.result());
  expect((await sizeOnDisk(store)) - size).toBeLessThan(5000);
  expect((await store.load(branch.id)).events[0].inputs.log === inputs.log).toBe(true);
});

test("twice the turns take about twice the storage, and any turn can be branched", async () => {
  const sizes = [];
  for (const turns of [500, 1000]) {
    const store = await freshStore();
    const cells = ["var n = 0", ...Array(turns).fill(`n++ // ${"x".repeat(1000)}`), "done(n)"];
    const model = ({ messages }) => ({
      text: js(cells[messages.length / 2 - 1]),
      usage: { inputTokens: 1, outputTokens: 1 },
    });
    const flow = new Flow({ model, store, maxIters: 2000 });
    const run = await flow.drive(flow.start("q"));
    sizes.push(await sizeOnDisk(store));
    const early = (await store.load(run.id))
      .at(2 * 124)
      .inject({ target: "root", event: { type: "exec_action", code: "done(n)" } });
    expect([run.result(), (await flow.drive(early)).result()]).toEqual([turns, 123]);
  }
  expect(sizes[1] / sizes[0]).toBeCloseTo(2, 1);
});
