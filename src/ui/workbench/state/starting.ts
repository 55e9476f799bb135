// The ways to start a run in the workbench.
import type { Graph, JsonObject } from "../../../index";
import type { Attachments } from "../../attachments/attachments";
import { DEMO_QUESTION, demoLog } from "../../demo/demo";
import { DEMO_MODEL } from "../../demo/scripted";
import { type Example, loadExample } from "../../examples/index";
import type { OpenRun } from "../../state/open-run";
import type { Workbench } from "./workbench";

/** Runs an agent on the question and the files in the task box. They stay there if it cannot be started or stored. */
export async function runTask(workbench: Workbench): Promise<void> {
  const { draft, flows, saved } = workbench;
  await saved.opened;
  await draft.send(async (query, inputs, putBack) => {
    const run = flows.own.value.start(query, { inputs });
    // The page gets a turn between emptying the box and drawing the run.
    await new Promise((resolve) => setTimeout(resolve));
    const openRun = workbench.show(run);
    await openRun.drive();
    if (openRun.run.value.failure?.code === "STORAGE_FAILED") putBack();
  });
}

export async function runDemo(workbench: Workbench): Promise<void> {
  const [log] = await Promise.all([demoLog(), workbench.saved.opened]);
  const run = workbench.flows.demo.value.start(DEMO_QUESTION, { inputs: { log }, model: DEMO_MODEL });
  await workbench.show(run).drive();
}

export async function runExample(workbench: Workbench, example: Example): Promise<void> {
  const openRun = await startGraph(workbench, await loadExample(example));
  await openRun?.drive();
}

/**
 * Shows a new run of a graph, and leaves driving it to the caller. Its inputs are the files in the task box, the graph's
 * examples and `attachments`, of which the later win. There is no run if one of those files is refused while it waits.
 * `reusing` is the id of a run whose replies it may take.
 */
export async function startGraph(
  workbench: Workbench,
  graph: Graph,
  { attachments, reusing }: { attachments?: Attachments; reusing?: string } = {},
): Promise<OpenRun | undefined> {
  const [ofTask, own] = await Promise.all([
    workbench.draft.attachments.inputs(),
    attachments?.inputs() ?? {},
  ]);
  if (!ofTask || !own) return undefined;
  await Promise.all([workbench.saved.opened, workbench.prepare()]);
  const inputs = { ...ofTask, ...(graph.example_inputs as JsonObject), ...own };
  const reuse = reusing ? await workbench.load(reusing) : undefined;
  return workbench.show(workbench.flows.forGraph(graph).start(graph, { inputs, reuse }));
}
