import { RunFailure } from "../../base/errors";
import type { Json } from "../../base/json";
import type { Firing } from "../../graph/execute/firing";
import { chooseRoute, conditionError, NeedsRecord } from "../../graph/routing/routing";
import type { NodeEffects, Routing } from "../../run/events/graph-events";
import type { Journal } from "../../run/journal";
import { recordsFor } from "../calls/tool-plan";
import type { Host } from "../host";

/** Picks the routing edge that a firing's token takes, fetching the records that its conditions turn out to read. */
export async function route(
  host: Host,
  journal: Journal,
  firing: Firing,
  { outputs = {}, data }: NodeEffects,
): Promise<Routing> {
  const facts = { outputs, extracted: data, now: host.clock.now(), records: new Map<string, Json>() };
  for (;;) {
    try {
      return chooseRoute(firing, facts);
    } catch (error) {
      if (!(error instanceof NeedsRecord)) throw error;
      const records = recordsFor({ host, journal, memory: firing.walk.graph.definition.memory });
      const record = await records.get(error.loc).catch((cause) => {
        throw cause instanceof RunFailure ? cause : conditionError(error.edgeId, cause);
      });
      facts.records.set(error.loc, record?.data ?? null);
    }
  }
}
