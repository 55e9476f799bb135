import type { SideEffect } from "../../index";
import {
  type AgentOptions,
  DEFAULT_AGENT_LIMITS,
  DEFAULT_GRAPH_LIMITS,
  DEFAULT_LIMITS,
  type FlowOptions,
  type Limits,
  type Run,
} from "../../index";
import { preview } from "../kit/format";
import { AS_SHOWN, type Bench } from "./bench";

/** A side effect in a few words, for the warning before a branch. */
export function describeSideEffect(event: SideEffect): string {
  if (event.type === "call_started") return `${event.name}(${preview(event.args, 80)})`;
  return event.type === "node_started"
    ? `the node ${event.nodeId}`
    : "the tools of a Flow that serves as a model";
}

/** An agent's limits by the names that they have in an agent node. */
const asInNode = ({ maxIters, maxDepth }: AgentOptions): object => ({
  max_iters: maxIters,
  max_depth: maxDepth,
});

/** The limits that a run carries, from a file perhaps, which let it spend more than one of the person's own. */
export function raisedLimits(
  { settings, events }: Run,
  allowed: Limits,
  agentLimits: Bench["agentLimits"] = {},
): string[] {
  const raised = new Set<string>();
  // A lower bound of the person's own is a ceiling, which holds without their being asked.
  const higher = Object.entries(agentLimits).filter(
    ([name, value]) => value > Reflect.get(DEFAULT_AGENT_LIMITS, name),
  );
  const ownAgents: FlowOptions = { ...AS_SHOWN, ...Object.fromEntries(higher) };
  const compare = (given: object, usual: object, own: object = {}): void => {
    for (const [name, fallback] of Object.entries(usual)) {
      // A host's limit of zero or less is one that is not set.
      const limit = Reflect.get(own, name) > 0 ? Reflect.get(own, name) : fallback;
      const value = Reflect.get(given, name) ?? limit;
      if (!(value <= limit)) raised.add(`${name}: ${value}, where the usual is ${limit}`);
    }
  };
  const search = (part: unknown): void => {
    if (typeof part !== "object" || part === null) return;
    compare(part, DEFAULT_GRAPH_LIMITS);
    compare(part, asInNode(DEFAULT_AGENT_LIMITS), asInNode(ownAgents));
    const { nodes, config, subgraph }: Record<string, unknown> = Object(part);
    for (const inner of [nodes, config, subgraph].flat()) search(inner);
  };
  compare(settings, DEFAULT_AGENT_LIMITS, ownAgents);
  compare(settings.limits, DEFAULT_LIMITS, allowed);
  for (const event of events) {
    if (event.type === "graph_started") search(event.graph);
    if (event.type === "user_query" && event.options) search(asInNode(event.options));
  }
  return [...raised];
}
