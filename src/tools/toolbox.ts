import type { StandardSchemaV1 } from "@standard-schema/spec";
import { invalid } from "../base/errors";
import type { JsonObject } from "../base/json";
import { nearest } from "../base/wording";
import type { ToolDescription } from "../contracts/model";
import type { AnyTool, GraphTool, Tool } from "../contracts/tool";
import { jsonSchemaOf } from "./schema";

/** Names that mean something else in every sandbox. */
const RESERVED = new Set(
  `INPUTS console print done await break case catch class const continue debugger default delete do else enum export extends false finally
   for function if import in instanceof new null return super switch this throw true try typeof undefined var void
   while with yield Array Date Error JSON Map Math Number Object Promise Reflect Set String Symbol`.split(
    /\s+/,
  ),
);

/** Whether a cell could call a tool of this name. */
export function isToolName(name: string, builtins: readonly string[]): boolean {
  return /^[A-Za-z_][A-Za-z0-9_]*$/.test(name) && !RESERVED.has(name) && !builtins.includes(name);
}

/** Gives a tool's `run` the argument type of its Standard Schema. */
export function defineTool<Args>(
  tool: Tool<Args> & { parameters: StandardSchemaV1<unknown, Args> },
): Tool<Args> {
  return tool;
}

/** Tools by name, checked and described once. */
export class Toolbox {
  readonly descriptions: ToolDescription[] = [];
  readonly #tools = new Map<string, Tool<unknown> | GraphTool>();

  constructor(tools: readonly AnyTool[], isName: (name: string) => boolean) {
    for (const tool of tools as (Tool<unknown> | GraphTool)[]) {
      const { name, description, parameters } = tool;
      if (typeof name !== "string" || !isName(name)) {
        throw invalid(`"${name}" cannot name a tool. Use letters, digits and _, and no builtin's name.`);
      }
      if (this.#tools.has(name)) throw invalid(`Two tools are named "${name}".`);
      if (!("graph" in tool) && typeof tool.run !== "function")
        throw invalid(`The tool "${name}" needs a run function, or a graph.`);
      // A tool may have fields of its own, but with this one misspelt it would run unasked.
      const misspelt = Object.keys(tool).find(
        (field) => field !== "needsApproval" && nearest(field, ["needsApproval"]),
      );
      if (misspelt)
        throw invalid(`The tool "${name}" has a field "${misspelt}". Did you mean "needsApproval"?`);
      this.#tools.set(name, tool);
      this.descriptions.push({
        name,
        description,
        parameters: parameters ? jsonSchemaOf(parameters, `"${name}"`) : inputsOf(tool),
        hasEffects: !("graph" in tool || tool.repeatable),
      });
    }
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  get(name: string): Tool<unknown> | GraphTool | undefined {
    return this.#tools.get(name);
  }
}

/** A graph's arguments are its `graphIn` nodes. */
function inputsOf(tool: Tool<unknown> | GraphTool): JsonObject | undefined {
  const { nodes } = ("graph" in tool ? tool.graph : {}) as {
    nodes?: { type?: string; config?: JsonObject }[];
  };
  if (!Array.isArray(nodes)) return undefined;
  const names = nodes
    .filter((node) => node?.type === "graphIn")
    .map(({ config }) => String(config?.portName ?? "input"));
  return {
    type: "object",
    properties: Object.fromEntries(names.map((name) => [name, {}])),
    additionalProperties: false,
  };
}
