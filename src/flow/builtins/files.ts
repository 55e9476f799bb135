// What all code can do with the run's files, whether or not the Flow has the `FILE_TOOLS`.
import { signatureOf } from "../../agent/prompt/signature";
import type { JsonObject } from "../../base/json";
import type { Tool } from "../../contracts/tool";
import * as tools from "../../tools/file-tools";
import { planTool } from "../calls/tool-plan";
import type { Builtin } from "./builtin";

function fromTool<Args>(
  tool: Tool<Args>,
  source = `(args = {}) => call("${tool.name}", args)`,
  signature = signatureOf({ ...tool, parameters: tool.parameters as JsonObject }),
): Builtin {
  const { name, description } = tool;
  return {
    name,
    offeredTo: ["agents", "nodes"],
    givesWay: true,
    tool,
    source,
    describe: (agent) => !agent.tools.some((other) => other.name === name) && `${signature}: ${description}`,
    plan: (caller, call) => planTool(caller, call, { tool: tool as Tool<unknown> }),
  };
}

export const ls = fromTool(tools.ls);
export const readLines = fromTool(tools.readLines);
// A RegExp would leave the sandbox as text with its slashes, and then match nothing.
export const grep = fromTool(
  tools.grep,
  `(args = {}) => call("grep", args?.pattern?.source ? { ignore_case: args.pattern.ignoreCase, ...args, pattern: args.pattern.source } : args)`,
);
export const search = fromTool(
  tools.search,
  `async (words, options) => {
    if (typeof words !== "string") throw new TypeError('search takes its words first, as in search("late delivery", { limit: 5 }).');
    return await call("search", { ...options, words });
  }`,
  "search(words, { path?, limit?: integer })",
);

/** Only code that may write files may delete them. */
export const deleteFile: Builtin = { ...fromTool(tools.deleteFile), comesWith: tools.writeFile };
