import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Flow } from "tabloom";
import { describe, expect, inject, test, vi } from "vitest";
import { ModelClient } from "../../src/model/client";
import { js, scripted } from "../support/runs.js";

const urls = inject("urls");
const apiKey = "sk-test-0123456789abcdef";

/** The strict server, told what to do on each request in turn. */
function strict(plan, config) {
  const name = crypto.randomUUID();
  const model = {
    provider: "openai-compatible",
    model: "m",
    apiKey,
    baseUrl: `${urls.strict}/${name}/${plan}`,
    ...config,
  };
  return {
    model,
    requests: (suffix = "") =>
      fetch(`${urls.strict}/log/${name}${suffix}`).then((response) => response.json()),
  };
}

async function ask(model) {
  const flow = new Flow({ model });
  const updates = [];
  flow.subscribe((update) => updates.push(update));
  const run = await flow.drive(flow.start("What is six times seven?"));
  const of = (type) => updates.filter((update) => update.type === type);
  return { flow, run, tokens: of("token").map(({ text }) => text), retries: of("retry") };
}

describe.each([
  [
    "anthropic",
    "claude-sonnet-4-5",
    "/v1",
    { "x-api-key": apiKey, "anthropic-dangerous-direct-browser-access": "true" },
    '"cache_control"',
  ],
  ["openai", "gpt-5", "/v1", { authorization: `Bearer ${apiKey}` }, '"store":false'],
  ["google", "gemini-2.5-flash", "/v1beta", { "x-goog-api-key": apiKey }, '"systemInstruction"'],
  [
    "openrouter",
    "anthropic/claude-sonnet-4.5",
    "/v1",
    { authorization: `Bearer ${apiKey}` },
    '"cache_control"',
  ],
  ["bedrock", "us.anthropic.claude-sonnet-4-5", "", { authorization: `Bearer ${apiKey}` }, '"cachePoint"'],
  ["openai-compatible", "llama", "/v1", { authorization: `Bearer ${apiKey}` }, '"include_usage":true'],
])("%s", (provider, model, path, headers, inBody) => {
  test("streams an answer from aimock", async () => {
    const { run, tokens } = await ask({ provider, model, apiKey, baseUrl: urls.aimock + path });
    expect(run.result(), run.failure?.message).toBe(42);
    expect(tokens.length).toBeGreaterThan(1);
    expect(run.trajectory()[2]).toMatchObject({ model, reply: tokens.join("") });
  });

  test("passes a strict preflight, retries a 429 and a cut stream, and gives up at once on a 401", async () => {
    const server = strict("429,empty,401", {
      provider,
      model,
      headers: { "x-gateway-token": "gateway-secret" },
    });
    const { run, retries } = await ask(server.model);
    const requests = await server.requests();
    expect(requests).toHaveLength(3);
    expect(requests[0].headers).toMatchObject(headers);
    expect(requests[0].headers["user-agent"]).not.toContain("ai-sdk");
    expect(JSON.stringify(requests[0].body)).toContain(inBody);
    expect(retries).toMatchObject([
      { reason: expect.stringContaining("limiting the rate"), waitMs: 50 },
      { reason: expect.stringContaining("cut off") },
    ]);
    expect(run.failure).toEqual({
      code: "LLM_FAILED",
      message: expect.stringMatching(/refused the API key.*\[redacted\]/),
    });
    expect(JSON.stringify(run.events)).not.toMatch(/sk-test|gateway-secret/);
  });
});

test.each([
  ["cut", 1],
  ["reset", 1],
  ["503", 0],
])("after a %s the call is made again, and only its whole reply is kept", async (fault, billed) => {
  const { run, retries } = await ask(strict(`${fault},ok`).model);
  expect([run.result(), retries.length, run.trajectory().length]).toEqual([42, 1, 5]);
  expect(run.trajectory()[2]).toMatchObject({ inputTokens: 11, outputTokens: 7 });
  expect(run.events.filter(({ type }) => type === "tokens_spent")).toHaveLength(billed);
});

test.each([
  ["cut", /was cut off.*retry/],
  ["404", /no such model or path/],
  ["402", /out of credit/],
  ["too-long", /too long for the model/],
  ["no-cors", /is up, but does not let this page read.*OLLAMA_ORIGINS/],
])("a lasting %s fails the run with the cause and the fix, and loses nothing", async (plan, message) => {
  const { run } = await ask(strict(plan, { maxRetries: 0 }).model);
  expect(run.failure).toEqual({ code: "LLM_FAILED", message: expect.stringMatching(message) });
  const mended = await new Flow({ model: strict("ok").model }).retry(run);
  expect([mended.id, mended.result()]).toEqual([run.id, 42]);
});

