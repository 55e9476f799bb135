// Reads a node's config as its type describes it.

import type { JsonObject } from "../../base/json";
import { quoted } from "../../base/wording";
import type { FieldHint, NodeType, Offer } from "../../contracts/node";
import type { Problems } from "../format/problems";
import { isReserved } from "../routing/conditions";

/** A config with each field under its own name, where it was given under its alias. */
export function withoutAliases(config: JsonObject, { fields = {} }: Pick<NodeType, "fields">): JsonObject {
  const renamed = { ...config };
  for (const [name, { alias }] of Object.entries(fields)) {
    if (!alias) continue;
    // Editors write an empty text for what is not set.
    const value = renamed[alias] || (renamed[name] ?? renamed[alias]);
    if (value != null) renamed[name] = value;
    delete renamed[alias];
  }
  return renamed;
}

/** The config that the node's code gets, or nothing if it does not fit the schema. Every fault goes to `problems`. */
export function readConfig(
  nodeId: string,
  type: NodeType,
  given: JsonObject,
  offer: Offer,
  problems: Problems,
): JsonObject | undefined {
  const named = type.fields ? withoutAliases(given, type) : given;
  const config = type.configSchema
    ? problems.read(
        type.configSchema,
        named,
        `The config of node "${nodeId}"`,
        { nodeId },
        "NODE_LOAD_FAILED",
      )
    : named;
  const fault =
    config && (reservedIn(type, config) ?? type.check?.(config, offer) ?? unknownNameIn(type, config, offer));
  if (fault) problems.add(`Node "${nodeId}" ${fault}`, { nodeId }, "NODE_LOAD_FAILED");
  return config;
}

function reservedIn(type: NodeType, config: JsonObject): string | undefined {
  const reserved = type.extracts?.(config).find(isReserved);
  return reserved && `extracts "${reserved}", and that name is reserved.`;
}

function unknownNameIn({ fields }: NodeType, config: JsonObject, offer: Offer): string | undefined {
  for (const field in fields) {
    const { kind, provided = [] } = fields[field] as FieldHint;
    const offered = kind === "model" ? offer.models : kind === "tool" && offer.tools;
    if (!offered) continue;
    const known = [...provided, ...offered];
    const names = Array.isArray(config[field]) ? config[field] : [config[field]];
    const name = names.find((one) => one && typeof one === "string" && !known.includes(one));
    if (name)
      return `names "${name}", which is not among the Flow's ${kind}s${known.length > 0 ? `: ${quoted(known)}` : ""}.`;
  }
  return undefined;
}
