import type { CallToolResult, MCPClient } from "@ai-sdk/mcp";
import { noteCredentials } from "../run/credentials";
import { invalid, messageOf } from "../run/errors";
import type { JsonObject } from "../run/json";
import * as is from "../run/options";
import { disableZodCompiler, fetchFor } from "../run/sdk-support";
import { Secrets } from "../run/secrets";
import type { Tool } from "../run/tool";
import { isToolName } from "./toolbox";

export interface McpServer {
  url: string;
  /** Kept out of journals and error messages, like a key. */
  headers?: Record<string, string>;
  /** Goes before each tool's name, to tell the tools of two servers apart. */
  prefix?: string;
  /** A person must approve each call of a tool that the server does not mark as read-only. */
  needsApproval?: boolean;
}

export interface McpConnection {
  tools: Tool[];
  close(): Promise<void>;
}

const MCP_SERVER = is.optionsOf({ url: is.text, headers: is.texts, prefix: is.text, needsApproval: is.flag });

export async function connect(server: McpServer): Promise<McpConnection> {
  const { url, headers, prefix = "", needsApproval } = is.checked("connectMcp", MCP_SERVER, server);
  const address = URL.parse(url);
  if (!address) throw invalid("An MCP server needs a URL such as http://localhost:3001/mcp.");
  const credentials = { headers, baseUrl: url };
  const secrets = new Secrets(credentials);
  const guarded = <T>(work: Promise<T>, context = ""): Promise<T> =>
    work.catch((error) => Promise.reject(new Error(context + secrets.hide(messageOf(error)))));

  await disableZodCompiler();
  const { createMCPClient } = await import("@ai-sdk/mcp");
  const client = await guarded(
    createMCPClient({
      clientName: "tabloom",
      transport: { type: "http", url: address.origin + address.pathname, headers, fetch: fetchFor(address) },
    }),
    "The MCP server did not answer. Check its address, and that it allows this page (CORS). ",
  );
  const names = new Set<string>();
  const tools = (await guarded(listTools(client))).map((listed): Tool => {
    let name = (prefix + secrets.hide(listed.name)).replace(/\W/g, "_").replace(/^(?=\d)/, "_");
    while (!isToolName(name) || names.has(name)) name += "_";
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
          client.callTool({ name: listed.name, arguments: args, options: { signal } }).then(plainResult),
        ).then((value) => secrets.hideIn(value)),
    };
    noteCredentials(tool, credentials);
    return tool;
  });
  return { tools, close: () => guarded(client.close()) };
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
  if (result.isError) throw new Error(text || "The MCP tool failed.");
  return result.structuredContent ?? (parts.every(({ type }) => type === "text") ? text : parts);
}
