import { Validator } from "@cfworker/json-schema";
import { Flow, importGraph } from "tabloom";
import { describe, expect, inject, test } from "vitest";
import { linesOf } from "../support/graphs.js";

const published = await (await fetch("/graph.schema.json")).text();
const files = inject("agentCanvasGraphs").filter(([name]) => name.endsWith(".json"));

describe("AgentCanvas's own graphs", () => {
  const partsOf = (given) => [
    given,
    ...given.nodes.flatMap(({ subgraph }) => (subgraph ? partsOf(subgraph) : [])),
  ];

  /** Stand-ins for the robot nodes. They emit on every wired output, and say stop in a loop's third iteration. */
  function standIns(given) {
    const outputs = new Map();
    for (const { nodes, edges } of partsOf(given)) {
      for (const { id, type } of nodes.filter(({ type }) => type.includes("__"))) {
        const handles = outputs.get(type) ?? new Map();
        for (const edge of edges.filter(({ source }) => source === id)) {
          handles.set(edge.sourceHandle, handles.get(edge.sourceHandle) || edge.targetHandle === "stop");
        }
        outputs.set(type, handles);
      }
    }
    return Array.from(outputs, ([type, handles]) => ({
      type,
      run: (_, { step }) =>
        Object.fromEntries(
          Array.from(handles, ([handle, stops]) => [handle, stops ? step === 2 : `${handle} ${step}`]),
        ),
    }));
  }

  test.each(files)("%s", async (name, text) => {
    const given = importGraph(text);
    const model = () => "Answer: FORWARD";
    const flow = new Flow({
      model,
      models: { "gpt-5": model, "gpt-5-mini": model, "gpt-4o": model },
      nodeTypes: standIns(given),
    });
    const run = await flow.drive(flow.start(given));
    expect(new Validator(JSON.parse(published), "2020-12").validate(JSON.parse(text)).valid).toBe(true);
    if (name === "navgpt_mp3d.json") {
      expect(run.failure).toEqual({
        code: "GRAPH_INVALID",
        message: expect.stringMatching(/cycle through "init_observe", "init_paper_objects"/),
      });
      return;
    }
    expect(run.status, run.failure?.message).toBe("COMPLETED");

    const skipped = run.log.filter(({ status }) => status === "skipped");
    expect(skipped.map(({ step }) => step)).toEqual(name === "navgpt_ce.json" ? [0, 0, 0] : []);
    const steps = Map.groupBy(run.log, ({ nodeId }) => nodeId);
    for (const [id, lines] of steps) {
      const expected = lines[0].step === undefined ? [undefined] : [0, 1, 2];
      const isInner = id.startsWith("waypoint_exec__") && !id.includes("__graph_");
      expect(
        lines.map(({ step }) => step),
        id,
      ).toEqual(isInner ? [...expected, ...expected, ...expected] : expected);
    }
    const working = partsOf(given)
      .flatMap(({ nodes }) => nodes)
      .filter(({ type, subgraph }) => type !== "note" && !subgraph);
    expect(steps.size).toBe(working.length);
    for (const { id } of given.nodes.filter(({ type }) => type === "graphOut"))
      expect(linesOf(run, id)).toHaveLength(1);
  });
});
