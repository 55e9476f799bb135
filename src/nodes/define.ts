// What a node type is written with.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as v from "valibot";
import { EFFORTS } from "../contracts/model";
import type { NodeType } from "../contracts/node";
import { wholeObject } from "../graph/format/graph-schema";

/** Types a node's `config` from its `configSchema`. */
export function defineNode<Config>(
  type: NodeType<Config> & { configSchema: StandardSchemaV1<unknown, Config> },
): NodeType<Config> {
  return type;
}

/** The type of the config that a schema gives. */
export type ConfigOf<Schema extends StandardSchemaV1> = StandardSchemaV1.InferOutput<Schema>;

/** Parts for a `configSchema` that the editor can make a form of. Any other Standard Schema checks a config as well. */
export const field = {
  text: v.string(),
  /** Text that is not empty. */
  name: v.pipe(v.string(), v.minLength(1)),
  number: v.number(),
  /** A whole number within these bounds. */
  integer: (min = 1, max = Number.MAX_SAFE_INTEGER) =>
    v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)),
  flag: v.boolean(),
  anyObject: wholeObject,
  anything: v.unknown(),
  /** One of these texts. */
  choice: v.picklist,
  list: v.array,
  /** An object with these fields. */
  object: v.object,
  /** An object with any keys of the first kind, and values of the second. */
  record: v.record,
  /** What fits any of these. */
  oneOf: v.union,
  /** It may be left out or be null, and is then the second argument. */
  optional: v.nullish,
};

const schema = {
  model: field.optional(field.text),
  temperature: field.optional(field.number),
  max_tokens: field.optional(field.integer()),
  effort: field.optional(field.choice(EFFORTS)),
};

/** The config fields that pick and tune a model, for any node type that calls one. */
export const modelOptions = {
  /** To spread into `field.object`. */
  schema,
  /** To spread into the type's `fields`. */
  fields: {
    model: { kind: "model", alias: "profile", unset: "default" },
    effort: { unset: "the model’s own" },
  } satisfies NodeType["fields"],
  /** The same options as `context.model` and `LlmRunner` take them. */
  read: ({ model, temperature, max_tokens, effort }: ConfigOf<v.ObjectSchema<typeof schema, undefined>>) => ({
    model: model || undefined,
    temperature: temperature ?? undefined,
    maxTokens: max_tokens ?? undefined,
    effort: effort ?? undefined,
  }),
};
