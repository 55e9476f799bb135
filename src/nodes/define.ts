import type { StandardSchemaV1 } from "@standard-schema/spec";
import { onDemand } from "../base/async";
import { quoted } from "../base/wording";
import type { NodeType, Offer } from "../contracts/node";

/** Types a node's `config` from its `configSchema`. */
export function defineNode<Config>(
  type: NodeType<Config> & { configSchema: StandardSchemaV1<unknown, Config> },
): NodeType<Config> {
  return type;
}

/** The fault in naming a model or tool that the host does not have. */
export function unoffered(
  kind: keyof Offer,
  name: string | null | undefined,
  offer: Offer,
): string | undefined {
  const known = offer[kind];
  if (!name || !known || known.includes(name)) return undefined;
  return `names "${name}", which is not among the Flow's ${kind}${known.length > 0 ? `: ${quoted(known)}` : ""}.`;
}

/** A node type's `run`, whose code is fetched when the first such node fires. */
export function runOnDemand<Config>(
  load: () => Promise<Pick<NodeType<Config>, "run">>,
): NodeType<Config>["run"] {
  const loaded = onDemand(load);
  return async (inputs, context) => (await loaded()).run(inputs, context);
}
