import {
  type AgentOptions,
  DEFAULT_AGENT_LIMITS,
  DEFAULT_GRAPH_LIMITS,
  DEFAULT_LIMITS,
  type FlowOptions,
  type Limits,
  type Run,
} from "../../index";
import type { OwnAgentLimits } from "./frontend";
import { FRONTEND_OPTIONS } from "./frontend";

/** An agent's limits by the names that they have in an agent node. */
const asInNode = ({ maxIters, maxDepth }: AgentOptions): object => ({
  max_iters: maxIters,
  max_depth: maxDepth,
});

/**
 * A run carries its limits, and an imported one may carry any. This lists those that are above both the default and
 * the person's own, in lines such as "maxIters: 999, where the usual is 20".
 */
export function raisedLimits(
  { settings, events }: Run,
  allowed: Limits,
  agentLimits: OwnAgentLimits = {},
): string[] {
  const raised = new Set<string>();
  // Where the person's own limit is below the default, the Flow caps the run at it anyway, so only higher ones count.
  const higher = Object.entries(agentLimits).filter(
    ([name, value]) => value > Reflect.get(DEFAULT_AGENT_LIMITS, name),
  );
  const ownAgents: FlowOptions = { ...FRONTEND_OPTIONS, ...Object.fromEntries(higher) };
  const compare = (given: object, usual: object, own: object = {}): void => {
    for (const [name, fallback] of Object.entries(usual)) {
      // An own limit of zero or less counts as not set.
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

/** The limits to retry a run with. One that has spent a budget gets the person's current one, and keeps its other limits. */
export function limitsForRetry(run: Run, own: Limits): Limits {
  if (run.failure?.code !== "ACTIVATION_DENIED") return {};
  // If the person has removed their limit in dollars, the run loses it too, unless its graph sets one.
  const { tokens, actions, dollars = Object(run.graph?.limits).dollars ?? Infinity } = own;
  if (run.record.budgetActions === 0) return { actions };
  return run.settings.limits.dollars ? { tokens, dollars } : { tokens };
}
