import { bodyOf, serve } from "./http.js";

const OLD_HEADERS = "authorization, content-type, mcp-session-id, mcp-protocol-version";
const RESULTS = {
  refuse: { isError: true, content: [{ type: "text", text: "There is no order 17." }] },
  draw: {
    content: [
      { type: "text", text: "Here it is." },
      { type: "image", mimeType: "image/png", data: "A".repeat(400_000) },
    ],
  },
};

/**
 * A stand-in for an MCP server from before protocol discovery, with sessions. Each path is a server of its own.
 * `PUT /name` sets its state: `up`, `down`, `hanging`, `locked`, or `restarted`, which forgets its sessions.
 */
export function mcpStandIn() {
  const servers = new Map();
  return serve(async (request, response) => {
    const { method, url, headers } = request;
    const server = servers.get(url) ?? { sessions: new Set(), count: 0 };
    servers.set(url, server);
    const sent = await bodyOf(request);
    if (server.state === "down" && method === "POST") return response.destroy();
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-methods", "*");
    response.setHeader("access-control-allow-headers", OLD_HEADERS);
    response.setHeader("access-control-expose-headers", "mcp-session-id");
    if (method === "PUT") server.state = sent;
    if (sent === "restarted") server.sessions.clear();
    if (method !== "POST") return response.writeHead(method === "GET" ? 405 : 204).end();
    if (server.state === "hanging") return;
    if (server.state === "locked") return response.writeHead(401).end("Unauthorized");

    const { id, method: asked, params } = JSON.parse(sent);
    const answer = (result) =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    if (asked === "initialize") {
      const session = crypto.randomUUID();
      server.sessions.add(session);
      response.setHeader("mcp-session-id", session);
      const serverInfo = { name: "stand-in", version: "1" };
      return answer({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
    }
    if (!server.sessions.has(headers["mcp-session-id"]))
      return response.writeHead(404).end("Session not found");
    if (id === undefined) return response.writeHead(202).end();
    if (asked === "tools/list")
      return answer({
        tools: ["count", "refuse", "draw"].map((name) => ({ name, inputSchema: { type: "object" } })),
      });
    answer(RESULTS[params.name] ?? { content: [{ type: "text", text: `Call ${++server.count}.` }] });
  });
}
