import { Flow, isAction, isCodeObservation, openStore } from "tabloom";
import { expect, onTestFinished } from "vitest";
import { scripted } from "./scripted.js";

export { js, say, scripted } from "./scripted.js";

/** Drives a scripted agent until it ends or waits. */
export async function play(script, { inputs, outputSchema, files, ...options } = {}) {
  const model = scripted(script);
  const flow = new Flow({ model, ...options });
  onTestFinished(() => flow.dispose());
  const run = await flow.drive(flow.start("Do the task.", { inputs, outputSchema, files }));
  return { run, flow, model };
}

/** The result of a run of these cells. */
export async function resultOf(cells, options) {
  const { run } = await play([cells].flat(), options);
  expect(run.status, JSON.stringify(run.events.slice(-4))).toBe("COMPLETED");
  return run.result();
}

/** The observation that ends the last of these cells. */
export async function observationOf(cells, options) {
  const list = [cells].flat();
  const { run } = await play([...list, "done()"], options);
  return cellEnds(run)[list.length - 1];
}

export const cellEnds = (run, agentId) =>
  run.trajectory(agentId).filter((event) => isCodeObservation(event) && event.type !== "supervising_output");

export const typesOf = (run, agentId) => run.trajectory(agentId).map(({ type }) => type);

export async function stepUntil(flow, run, reached) {
  let view = run;
  while (!reached(view)) {
    expect(view.status, view.failure?.message).toBe("RUNNING");
    view = await flow.step(view);
  }
  return view;
}

export const isSupervisingNow = (run) => run.trajectory().at(-1).type === "supervising_output";

/** Each action is followed by one observation, and only injected events put two observations in a row. */
export function expectAlternation(run) {
  for (const agentId of run.agentIds) {
    const events = run.trajectory(agentId);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index));
    expect(isAction(events.at(-1))).toBe(false);
    for (const [index, event] of events.entries()) {
      const previous = events[index - 1];
      if (!previous || event.injected || previous.injected || event.type === "user_query") continue;
      expect(isAction(event), `${agentId}: ${previous.type} then ${event.type}`).toBe(!isAction(previous));
    }
  }
}

export async function freshStore(name = crypto.randomUUID()) {
  const store = await openStore(name);
  onTestFinished(() => store.close());
  return Object.assign(store, { name });
}

/** A tool that notes its calls. */
export function spyTool(name, run = () => "ok", more = {}) {
  const calls = [];
  const tool = { name, description: `The ${name} tool.`, calls, ...more };
  tool.run = (args, context) => {
    calls.push(args);
    return run(args, context);
  };
  return tool;
}

export const never = () => new Promise(() => {});
