import type { StandardSchemaV1 } from "@standard-schema/spec";
import { invalid } from "../run/errors";
import type { ToolDescription } from "../run/model";
import type { AnyTool, Tool } from "../run/tool";
import { jsonSchemaOf } from "./schema";

const RESERVED = new Set(
  `INPUTS console print done launch_subagents llm_query llm_query_batched ask_user setTimeout
   await break case catch class const continue debugger default delete do else enum export extends false finally
   for function if import in instanceof new null return super switch this throw true try typeof undefined var void
   while with yield Array Date Error JSON Map Math Number Object Promise Reflect Set String Symbol`.split(
    /\s+/,
  ),
);

export function isToolName(name: string): boolean {
  return /^[A-Za-z_][A-Za-z0-9_]*$/.test(name) && !RESERVED.has(name);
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
  readonly #tools = new Map<string, Tool<unknown>>();

  constructor(tools: readonly AnyTool[] = []) {
    for (const tool of tools as Tool<unknown>[]) {
      const { name, description, parameters } = tool;
      if (typeof name !== "string" || !isToolName(name)) {
        throw invalid(`"${name}" cannot name a tool. Use letters, digits and _, and no builtin's name.`);
      }
      if (this.#tools.has(name)) throw invalid(`Two tools are named "${name}".`);
      if (typeof tool.run !== "function") throw invalid(`The tool "${name}" needs a run function.`);
      this.#tools.set(name, tool);
      this.descriptions.push({
        name,
        description,
        parameters: parameters && jsonSchemaOf(parameters, `"${name}"`),
      });
    }
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  get(name: string): Tool<unknown> | undefined {
    return this.#tools.get(name);
  }
}
