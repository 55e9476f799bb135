import type { Role } from "../../contracts/conversation";
import type { Tool } from "../../contracts/tool";
import { finish, Outcome } from "./outcomes";
import type { NodeTool } from "./tool-round";

const TERMINATE: Tool<{ message?: string }> = {
  name: "terminate_session",
  description: "Ends the conversation for good. Call it only when the user wants to stop.",
  parameters: {
    type: "object",
    properties: { message: { type: "string", description: "Your last words to the user." } },
  },
  repeatable: true,
  run: ({ message }) => finish(message || "Goodbye."),
};

/** Where all that the user is told must be the graph's JSON, there are no last words, and the result is null. */
const TERMINATE_SILENTLY: Tool = {
  name: TERMINATE.name,
  description: TERMINATE.description,
  repeatable: true,
  run: () => new Outcome({ kind: "finish" }),
};

/** A node's tools, and the one with which the model ends the session, if the node may do that and has none of its own. */
export function withTerminate(tools: readonly NodeTool[], { mode, json }: Role): readonly NodeTool[] {
  return mode === "internal" || tools.some(isTerminate)
    ? tools
    : [...tools, json ? TERMINATE_SILENTLY : TERMINATE];
}

export function isTerminate(tool: NodeTool): boolean {
  return (typeof tool === "string" ? tool : tool.name) === TERMINATE.name;
}
