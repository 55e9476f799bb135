// A graph's planner over a journal that the test writes by hand. No node runs: the test says how each firing ends.
import { DEFAULT_AGENT_LIMITS } from "../../src/contracts/limits";
import { Planner } from "../../src/graph/execute/planner";
import { NodeTypes } from "../../src/nodes/registry";
import { Journal } from "../../src/run/journal";

export const SETTINGS = { ...DEFAULT_AGENT_LIMITS, limits: {}, tools: [], seed: "seed" };

const step = {
  type: "step",
  repeatable: true,
  run() {
    throw new Error("The planner has run a node.");
  },
};

export function newPlanner() {
  const nodeTypes = new NodeTypes([step]);
  return new Planner((graph) => nodeTypes.compile(graph));
}

/** The nodes that a planner would have fire next, each with its inputs. */
export const readyIn = ({ firings }) =>
  Object.fromEntries(Array.from(firings, ({ node, inputs }) => [node.id, inputs]));

/** Begins a graph whose own nodes have the type `step`. */
export function planning(graph, inputs = {}) {
  const journal = new Journal();
  const planner = newPlanner();
  /** As the driver does, it also records what follows with no work done: skips, and the graph's end. */
  function append(...drafts) {
    for (let next = drafts; next.length > 0; next = planner.notices) {
      journal.append(next);
      planner.follow(journal.events);
    }
  }
  const firingOf = (id) => [...planner.firings].find(({ node }) => node.id === id);
  function start(id) {
    append(firingOf(id).draft("node_started"));
    return journal.events.at(-1).id;
  }

  append({ type: "graph_started", graph, inputs, settings: SETTINGS });
  return {
    events: journal.events,
    firingOf,
    ready: () => readyIn(planner),
    skipped: () => journal.events.filter(({ type }) => type === "node_skipped").map(({ nodeId }) => nodeId),
    hasEnded: () => journal.events.at(-1).type === "graph_ended",
    end: (id, outputs = {}, more = {}) =>
      append(firingOf(id).draft("node_ended", { scope: start(id), outputs, ...more })),
    fail: (id) => append(firingOf(id).draft("node_failed", { scope: start(id), error: "Broken." })),
    beginIteration: (id) => append(firingOf(id).draft("iteration_started")),
    endIteration: (id) => append(firingOf(id).draft("iteration_ended", { endedBy: firingOf(id).endedBy })),
  };
}
