import { connectMcp, KEY_PLACEHOLDER, type McpConnection } from "../../index";
import type { Server } from "./settings";

/** Connects to an MCP server as the settings have it. */
export async function connectServer({ name, url, apiKey, needsApproval }: Server): Promise<McpConnection> {
  if (url.includes(KEY_PLACEHOLDER))
    throw new Error(
      `Its URL was kept without its key. In the settings, put that in place of ${KEY_PLACEHOLDER}.`,
    );
  return connectMcp({
    url,
    needsApproval,
    prefix: `${name}_`,
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : undefined,
  });
}
