import { RunFailure } from "../base/errors";
import type { Json, JsonObject } from "../base/json";
import type { ToolDescription } from "../contracts/model";
import type { NodeContext } from "../contracts/node";
import type { RecordFields } from "../contracts/records";

/** A tool of `prompt` nodes. It does its own recording, where it has anything to record. */
interface HopTool extends ToolDescription {
  parameters: JsonObject;
  /** In actions. */
  cost: 0 | 1;
  call(args: JsonObject, context: NodeContext<unknown>): Json | Promise<Json>;
}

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

const RECORD_TOOLS: HopTool[] = [
  {
    name: "read_record",
    description: "Gives a record, or null if there is none.",
    parameters: takes({ urn }, "urn"),
    cost: 0,
    call: ({ urn }, { hop }) => hop.read(String(urn)),
  },
  {
    name: "create_record",
    description: "Creates a record, and gives its URN.",
    parameters: takes(FIELDS, "urn", "name"),
    cost: 1,
    call(args, { hop }) {
      const { urn, ...fields } = args;
      return hop.write("create_record", args, String(urn), (old) => {
        if (old) throw new Error(`The record "${old.urn}" exists already.`);
        return fields as RecordFields;
      });
    },
  },
  {
    name: "update_record",
    description: "Changes the given fields of a record. The keys of data are merged into its data.",
    parameters: takes(FIELDS, "urn"),
    cost: 1,
    call(args, { hop }) {
      const { urn, data, ...fields } = args;
      return hop.write("update_record", args, String(urn), (old) => {
        if (!old) throw new Error(`There is no record "${urn}".`);
        return { ...fields, ...(data ? { data: { ...old.data, ...(data as JsonObject) } } : {}) };
      });
    },
  },
];

export const ALWAYS_ON: HopTool[] = [
  {
    name: "log",
    description: "Adds a line to this step's log.",
    parameters: takes({ message: TEXT }, "message"),
    cost: 0,
    call({ message }, context) {
      context.log(String(message));
      return "Logged.";
    },
  },
  {
    name: "fail",
    description: "Stops the whole run as failed. Call it only where your instructions say to.",
    parameters: takes({ reason: TEXT }, "reason"),
    cost: 0,
    call({ reason }) {
      throw new RunFailure("AUTHOR_FAIL", String(reason));
    },
  },
];

export const HOP_TOOLS = new Map([...RECORD_TOOLS, ...ALWAYS_ON].map((tool) => [tool.name, tool]));
