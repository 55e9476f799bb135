import { createServer } from "node:http";
import { bodyOf } from "./http.js";

/** Splits words as a real tokenizer does, so that digits and punctuation cost far more than prose. */
const tokensOf = (text) => text.match(/[a-z]{1,6}|\d{1,3}|[^\sa-z\d]/gi)?.length ?? 0;

/**
 * A stand-in for a hosted model that keeps a bill. Its replies are scripted: `reply(messages)` gives `{ text }`, with a
 * `status` to refuse, or an `ending` of "cut", "reset", "hang" or "content_filter". After each `burst` of requests it
 * answers 429 for a second, with a `Retry-After` that CORS hides from the page and no wait in the text.
 */
export async function meteredServer(reply, { burst = Infinity } = {}) {
  const tally = { billed: 0, limited: 0 };
  let [taken, limitedUntil, comeback] = [0, 0];

  const server = createServer(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "authorization,content-type");
    if (request.method !== "POST") return response.writeHead(204).end();
    const body = await bodyOf(request).catch(() => undefined);
    if (!body || !request.socket.writable) return;

    const refuse = (status, message, headers) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify({ error: { message } }));
    if (Date.now() < limitedUntil) {
      tally.limited++;
      return refuse(429, "Too many requests.", { "retry-after": "1" });
    }

    if (++taken % burst === 0) limitedUntil = Date.now() + 1000;
    const { messages } = JSON.parse(body);
    const { text, status, ending = "stop" } = reply(messages);
    if (status) return refuse(status, text);
    const usage = {
      prompt_tokens: messages.reduce((sum, { content }) => sum + 3 + tokensOf(content), 0),
      completion_tokens: tokensOf(text),
    };
    tally.billed += usage.prompt_tokens + usage.completion_tokens;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (chunk, then) => response.write(`data: ${JSON.stringify(chunk)}\n\n`, then);
    for (const content of text.match(/[\s\S]{1,40}/g) ?? []) send({ choices: [{ delta: { content } }] });
    if (ending === "hang") return;
    if (ending === "cut") return response.end();
    if (ending === "reset") return send({ choices: [] }, () => response.destroy());
    send({ choices: [{ delta: {}, finish_reason: ending }] });
    send({ choices: [], usage });
    response.end("data: [DONE]\n\n");
  });

  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const listen = (port) => new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  await listen(0);
  const { port } = server.address();
  return {
    url: `http://127.0.0.1:${port}`,
    tally,
    /** Drops every connection, once what was written to it has gone out, and refuses new ones for so long. */
    goAway(ms) {
      server.close();
      for (const socket of sockets) socket.end();
      comeback = setTimeout(listen, ms, port);
    },
    close() {
      clearTimeout(comeback);
      return new Promise((resolve) => server.close(resolve).closeAllConnections());
    },
  };
}
