import type { McpConnection, McpServer } from "../tools/mcp";
import { RESERVED_NAMES } from "./builtins/table";

/** Connects to an MCP server over streamable HTTP. A tool named `get-sum` there is `get_sum` here. */
export async function connectMcp(server: McpServer): Promise<McpConnection> {
  return (await import("../tools/mcp")).connect(server, RESERVED_NAMES);
}
