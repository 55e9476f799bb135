import fc from "fast-check";
import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, test } from "vitest";
import { play, scripted, spyTool } from "../support/runs.js";
import { realDelay } from "../support/waiting.js";

describe("rewinding", () => {
  const CELLS = [
    "state.push(Math.random(), Date.now())",
    "var next = ((n) => () => (n += state.length))(state.length); state.push(next(), next())",
    "class Box { #v; constructor(v) { this.#v = v } get v() { return this.#v } }; var box = new Box(new Map([[1, state.length]])); state.push(box.v.get(1))",
    "state.push(await Promise.race([0, 1, 2].map((i) => draw({ at: Date.now() + i }))))",
    "await Promise.all([0, 1, 2].map(async (i) => state.push(i, await draw(), Date.now())))",
    "state.push(await llm_query(String(Math.random()))); null.x",
    "await new Promise((r) => setTimeout(r, 2)); state.push(Date.now())",
    "state.push('lost', await draw()); await new Promise((r) => setTimeout(r, 1e9))",
    "for (let i = 0; i < 2; i++) state.push(await launch_subagents([{ query: 'q' }, { query: 'q' }]).catch(String), await draw())",
  ];
  const program = fc.array(fc.constantFrom(...CELLS), { minLength: 1, maxLength: 3 });

  test("law: after any rewind, or export and import, variables are as they were and no call is repeated", async () => {
    const property = fc.asyncProperty(
      program,
      program,
      fc.nat(),
      fc.boolean(),
      async (root, child, pick, viaArchive) => {
        // Each cell ends by printing the live state, which is what a replay is later held to.
        const cells = (list) => [
          "var state = []",
          ...list.flatMap((cell) => [cell, "print('STATE', JSON.stringify(state))"]),
          "done(state.length)",
        ];
        const script = { root: cells(root), "*": cells(child) };
        const draw = spyTool("draw", () => realDelay(Math.random() * 4, Math.random()));
        const options = { maxDepth: 1, maxOutputLength: 1e6, tools: [draw], eagerChildren: pick % 2 === 0 };
        const { run } = await play(script, options);
        const whole = viaArchive ? await importRun(await exportRun(run)) : run;
        expect(whole.events).toStrictEqual(run.events);

        const past = whole.at(pick % (run.steps + 1));
        const model = scripted(script);
        const flow = new Flow({ model, ...options });
        draw.calls.length = 0;
        for (const { id } of past.agents.filter(({ phase }) => phase !== "done")) {
          const last = past.trajectory(id).at(-1);
          if (!last.output?.startsWith("STATE")) continue;
          const probed = await flow.step(
            past.inject({ target: id, event: { type: "exec_action", code: "done(state)" } }),
          );
          expect(probed.trajectory(id).at(-1).result).toEqual(JSON.parse(last.output.slice("STATE".length)));
        }

        model.requests.length = draw.calls.length = 0;
        const branch = await flow.drive(past);
        const fresh = branch.events.slice(past.events.length);
        const started = (name) =>
          fresh.filter((event) => event.type === "call_started" && event.name === name).length;
        expect(branch.status).toBe("COMPLETED");
        expect(draw.calls.length).toBe(started("draw"));
        expect(model.requests.length).toBe(
          fresh.filter(({ type }) => type === "llm_output").length + started("llm_query"),
        );
        expect(fresh.filter(({ error }) => error?.code === "OUTCOME_UNKNOWN")).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 40 });
  });
});
