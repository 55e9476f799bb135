import type { JsonObject } from "../base/json";
import type { RecordFields } from "../contracts/records";
import type { Tool } from "../contracts/tool";

const TEXT = { type: "string" };
const urn = {
  ...TEXT,
  minLength: 1,
  description: "store::memory::loc, or memory::loc, or a loc in this flow's memory",
};
const FIELDS = {
  urn,
  name: TEXT,
  content: TEXT,
  nodeType: { ...TEXT, default: "record" },
  data: { type: "object" },
  seq: { type: "number" },
  tags: { type: "array", items: TEXT },
  description: TEXT,
  abstract: { ...TEXT, maxLength: 2000 },
  properties: { type: "object" },
  isRunnable: { type: "boolean" },
};

const takes = (properties: JsonObject, ...required: string[]): JsonObject => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

/** Tools over the store's records, which outlast the run and do not rewind. `prompt` nodes always have them at hand. */
export const RECORD_TOOLS: readonly Tool[] = [
  {
    name: "read_record",
    description: "Gives a record, or null if there is none.",
    parameters: takes({ urn }, "urn"),
    repeatable: true,
    run: async ({ urn }, { records }) => (await records.get(String(urn))) ?? null,
  },
  {
    name: "create_record",
    description: "Creates a record, and gives its URN.",
    parameters: takes(FIELDS, "urn", "name"),
    idempotent: true,
    run: ({ urn, ...fields }, { records }) =>
      records.change(String(urn), (old) => {
        if (old) throw new Error(`The record "${old.urn}" exists already.`);
        return fields as RecordFields;
      }),
  },
  {
    name: "update_record",
    description: "Changes the given fields of a record. The keys of data are merged into its data.",
    parameters: takes(FIELDS, "urn"),
    idempotent: true,
    run: ({ urn, data, ...fields }, { records }) =>
      records.change(String(urn), (old) => {
        if (!old) throw new Error(`There is no record "${urn}".`);
        return { ...fields, ...(data ? { data: { ...old.data, ...(data as JsonObject) } } : {}) };
      }),
  },
];
