// What each provider documents, or is reported to send, against a stand-in.
import { listModels } from "tabloom";
import { describe, expect, test } from "vitest";
import { ModelClient } from "../../src/model/client";
import { canned, chat, stream } from "../support/canned.js";

const apiKey = "sk-test-0123456789abcdef";
const LOCAL = "openai-compatible";
const bearer = { authorization: `Bearer ${apiKey}` };
const messages = [
  { role: "system", content: "s" },
  { role: "user", content: "q" },
];

function send(model, more) {
  const request = {
    messages,
    tools: [],
    isContinued: true,
    signal: new AbortController().signal,
    onToken() {},
  };
  return new ModelClient("m", model).send({ ...request, ...more }).reply;
}

const ask = (config, more) => send({ model: "m", apiKey, ...config }, more);

describe("listModels", () => {
  const data = [{ id: "b" }, { id: "a" }];
  const google = (name, method) => ({ name: `models/${name}`, supportedGenerationMethods: [method] });

  test.each([
    [
      "anthropic",
      { data, has_more: false },
      "/models?limit=1000",
      {
        "x-api-key": apiKey,
        "anthropic-version": "2023-06-01",
        "anthropic-dangerous-direct-browser-access": "true",
      },
    ],
    [
      "google",
      {
        models: [google("b", "generateContent"), google("e", "embedContent"), google("a", "generateContent")],
      },
      "/models?pageSize=1000",
      { "x-goog-api-key": apiKey },
    ],
    ["openai", { object: "list", data }, "/models", bearer],
    ["openrouter", { data }, "/models", bearer],
    [LOCAL, { models: [{ name: "b" }, { name: "a" }], data }, "/models", bearer],
    [LOCAL, data, "/models", bearer],
  ])("reads %s's %j", async (provider, body, path, headers) => {
    const { url, requests } = await canned({ body });
    expect(await listModels({ provider, apiKey, baseUrl: url })).toEqual(["a", "b"]);
    expect(await requests()).toMatchObject([{ path, headers }]);
  });

  test("keeps a base URL's query, lets a custom header win, and takes null for an empty list", async () => {
    const { url, requests } = await canned({ body: { data: null } });
    const config = { provider: "anthropic", apiKey, baseUrl: `${url}/?a=1`, headers: { "X-Api-Key": "own" } };
    expect(await listModels(config)).toEqual([]);
    expect(await requests()).toMatchObject([
      { path: "/models?limit=1000&a=1", headers: { "x-api-key": "own" } },
    ]);
  });

  test.each([
    [{ body: { error: "Unexpected endpoint or method. (GET /models)" } }, "ends in /v1"],
    [{ body: null }, "no list"],
    [{ body: "<html>" }, "not JSON"],
    [{ status: 401, body: {} }, "status 401"],
  ])("refuses %j", async (answer, reason) => {
    await expect(listModels({ provider: LOCAL, baseUrl: (await canned(answer)).url })).rejects.toThrow(
      reason,
    );
  });

  test.each(["bedrock", "wllama"])("says why %s has no list", async (provider) => {
    await expect(listModels({ provider, apiKey })).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
  });
});

const refusal = (status, message, more) => ({
  status,
  body: { type: "error", error: { type: "error", code: status, status: "", message, ...more } },
});

test.each([
  ["anthropic", "permission", refusal(401, "CORS requests are not allowed for this Organization")],
  ["anthropic", "quota", refusal(400, "You have reached your specified workspace API usage limits")],
  ["anthropic", "quota", refusal(429, "Paused", { details: { error_code: "enforced_spend_limit_reached" } })],
  ["anthropic", "server", refusal(529, "Overloaded")],
  ["anthropic", "context", refusal(400, "prompt is too long: 103078 tokens > 102398 maximum")],
  ["openai", "quota", refusal(429, "No more", { code: "credit_balance_exhausted" })],
  ["google", "key", refusal(400, "API key not valid. Please pass a valid API key.")],
  ["google", "blocked", stream({ promptFeedback: { blockReason: "SAFETY" } })],
  ["google", "server", stream({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] })],
  ["openrouter", "blocked", refusal(403, "Flagged", { metadata: { flagged_input: "…" } })],
  ["openrouter", "rate_limit", { ...refusal(402, "In flight"), headers: { "retry-after": "1" } }],
  ["openrouter", "quota", stream({ error: { code: 402, message: "Insufficient credits" } })],
  ["openrouter", "rate_limit", { ...refusal(429, "Slow down"), status: 200 }],
  ["openrouter", "server", chat("Half a rep", "error")],
  [
    "bedrock",
    "key",
    { status: 403, body: { Message: "Authentication failed: Please make sure your API Key is valid." } },
  ],
  [LOCAL, "not_found", { body: { error: "Unexpected endpoint or method. (POST /chat/completions)" } }],
  [LOCAL, "context", { body: { error: "The initial prompt is greater than the context length" } }],
  [LOCAL, "refused", stream({ error: { code: 400, message: "Failed to parse grammar" } })],
])("%s: the fault is %s for %j", async (provider, fault, answer) => {
  await expect(ask({ provider, baseUrl: (await canned(answer)).url })).rejects.toMatchObject({ fault });
});

