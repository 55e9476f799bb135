// The ways to start a run in the workbench.
import type { Graph, JsonObject } from "../../../index";
import { DEMO_QUESTION, demoLog } from "../../demo/demo";
import { DEMO_MODEL } from "../../demo/scripted";
import { type Example, loadExample } from "../../examples/index";
import type { OpenRun } from "../../state/open-run";
import type { Workbench } from "./workbench";

/** Runs an agent on the question and the files in the task box. */
export async function runTask(workbench: Workbench): Promise<void> {
  const { draft, flows, saved } = workbench;
  await saved.opened;
  const run = flows.own.value.start(draft.query.value, { inputs: draft.inputs });
  draft.clear();
  await workbench.show(run).drive();
}

export async function runDemo(workbench: Workbench): Promise<void> {
  const [log] = await Promise.all([demoLog(), workbench.saved.opened]);
  const run = workbench.flows.demo.value.start(DEMO_QUESTION, { inputs: { log }, model: DEMO_MODEL });
  await workbench.show(run).drive();
}

export async function runExample(workbench: Workbench, example: Example): Promise<void> {
  const openRun = await startGraph(workbench, await loadExample(example));
  await openRun.drive();
}

/**
 * Shows a new run of a graph, and leaves driving it to the caller. Its inputs are the graph's examples and the files in
 * the task box. `reusing` is the id of a run whose replies it may take.
 */
export async function startGraph(workbench: Workbench, graph: Graph, reusing?: string): Promise<OpenRun> {
  await Promise.all([workbench.saved.opened, workbench.prepare()]);
  const inputs = { ...workbench.draft.inputs, ...(graph.example_inputs as JsonObject) };
  const reuse = reusing ? await workbench.load(reusing) : undefined;
  return workbench.show(workbench.flows.forGraph(graph).start(graph, { inputs, reuse }));
}
