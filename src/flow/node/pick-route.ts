import { RunFailure } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import type { RunFiles } from "../../files/run-files";
import type { Firing } from "../../graph/execute/firing";
import { chooseRoute, conditionError, NeedsRecord } from "../../graph/routing/routing";
import type { NodeEffects, Routing } from "../../run/events/graph-events";
import type { Journal } from "../../run/journal";
import { recordsFor } from "../calls/tool-plan";
import type { Host } from "../host";
import { openSome } from "./node-files";

/** Picks the routing edge that a firing's token takes, fetching the records that its conditions turn out to read. */
export async function route(
  host: Host,
  journal: Journal,
  firing: Firing,
  { outputs = {}, data }: NodeEffects,
): Promise<Routing> {
  const { files } = journal.state;
  const opened = files.inputs.size > 0 ? await openForConditions(firing, outputs, files) : { outputs };
  const facts = { ...opened, extracted: data, now: host.clock.now(), records: new Map<string, Json>() };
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

/** Conditions read a file as its text, so those that they name are opened first. */
async function openForConditions(
  { node, walk }: Firing,
  outputs: JsonObject,
  files: RunFiles,
): Promise<{ inputs: JsonObject; outputs: JsonObject }> {
  const rules = JSON.stringify(node.routes.map(({ edge }) => edge?.condition));
  const open = (scope: string, values: JsonObject): Promise<JsonObject> =>
    openSome(values, files, (name) => rules.includes(JSON.stringify(`${scope}.${name}`).slice(0, -1))).catch(
      (error) => {
        throw conditionError(node.routes[0]?.id ?? "", error);
      },
    );
  return { inputs: await open("message.data", walk.inputs), outputs: await open("output", outputs) };
}
