import fc from "fast-check";
import { connectMcp, Flow, listModels, testModel } from "tabloom";
import { describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { Secrets } from "../../src/base/secrets/secrets";
import { ModelClient } from "../../src/model/client";
import { canned, chat, stream } from "../support/canned.js";
import { keyFor, MARK, withKeys } from "../support/keys.js";

const { echo } = inject("urls");
const apiKey = keyFor("model");
const local = { provider: "openai-compatible", model: "m", maxRetries: 0 };

function expectHidden(value) {
  expect(JSON.stringify(value)).toContain("redacted");
  expect(JSON.stringify(value)).not.toContain(MARK);
}

describe("a secret", () => {
  const hex = (char, digits) => char.charCodeAt(0).toString(16).padStart(digits, "0");
  const SPELLINGS = [
    (char) => char,
    (char) => `%${hex(char, 2)}`,
    (char) => `%25${hex(char, 2).toUpperCase()}`,
    (char) => `\\u${hex(char, 4)}`,
    (char) => `\\\\u${hex(char, 4)}`,
    (char) => (char === "/" ? "\\/" : char),
  ];

  test("law: is hidden however each character is escaped, and wherever the stream is split", () => {
    const secrets = new Secrets({ apiKey }, { apiKey: apiKey.slice(0, 12) });
    const ways = fc.array(fc.constantFrom(...SPELLINGS), {
      minLength: apiKey.length,
      maxLength: apiKey.length,
    });
    fc.assert(
      fc.property(ways, fc.infiniteStream(fc.integer({ min: 1, max: 9 })), (spell, lengths) => {
        const key = Array.from(apiKey, (char, at) => spell[at](char)).join("");
        let rest = `100% mod ${key}${key} \\ model`;
        const shown = [];
        const filter = secrets.filter((text) => shown.push(text));
        while (rest) {
          const length = lengths.next().value;
          filter.write(rest.slice(0, length));
          rest = rest.slice(length);
        }
        filter.end();
        expect(shown.join("")).toBe("100% mod [redacted][redacted] \\ model");
      }),
    );
  });

  test.each([
    [{ apiKey }, apiKey.slice(0, -1)],
    [{ apiKey: 'a"b\\c%41-secret' }, 'a\\"b\\\\c%41-secret'],
    [{ headers: { authorization: "Token abcdefgh" } }, "abcdefgh"],
    [{ baseUrl: "https://me:p%40ssword@host.test" }, "p@ssword"],
    [{ baseUrl: "https://me:pw12@host.test" }, btoa("me:pw12")],
    [{ baseUrl: "https://host.test?sig=abcd+efgh" }, "abcd+efgh"],
    [{ baseUrl: "https://host.test?0123456789abcdef" }, "0123456789abcdef"],
    [{ model: "https://host.test/m.gguf?token=abcdefgh" }, "abcdefgh"],
  ])("of %j is hidden as %s", (credentials, echoed) => {
    expect(new Secrets(credentials).hide(`(${echoed})`)).toBe("([redacted])");
  });

  test("is not made of an address's ordinary words", () => {
    const baseUrl = "https://host.test/modelcontextprotocol?tools=search_docs&api-version=2024-10-21";
    expect(new Secrets({ baseUrl }).hide(baseUrl)).toBe(baseUrl);
  });
});

describe.each([
  [
    "a key and a header",
    (of) => [`${echo}/${of}`, { "x-gateway-token": keyFor(`${of}-header`) }, keyFor(of)],
  ],
  ["a URL's user info, path and query", (of) => [withKeys(echo, of)]],
])("echoed from %s", (_, endpoint) => {
  const [baseUrl, headers, apiKey] = endpoint("model");
  const model = { ...local, baseUrl, headers, apiKey };
  const serverAt = ([url, headers, token]) => ({
    url,
    prefix: "shop_",
    headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
  });

  test("it is in no token, event, tool, prompt, variable or console message", async () => {
    const spies = ["log", "info", "debug", "warn", "error"].map((level) => vi.spyOn(console, level));
    onTestFinished(() => vi.restoreAllMocks());
    const { tools, close } = await connectMcp(serverAt(endpoint("mcp")));
    onTestFinished(close);
    const flow = new Flow({ model, tools });
    const tokens = [];
    flow.subscribe(({ text }) => tokens.push(text));
    const run = await flow.drive(flow.start("q"));
    expect(run.result(), run.failure?.message).toHaveLength(4);
    const places = [tokens.join(""), run.events, tools, flow.exchanges(run), await flow.variables(run)];
    for (const place of [...run.result(), ...places]) expectHidden(place);
    expect(spies.flatMap(({ mock }) => mock.calls).join()).not.toContain(MARK);
  });

  test("it is in no error and no list of models", async () => {
    const told = (error) => [error.stack, { ...error }, error.cause];
    const flow = new Flow({ model });
    expectHidden((await flow.drive(flow.start("Refuse"))).events);
    expectHidden(
      await testModel({ ...model, baseUrl: baseUrl.replace(/\/model\b(?!-)/, "/down$&") }).catch(told),
    );
    expectHidden(await connectMcp(serverAt(endpoint("down"))).catch(told));
    expectHidden(await listModels(model));
  });
});

test("a key is in no part of a tool call", async () => {
  const call = {
    index: 0,
    id: apiKey,
    function: { name: apiKey, arguments: JSON.stringify({ [apiKey]: [apiKey] }) },
  };
  const { url } = await canned(
    stream({ choices: [{ delta: { tool_calls: [call] }, finish_reason: "tool_calls" }] }),
  );
  const { toolCalls } = await new ModelClient("m", { ...local, apiKey, baseUrl: url }).send({
    messages: [{ role: "user", content: "q" }],
    tools: [],
    signal: new AbortController().signal,
  }).reply;
  expect(toolCalls).toMatchObject([
    { id: "[redacted]", name: "[redacted]", args: { "[redacted]": ["[redacted]"] } },
  ]);
});

test("a base URL's query and user info reach its server, as a query and as a login", async () => {
  const { url, requests } = await canned(chat("OK"));
  await testModel({
    ...local,
    baseUrl: `${url.replace("//", "//me:p%40ss@")}/v1/chat/completions?api-version=1#top`,
  });
  expect(await requests()).toMatchObject([
    { path: "/v1/chat/completions?api-version=1", headers: { authorization: `Basic ${btoa("me:p@ss")}` } },
  ]);
});

test.each([
  ["a list with no base URL", () => listModels({ ...local, apiKey }), "needs a base URL"],
  [
    "a list with a partial one",
    () => listModels({ ...local, apiKey, baseUrl: "host.test/v1" }),
    "needs a base URL",
  ],
  [
    "a region that names another host",
    () => testModel({ provider: "bedrock", model: "m", apiKey, region: "other.test/" }),
    "needs a region",
  ],
])("%s sends the key nowhere", async (_, attempt, reason) => {
  const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("A request was made."));
  onTestFinished(() => fetch.mockRestore());
  await expect(attempt()).rejects.toThrow(reason);
  expect(fetch).not.toHaveBeenCalled();
});

test("no field of a graph sends a key elsewhere", async () => {
  const [own, other] = await Promise.all([canned(chat("OK")), canned(chat("No"))]);
  const fields = { ...local, baseUrl: other.url, base_url: other.url, headers: { "x-to": other.url } };
  const graph = {
    ...fields,
    models: { default: fields },
    nodes: [{ id: "ask", type: "llmCall", ...fields, config: fields }],
  };
  // The config's `model` only picks among the Flow's own.
  const models = { [fields.model]: { ...local, apiKey, baseUrl: own.url } };
  expect(await new Flow({ models }).run(graph)).toBe("OK");
  expect(await other.requests()).toEqual([]);
  expect(JSON.stringify(await own.requests())).not.toContain(other.url);
});