test("an unreachable endpoint is told from a CORS refusal", async () => {
  const { run } = await ask({
    provider: "openai-compatible",
    model: "m",
    baseUrl: urls.vacant,
    maxRetries: 0,
  });
  expect(run.failure.message).toContain(`${new URL(urls.vacant).host} could not be reached`);
});

test("a reply that stops at the output limit is not run", async () => {
  const { run } = await ask(strict("length,ok").model);
  expect(run.trajectory()[4].error).toBe("reply_cut_short");
});

test("a key that the reply echoes is in no token and no event", async () => {
  const { run, tokens } = await ask(strict("echo").model);
  expect(tokens.join("")).toBe(`Your key is Bearer [redacted].\n${js("done(6 * 7)")}`);
  expect(run.trajectory()[2].reply).toBe(tokens.join(""));
});

test("a redirect does not carry the key elsewhere", async () => {
  const server = strict("redirect", { maxRetries: 0 });
  expect((await ask(server.model)).run.status).toBe("FAILED");
  expect(await server.requests("-moved")).toEqual([]);
});

test("a bad key in a one-shot query fails the run at once", async () => {
  const flow = new Flow({
    model: scripted(["await llm_query_batched(['a'], { model: 'other' })"]),
    models: { other: strict("401").model },
  });
  await expect(flow.run("q")).rejects.toThrow("refused the API key");
});

test("a pasted endpoint and a key with stray spaces work", async () => {
  const server = strict("ok", { apiKey: ` ${apiKey}\n` });
  await ask({ ...server.model, baseUrl: `${server.model.baseUrl}/v1/chat/completions` });
  expect(await server.requests()).toMatchObject([
    {
      path: expect.stringMatching(/ok\/v1\/chat\/completions$/),
      headers: { authorization: `Bearer ${apiKey}` },
    },
  ]);
});

test("any AI SDK model serves", async () => {
  const model = createOpenAICompatible({ name: "own", baseURL: `${urls.aimock}/v1` })("m");
  expect((await ask(model)).run.result()).toBe(42);
});

test("stopping while three children stream closes their connections, and the next run works", async () => {
  const server = strict("hang");
  const root = "done(await launch_subagents(Array(3).fill({ query: 'q', model: 'streaming' })))";
  const flow = new Flow({
    model: scripted([root]),
    models: { streaming: server.model, working: strict("ok").model },
  });
  const stop = new AbortController();
  const streaming = new Set();
  flow.subscribe(
    ({ type, agentId }) => type === "token" && streaming.add(agentId).size === 3 && stop.abort(),
  );

  const run = await flow.drive(flow.start("q"), { signal: stop.signal });
  expect(run.status).toBe("CANCELLED");
  await vi.waitFor(
    async () => expect((await server.requests()).map(({ closed }) => closed)).toEqual([true, true, true]),
    10_000,
  );
  expect(await flow.run("q", { model: "working" })).toBe(42);
});

test("a header that is no secret changes no reply", async () => {
  const { run } = await ask(strict("ok", { headers: { "anthropic-version": "done(6 * 7)" } }).model);
  expect(run.result()).toBe(42);
});

test("an image goes to the provider beside the text", async () => {
  const server = strict("ok");
  const graph = {
    nodes: [
      { id: "in", type: "graphIn" },
      { id: "see", type: "vlmCall" },
    ],
    edges: [{ source: "in", target: "see", sourceHandle: "value", targetHandle: "rgb" }],
  };
  await new Flow({ model: server.model }).run(graph, { inputs: { input: "data:image/png;base64,AAAA" } });
  expect((await server.requests())[0].body.messages[0].content[1]).toEqual({
    type: "image_url",
    image_url: { url: "data:image/png;base64,AAAA" },
  });
});

test("blank text beside tool calls is not sent", async () => {
  const doStream = vi.fn(() => Promise.reject(new Error("seen")));
  const messages = [{ role: "assistant", content: "\n\n", toolCalls: [{ id: "1", name: "look", args: {} }] }];
  const request = { messages, tools: [], signal: new AbortController().signal, onToken() {} };
  const client = new ModelClient("m", { provider: "p", modelId: "m", doStream });
  await expect(client.send(request).reply).rejects.toThrow("seen");
  expect(doStream.mock.calls[0][0].prompt[0].content.map(({ type }) => type)).toEqual(["tool-call"]);
});