test("an error of a shape that the SDK does not know is still quoted, and acted on", async () => {
  const { url, requests } = await canned(
    { status: 400, body: { error: "'response_format.type' must be 'text'" } },
    { status: 400, body: { detail: "No model is loaded" } },
  );
  await expect(
    ask({ provider: LOCAL, baseUrl: url }, { responseSchema: { type: "object", properties: {} } }),
  ).rejects.toThrow("No model is loaded");
  expect((await requests()).map(({ body }) => "response_format" in body)).toEqual([true, false]);
});

test.each([
  ["google", { details: [{ retryDelay: "0.02s" }] }, "Quota", 20],
  ["google", {}, "You exceeded your current quota. Please retry in 14.5s.", 14_500],
  [LOCAL, {}, "Rate limit reached on tokens per min. Please try again in 120ms. Visit us.", 120],
  [LOCAL, {}, "Limit 7000, Requested ~12903. Please try again in 1m26.4s. Visit us.", 86_400],
  [LOCAL, {}, "You have exceeded the token rate limit. Please retry after 45 seconds.", 45_000],
  [LOCAL, {}, "Please try again in a moment.", undefined],
])("%s: the wait is read from the body: %j %s", async (provider, more, message, retryAfterMs) => {
  const { url } = await canned(refusal(429, message, more));
  await expect(ask({ provider, baseUrl: url })).rejects.toMatchObject({ fault: "rate_limit", retryAfterMs });
});

test("a model that refuses caching is asked again without", async () => {
  const message = "You invoked an unsupported model or your request did not allow prompt caching.";
  const { url, requests } = await canned({ status: 403, body: { message } });
  await expect(ask({ provider: "bedrock", model: "anthropic.claude-3-haiku", baseUrl: url })).rejects.toThrow(
    message,
  );
  expect((await requests()).map(({ body }) => JSON.stringify(body).includes("cachePoint"))).toEqual([
    true,
    false,
  ]);
});

test("Nova gets no cache mark beside a tool's result", async () => {
  const { url, requests } = await canned({ status: 404, body: { message: "No" } });
  const call = { id: "1", name: "look", args: {} };
  const round = [
    { role: "assistant", content: "", toolCalls: [call] },
    { role: "tool", content: "seen", toolCall: call },
  ];
  const more = { messages: [...messages, ...round], tools: [{ name: "look", description: "Looks." }] };
  await expect(
    ask({ provider: "bedrock", model: "amazon.nova-pro-v1:0", baseUrl: url }, more),
  ).rejects.toThrow("404");
  const [{ body }] = await requests();
  expect(body.messages.map(({ content }) => content.some((part) => part.cachePoint))).toEqual([
    true,
    false,
    false,
  ]);
});

test("a reply that ends with Bedrock's context window counts as cut short", async () => {
  const finish = { type: "finish", finishReason: { unified: "other", raw: "model_context_window_exceeded" } };
  const doStream = async () => ({
    stream: new ReadableStream({ start: (c) => c.enqueue(finish) ?? c.close() }),
  });
  const reply = await send({ provider: "amazon-bedrock", modelId: "m", doStream });
  expect(reply.truncated).toBe(true);
});

test("Anthropic's cached tokens count as input", async () => {
  const usage = { input_tokens: 3, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 };
  const { url } = await canned(
    stream(
      { type: "message_start", message: { id: "1", model: "m", usage } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 7 } },
      { type: "message_stop" },
    ),
  );
  expect(await ask({ provider: "anthropic", baseUrl: url })).toMatchObject({
    usage: { inputTokens: 123, outputTokens: 7 },
    cachedTokens: 100,
  });
});
