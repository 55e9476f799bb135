import { RunFailure } from "../../base/errors";
import type { Json } from "../../base/json";
import type { Firing } from "../../graph/execute/firing";
import { chooseRoute, conditionError, NeedsRecord } from "../../graph/routing/routing";
import type { NodeEffects, Routing } from "../../run/events/graph-events";
import type { Journal } from "../../run/journal";
import { DEFAULT_MEMORY, type Requester } from "../../store/record-store";
import type { Host } from "../host";

export function requesterOf({ id, state }: Journal, { walk }: Firing): Requester {
  return {
    runId: id,
    memory: walk.graph.definition.memory ?? DEFAULT_MEMORY,
    asSelf: state.settings.asSelf === true,
  };
}

/** Picks the routing edge that a firing's token takes, fetching the records that its conditions turn out to read. */
export async function route(
  { records }: Host,
  journal: Journal,
  firing: Firing,
  { outputs = {}, data }: NodeEffects,
): Promise<Routing> {
  const facts = { outputs, extracted: data, now: Date.now(), records: new Map<string, Json>() };
  for (;;) {
    try {
      return chooseRoute(firing, facts);
    } catch (error) {
      if (!(error instanceof NeedsRecord)) throw error;
      const record = await records.read(requesterOf(journal, firing), error.loc).catch((cause) => {
        throw cause instanceof RunFailure ? cause : conditionError(error.edgeId, cause);
      });
      facts.records.set(error.loc, record?.data ?? null);
    }
  }
}
