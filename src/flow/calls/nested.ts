import { uniqueName } from "../../agent/names";
import type { JsonObject } from "../../base/json";
import { DEFAULT_LIMITS } from "../../contracts/limits";
import { failureOf } from "../../graph/format/problems";
import type { UserQuery } from "../../run/events/agent-events";
import type { State } from "../../run/state/state";
import { Attempt, type WalkRecord } from "../../run/state/walks";
import type { Host } from "../host";
import type { CallPlan } from "./calls";

const MAX_WALK_NESTING = 32;

/** A call that runs a graph inside the run. `name` must not depend on timing, since seeds follow from it. */
export function planWalk(
  { nodeTypes }: Host,
  state: State,
  name: string,
  given: object,
  inputs: JsonObject,
  isItem?: true,
): CallPlan {
  const graph = nodeTypes.copyOf(given);
  const failure = failureOf(nodeTypes.compile(graph).problems);
  if (failure) throw new Error(failure.message);
  return {
    kind: "nested",
    start(owner) {
      const scope = state.scopes.get(owner.scope);
      let nesting = 0;
      for (
        let walk: WalkRecord | undefined = scope instanceof Attempt ? scope.walk : undefined;
        walk;
        walk = walk.parent
      )
        nesting++;
      if (nesting > MAX_WALK_NESTING) throw new Error(`Graphs may be nested ${MAX_WALK_NESTING} deep.`);
      return [{ type: "graph_started", walk: uniqueName(name, state.walks), graph, inputs, owner, isItem }];
    },
  };
}

/** A call that runs an agent inside the run. */
export function planAgent(
  state: State,
  name: string,
  query: Pick<UserQuery, "content" | "inputs" | "model" | "outputSchema" | "options">,
): CallPlan {
  return {
    kind: "nested",
    start(owner) {
      const { maxDepth, limits } = state.settings;
      const maxAgents = limits.agents ?? DEFAULT_LIMITS.agents;
      if (state.agents.size >= maxAgents)
        throw new Error(`The run has reached its limit of ${maxAgents} agents.`);
      if ((state.scopes.get(owner.scope)?.nestedDepth ?? 0) > maxDepth)
        throw new Error(`Agents may be nested ${maxDepth} deep.`);
      return [{ type: "user_query", agentId: uniqueName(name, state.agents), ...query, owner }];
    },
  };
}
