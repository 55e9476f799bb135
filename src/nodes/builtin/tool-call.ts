import { isObject } from "../../base/json";
import { defineNode, field } from "../define";

export const toolCall = defineNode({
  type: "toolCall",
  palette: { title: "Tool call", about: "Calls a tool by name", group: "Logic" },
  repeatable: true,
  outputs: ["result"],
  configSchema: field.object({ tool: field.optional(field.text), args: field.optional(field.anyObject) }),
  fields: { tool: { kind: "tool" } },
  async run({ tool, args, ...named }, context) {
    const name = tool ?? context.config.tool;
    if (typeof name !== "string" || !name)
      throw new Error("It needs a tool's name, in config.tool or on its tool input.");
    const given = args == null || isObject(args) ? { ...context.config.args, ...named, ...args } : args;
    return { result: (await context.tool(name, given)) ?? null };
  },
});
