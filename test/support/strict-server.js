import { bodyOf, serve } from "./http.js";

const ALLOWED_HEADERS = [
  "authorization",
  "content-type",
  "x-api-key",
  "x-goog-api-key",
  "x-gateway-token",
  "anthropic-version",
  "anthropic-beta",
  "anthropic-dangerous-direct-browser-access",
];

const REFUSALS = {
  "too-long": "This model's maximum context length is 10 tokens.",
  "cap-too-high": "max_tokens is too large: this model supports at most 4096 completion tokens.",
  "no-schemas": "response_format of type json_schema is not supported with this model.",
  "no-tools": "The model does not support tools.",
};

/**
 * A stand-in for a model server that is as strict about CORS as a real one. Its replies are scripted.
 *
 * A path begins with a test's own name and what to do on each request in turn, the last one repeating:
 * `/my-test/429,cut,ok/…`. `GET /log/my-test` gives the requests that it received.
 * `ok` answers with `reply(body)`, in the format of OpenAI's chat completions.
 */
export function strictServer(reply = () => "```js\ndone(6 * 7)\n```") {
  const logs = new Map();
  return serve(async (request, response) => {
    const [, name, plan = ""] = request.url.split("/");
    if (plan !== "no-cors") {
      response.setHeader("access-control-allow-origin", "*");
      response.setHeader("access-control-allow-headers", ALLOWED_HEADERS.join(","));
      response.setHeader("access-control-expose-headers", "retry-after");
    }
    if (name === "log") return response.end(JSON.stringify(logs.get(plan) ?? []));
    if (request.method !== "POST") return response.writeHead(204).end();

    const entry = { path: request.url, headers: request.headers, body: JSON.parse(await bodyOf(request)) };
    const log = [...(logs.get(name) ?? []), entry];
    logs.set(name, log);
    response.on("close", () => Object.assign(entry, { closed: true }));
    const steps = plan.split(",");
    const step = steps[log.length - 1] ?? steps.at(-1);
    const key =
      request.headers.authorization ?? request.headers["x-api-key"] ?? request.headers["x-goog-api-key"];

    const refuse = (status, message, headers) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(
        JSON.stringify({
          type: "error",
          message,
          error: { type: "error", code: status, status: "", message },
        }),
      );
    };
    if (step === "401") return refuse(401, `Incorrect key: ${key} ${request.headers["x-gateway-token"]}`);
    if (step === "429") return refuse(429, "Slow down.", { "retry-after": "0.05" });
    if (step in REFUSALS) return refuse(400, REFUSALS[step]);
    if (step === "redirect") return response.writeHead(307, { location: `/${name}-moved/ok/` }).end();
    if (/^\d+$/.test(step)) return refuse(Number(step), "No.");

    response.writeHead(200, { "content-type": "text/event-stream" });
    if (step === "empty") return response.end();
    const send = (chunk, then) => response.write(`data: ${JSON.stringify(chunk)}\n\n`, then);
    const text = step === "echo" ? `Your key is ${key}.\n${reply(entry.body)}` : reply(entry.body);
    for (const content of text.match(/[\s\S]{1,7}/g)) send({ choices: [{ delta: { content } }] });
    if (step === "hang") return;
    if (step === "cut") return response.end();
    if (step === "reset") return send({ choices: [] }, () => response.destroy());
    send({ choices: [{ delta: {}, finish_reason: step === "length" ? "length" : "stop" }] });
    send({ choices: [], usage: { prompt_tokens: 11, completion_tokens: 7 } });
    response.end("data: [DONE]\n\n");
  });
}
