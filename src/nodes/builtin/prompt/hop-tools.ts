// The tools of a `prompt` node: what it offers its model, what each call costs, and what the trail says of it.

import { RunFailure } from "../../../base/errors";
import type { JsonObject } from "../../../base/json";
import { schemaMismatch } from "../../../base/threads/schema-check";
import type { ToolCall } from "../../../contracts/model";
import type { HopReport, NodeContext } from "../../../contracts/node-context";
import type { Tool } from "../../../contracts/tool";
import { RECORD_TOOLS } from "../../../tools/record-tools";
import type { LlmRunRequest } from "../../llm/loop-request";
import type { Outcome } from "../../llm/outcomes";
import { stay } from "../../llm/outcomes";

const takes = (name: string): JsonObject => ({
  type: "object",
  properties: { [name]: { type: "string" } },
  required: [name],
  additionalProperties: false,
});

/** These come with any other tool. They act on the firing itself, so they are not recorded calls. */
function controlTools(log: (line: string) => void): Tool[] {
  return [
    {
      name: "log",
      description: "Adds a line to this step's log.",
      parameters: takes("message"),
      repeatable: true,
      run({ message }) {
        log(String(message));
        return "Logged.";
      },
    },
    {
      name: "fail",
      description: "Stops the whole run as failed. Call it only where your instructions say to.",
      parameters: takes("reason"),
      repeatable: true,
      run({ reason }) {
        throw new RunFailure("AUTHOR_FAIL", String(reason));
      },
    },
  ];
}

/** The names that a `prompt` node knows without the Flow's having them. */
export const PROVIDED_TOOLS = [...RECORD_TOOLS.map(({ name }) => name), "log", "fail"];

/** The `tools` and `execute` of a hop's model loop. */
export function hopTools(
  names: string[],
  context: NodeContext<unknown>,
  hop: HopReport,
): Pick<LlmRunRequest, "tools" | "execute"> {
  if (names.length === 0) return {};
  const controls = controlTools(context.log);
  const provided = (name: string): Tool | undefined =>
    [...RECORD_TOOLS, ...controls].find((tool) => tool.name === name);
  const offered = [...new Set([...names, ...controls.map(({ name }) => name)])];

  async function call(
    { name, args }: ToolCall,
    callFlowTool: () => Promise<Outcome>,
  ): Promise<[Outcome, ok: boolean]> {
    const own = provided(name);
    const mismatch = own && (await schemaMismatch(own.parameters as JsonObject, args));
    if (mismatch) return [stay(`The arguments do not fit:\n${mismatch}`), false];
    const hasEffects = own ? !own.repeatable : context.tools.find((tool) => tool.name === name)?.hasEffects;
    if (hasEffects) context.charge(`tool.${name}`);
    if (!own) return callFlowTool().then((outcome) => [outcome, !outcome.data.refused]);
    const answer = controls.includes(own)
      ? own.run(args as JsonObject, undefined as never)
      : await context.tool(own, args);
    return [stay(typeof answer === "string" ? answer : JSON.stringify(answer)), true];
  }

  return {
    tools: offered.map((name) => provided(name) ?? name),
    async execute(toolCall, proceed) {
      const { name } = toolCall;
      if (!offered.includes(name)) return proceed();
      const began = performance.now();
      const [outcome, ok] = await call(toolCall, proceed).catch((cause) => {
        if (cause instanceof RunFailure) throw cause;
        throw new RunFailure(
          cause.code === "DENIED" ? "ACTIVATION_DENIED" : "TOOL_FAILED",
          `${name}: ${cause.message}`,
          { cause },
        );
      });
      hop.toolCalls = [...(hop.toolCalls ?? []), { name, ok, ms: Math.round(performance.now() - began) }];
      return outcome;
    },
  };
}
