import type { JsonObject } from "../../base/json";
import { DEFAULT_LLM_POLICY, type Role } from "../../contracts/conversation";
import { DEFAULT_GRAPH_LIMITS } from "../../contracts/limits";
import type { Graph } from "../format/graph-schema";

/** A node's role. `graphs` are its own graph and those around it, and the nearest that sets a field decides. */
export function roleOf(id: string, graphs: readonly Graph[], isWorker: boolean): Role {
  const field = <Name extends keyof Graph>(name: Name): Graph[Name] =>
    graphs.find((graph) => graph[name] !== undefined)?.[name];
  const spaces = graphs[0]?.historySpaces ?? {};
  const seed = field("emptyHistorySeed");
  return {
    mode: isWorker ? "internal" : "conversation",
    space: (Object.hasOwn(spaces, id) && spaces[id]) || "default",
    policy: {
      timeoutMs: field("llmTimeoutMs") ?? undefined,
      emptyHistorySeed: seed === undefined ? DEFAULT_LLM_POLICY.emptyHistorySeed : seed,
      emptyResponseRetries: field("emptyResponseRecovery") ?? DEFAULT_LLM_POLICY.emptyResponseRetries,
    },
    maxRounds: field("maxAgentRounds") ?? DEFAULT_GRAPH_LIMITS.maxAgentRounds,
    json:
      field("responseMode") === "json"
        ? { schema: (field("outputSchema") ?? undefined) as JsonObject | undefined }
        : undefined,
  };
}
