import { bodyOf, serve } from "../http.js";
import * as chatCompletions from "./chat-completions.js";
import * as native from "./native.js";

const DIALECTS = { ...chatCompletions, ...native };

/** Fewer characters a token than Tabloom's rough count assumes, as with real data. */
const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 3);

/**
 * Stand-ins for real providers, each in its own wire format and with its own refusals. Their replies are scripted.
 *
 * `PUT /name` takes `{ dialect, replies, contextTokens, … }`, and `DELETE /name` gives the requests below `/name/`, each
 * with its `status`. A reply is `{ reasoning, commentary, text, toolCalls, isCut }`. One with `when` answers every
 * prompt that has that pattern, and the others are given in turn, the last one repeating.
 */
export function providerServer() {
  const plans = new Map();
  return serve(async (request, response) => {
    const { method, url, headers } = request;
    const [, name] = url.split(/[/?]/);
    for (const allowed of ["allow-origin", "allow-methods"])
      response.setHeader(`access-control-${allowed}`, "*");
    response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "");
    response.setHeader("access-control-max-age", "600");
    const sent = await bodyOf(request);
    if (method === "PUT") plans.set(name, { ...JSON.parse(sent), log: [], turn: 0 });
    const plan = plans.get(name);
    if (plan && method === "DELETE") return response.end(JSON.stringify(plan.log));
    if (!plan || method !== "POST") return response.writeHead(204).end();

    const [dialect, body] = [DIALECTS[plan.dialect], JSON.parse(sent)];
    const { contextTokens = Infinity, replies, log } = plan;
    const input = tokensIn(dialect.promptOf(body));
    const [status = 200, refusal] =
      (input > contextTokens && dialect.tooLong?.(input, contextTokens)) ||
      dialect.refuse(body, { ...plan, input }) ||
      [];
    log.push({ status, body, refusal });
    if (refusal)
      return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(refusal));

    const inTurn = replies.filter(({ when }) => !when);
    const reply =
      replies.find(({ when }) => when && new RegExp(when).test(sent)) ?? inTurn[plan.turn++] ?? inTurn.at(-1);
    const counts = {
      id: `call${log.length}`,
      input: Math.min(input, contextTokens),
      output: tokensIn(reply),
      ...reply.tokens,
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(dialect.answer(reply, body, { ...plan, ...counts }));
  });
}
