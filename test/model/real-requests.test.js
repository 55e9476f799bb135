// Requests as real providers want them, against stand-ins for each. The replies are scripted.
import { Flow, testModel } from "tabloom";
import { describe, expect, test } from "vitest";
import { canned } from "../support/canned.js";
import { graph } from "../support/graphs.js";
import { js } from "../support/runs.js";
import { standIn } from "../support/stand-in.js";

const call = (config) => graph({ n: ["llmCall", { template: "Go.", ...config }] });
const drive = (model, task = call()) => {
  const flow = new Flow({ model });
  return flow.drive(flow.start(task));
};
const sent = async (server, read) =>
  (await server.requests()).map(({ status, body }) => [status, read(body)]);

describe("the output limit that nobody has set", () => {
  const capsOf = (server) => sent(server, (body) => body.max_tokens ?? body.inferenceConfig?.maxTokens);

  test("is lowered to what OpenRouter's credit affords", async () => {
    const server = await standIn("openrouter", ["Hi."], { affordable: 4000 });
    expect((await drive(server.model)).result()).toBe("Hi.");
    expect(await capsOf(server)).toEqual([
      [402, 32_000],
      [200, 3600],
    ]);
  });

  test("with too little credit fails the test as it would a run", async () => {
    const { model } = await standIn("openrouter", ["Hi."], { affordable: 222 });
    await expect(testModel(model)).rejects.toMatchObject({ fault: "quota" });
  });

  test("blames the credit for a reply that it has cut", async () => {
    const { model } = await standIn("openrouter", [{ text: "Hi", isCut: true }], { affordable: 4000 });
    expect((await drive(model)).failure.message).toContain("out of credit");
  });

  test("fits a context that OpenRouter counts it against", async () => {
    const server = await standIn("openrouter", ["Hi."], { contextTokens: 8192 });
    expect((await drive(server.model)).result()).toBe("Hi.");
    expect(await server.statuses()).toEqual([400, 200]);
  });

  test("lets Bedrock's Claude pass 4,096 tokens, up to the model's own limit", async () => {
    const server = await standIn("bedrock", [{ text: "Long.", tokens: { output: 6000 } }], {
      highestOutput: 8192,
    });
    expect((await drive(server.model)).result()).toBe("Long.");
    expect(await capsOf(server)).toEqual([
      [400, 32_000],
      [200, 8192],
    ]);
  });
});

test("a reasoning model behind Azure gets max_completion_tokens and no temperature", async () => {
  const server = await standIn("azure", ["Hi."]);
  const flow = new Flow({ model: { ...server.model, maxOutputTokens: 900 } });
  for (const _ of [1, 2]) expect(await flow.run(call({ temperature: 0.2 }))).toBe("Hi.");
  expect(await sent(server, (body) => body.max_completion_tokens)).toEqual([
    [400, undefined],
    [400, 900],
    [200, 900],
    [200, 900],
  ]);
});

test.each([
  ["its provider's words", "Tool schema is invalid at /id.", "Tool schema is invalid at /id."],
  [
    "an overflow in them",
    '{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}',
    "The prompt is too long",
  ],
])("OpenRouter's error has %s", async (_, raw, said) => {
  const error = { code: 400, message: "Provider returned error", metadata: { raw } };
  const { url } = await canned({ status: 400, body: { error } });
  const run = await drive({ provider: "openrouter", model: "m", baseUrl: url });
  expect(run.failure.message).toContain(said);
});

test("an organisation that OpenAI has not verified gets its effort, without summaries", async () => {
  const server = await standIn("openai", ["Hi."], { isUnverified: true });
  expect((await drive({ ...server.model, effort: "high" })).result()).toBe("Hi.");
  expect((await sent(server, (body) => body.reasoning)).at(-1)).toEqual([200, { effort: "high" }]);
});

test("Gemini's daily quota is not waited for", async () => {
  const details = [
    { violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier" }] },
    { retryDelay: "34s" },
  ];
  const error = {
    code: 429,
    status: "RESOURCE_EXHAUSTED",
    message: "You exceeded your current quota.",
    details,
  };
  const { url, requests } = await canned({ status: 429, body: { error } });
  const run = await drive({ provider: "google", model: "m", apiKey: "key", baseUrl: url });
  expect([run.failure.message, (await requests()).length]).toEqual([
    expect.stringContaining("daily quota"),
    1,
  ]);
});

test("Anthropic's cache is asked for only what repeats", async () => {
  const cell = "for (const piece of ['a', 'b', 'c']) await llm_query(piece, { system: 'Label it.' }); done()";
  const server = await standIn("anthropic", [js(cell), "x"]);
  await drive(server.model, "Go.");
  const marksOf = ({ system, messages }) =>
    [system, messages].map((part) => JSON.stringify(part).includes("cache_control"));
  expect((await sent(server, marksOf)).map(([, marks]) => marks)).toEqual([
    [true, true],
    [false, false],
    [true, false],
    [true, false],
  ]);
});

test("an open schema is not given to a provider that would close it", async () => {
  const cell =
    "done(await llm_query('q', { output_schema: { type: 'object', additionalProperties: { type: 'number' } } }))";
  const server = await standIn("anthropic", [js(cell), '{"a":1}']);
  expect((await drive(server.model, "Go.")).result()).toEqual({ a: 1 });
  expect(JSON.stringify((await server.requests())[1].body)).not.toMatch(/json_schema|"tools"/);
});

describe.each([
  ["anthropic", (body) => body.output_config.effort, { metadata: { userId: "u1" } }, '"user_id":"u1"'],
  ["openai", (body) => body.reasoning.effort, { serviceTier: "flex" }, '"service_tier":"flex"'],
  [
    "google",
    (body) => body.generationConfig.thinkingConfig.thinkingLevel,
    { labels: { a: "b" } },
    '"labels":{"a":"b"}',
  ],
  [
    "bedrock",
    (body) => body.additionalModelRequestFields.output_config.effort,
    { additionalModelRequestFields: { top_k: 9 } },
    '"top_k":9',
  ],
  ["openrouter", (body) => body.reasoning.effort, { provider: { zdr: true } }, '"provider":{"zdr":true}'],
  ["deepseek", (body) => body.reasoning_effort, { top_k: 9 }, '"top_k":9'],
])("%s", (dialect, effortIn, providerOptions, option) => {
  test("gets the effort of the node, or else of the model, or else of the Flow", async () => {
    const server = await standIn(dialect, ["Hi."]);
    await new Flow({ model: server.model, effort: "low" }).run(call());
    const flow = new Flow({ model: { ...server.model, effort: "medium" }, effort: "low" });
    await flow.run(call());
    await flow.run(call({ effort: "high" }));
    expect((await server.requests()).map(({ body }) => effortIn(body))).toEqual(["low", "medium", "high"]);
  });

  test("gets its provider options", async () => {
    const server = await standIn(dialect, ["Hi."]);
    await drive({ ...server.model, providerOptions });
    expect(JSON.stringify((await server.requests())[0].body)).toContain(option);
  });
});
