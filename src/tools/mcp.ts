import type { CallToolResult, MCPClient } from "@ai-sdk/mcp";
import { invalid, messageOf, Refusal } from "../base/errors";
import type { JsonObject } from "../base/json";
import * as is from "../base/options";
import { noteCredentials } from "../base/secrets/credentials";
import { Secrets } from "../base/secrets/secrets";
import type { Tool } from "../contracts/tool";
import { McpSession } from "./mcp-session";
import { isToolName } from "./toolbox";

/** Where an MCP server is, and how its tools are offered. */
export interface McpServer {
  url: string;
  /** Kept out of journals and error messages, like a key. */
  headers?: Record<string, string>;
  /** Goes before each tool's name, to tell the tools of two servers apart. */
  prefix?: string;
  /** A person must approve each call of a tool that the server does not mark as read-only. */
  needsApproval?: boolean;
  /** How long connecting may take. By default 15 seconds. */
  timeoutMs?: number;
}

/** The tools of an MCP server, to give to a Flow. */
export interface McpConnection {
  tools: Tool[];
  close(): Promise<void>;
}

const MCP_SERVER = is.optionsOf({
  url: is.text,
  headers: is.texts,
  prefix: is.text,
  needsApproval: is.flag,
  timeoutMs: is.number(1, 2 ** 31 - 1),
});

/** JSON-RPC's code for arguments that a server will not take. */
const INVALID_PARAMS = -32602;

export async function connect(server: McpServer, builtins: readonly string[]): Promise<McpConnection> {
  const {
    url,
    headers,
    prefix = "",
    needsApproval,
    timeoutMs = 15_000,
  } = is.checked("connectMcp", MCP_SERVER, server);
  const address = URL.parse(url);
  if (!address) throw invalid("An MCP server needs a URL such as http://localhost:3001/mcp.");
  const credentials = { headers, baseUrl: url };
  const secrets = new Secrets(credentials);
  // What the tool itself has to say against a call is for the model to read. Any other error is the application's.
  const guarded = <T>(work: Promise<T>): Promise<T> =>
    work.catch((error) => {
      const message = secrets.hide(messageOf(error));
      const isFeedback = error instanceof Refusal || error?.code === INVALID_PARAMS;
      throw isFeedback ? new Refusal("TOOL_ERROR", message) : new Error(message);
    });

  const session = new McpSession(address, headers, timeoutMs);
  const listing = await guarded(session.sendBriefly(listTools)).catch((error) => {
    session.close().catch(() => "The first error is the one to tell.");
    throw error;
  });
  const names = new Set<string>();
  const tools = listing.map((listed): Tool => {
    let name = (prefix + secrets.hide(listed.name)).replace(/\W/g, "_").replace(/^(?=\d)/, "_");
    while (!isToolName(name, builtins) || names.has(name)) name += "_";
    names.add(name);
    const readOnly = listed.annotations?.readOnlyHint === true;
    const tool: Tool = {
      name,
      description: secrets.hide(listed.description ?? ""),
      parameters: secrets.hideIn(listed.inputSchema),
      repeatable: readOnly,
      needsApproval: needsApproval && !readOnly,
      run: (args: JsonObject, { signal }) =>
        guarded(
          session
            .send((client) => client.callTool({ name: listed.name, arguments: args, options: { signal } }))
            .then(plainResult),
        ).then((value) => secrets.hideIn(value)),
    };
    noteCredentials(tool, credentials);
    return tool;
  });
  return { tools, close: () => guarded(session.close()) };
}

type Listing = Awaited<ReturnType<MCPClient["listTools"]>>;

async function listTools(client: MCPClient, cursor?: string): Promise<Listing["tools"]> {
  const { tools, nextCursor } = await client.listTools({ params: { cursor } });
  return nextCursor ? [...tools, ...(await listTools(client, nextCursor))] : tools;
}

/** A result as code wants it: structured if it is, one string if it is all text, and else its parts. */
function plainResult(result: CallToolResult): unknown {
  const parts = (result.content ?? []) as { type: string; text?: string }[];
  const text = parts.flatMap((part) => part.text ?? []).join("\n");
  if (result.isError) throw new Refusal("TOOL_ERROR", text || "The MCP tool failed.");
  return result.structuredContent ?? (parts.every(({ type }) => type === "text") ? text : parts);
}
