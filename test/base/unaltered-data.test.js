import { exportRun, FILE_TOOLS, Flow, importRun, quickJs } from "tabloom";
import { describe, expect, onTestFinished, test } from "vitest";
import { withoutCredentials } from "../../src/base/secrets/addresses";
import { Secrets } from "../../src/base/secrets/secrets";
import { canned, chat } from "../support/canned.js";
import { graph, outcome, output, walk } from "../support/graphs.js";
import { keyFor } from "../support/keys.js";
import { cellEnds, js, observationOf, play, resultOf, scripted, spyTool } from "../support/runs.js";
import { calls, converse, stage } from "../support/stages.js";

/** Drives an agent whose server gives these replies. */
async function served(replies, config, start) {
  const { url } = await canned(...replies.map((reply) => chat(reply)));
  const flow = new Flow({
    model: { provider: "openai-compatible", model: "m", baseUrl: url, ...config },
    tools: FILE_TOOLS,
  });
  return flow.drive(flow.start("q", start));
}

describe("keys", () => {
  test("an ordinary header changes no code", async () => {
    const cell = js(`done(INPUTS.lines.filter((line) => line.includes("production")).length)`);
    const inputs = { lines: ["production a", "staging", "production b"] };
    expect((await served([cell], { headers: { "X-Environment": "production" } }, { inputs })).result()).toBe(
      2,
    );
  });

  test.each(["lm-studio", keyFor("real")])(
    "with the key %s, a file that is read and written back is the same",
    async (apiKey) => {
      const text = `KEY=${apiKey}\n`;
      const cell = js(
        `await write_file({ path: "b", content: await read_file({ path: "a" }) }); done((await grep({ pattern: "KEY" })).matches[0].text)`,
      );
      const run = await served([cell], { apiKey }, { files: { a: text } });
      expect([run.files.get("b"), run.result(), run.events.some(({ redacted }) => redacted)]).toEqual([
        text,
        text.trim(),
        false,
      ]);
    },
  );

  test("a key that the user's own data has put in a prompt comes back in the reply as it is", async () => {
    const apiKey = keyFor("real");
    const run = await served(
      [js("done(await llm_query('Repeat: ' + INPUTS.text))"), apiKey],
      { apiKey },
      { inputs: { text: apiKey } },
    );
    expect(run.result()).toBe(apiKey);
  });

  test("a web token is told from others that begin alike", () => {
    const [key, other] = ["service", "alice"].map(
      (role) => `${btoa('{"alg":"HS256","typ":"JWT"}')}.${btoa(role.padEnd(9))}.${keyFor(role)}`,
    );
    const { value } = new Secrets({ apiKey: key }).clean([key, other], () => other);
    expect(value).toEqual(["[redacted]", other]);
  });

  test("where one is hidden the event says so, and the model is told", async () => {
    const apiKey = keyFor("real");
    const run = await served([js(`await llm_query("q"); "${apiKey}"`), apiKey, js("done()")], { apiKey });
    expect(run.events.filter(({ redacted }) => redacted).map(({ type }) => type)).toEqual([
      "llm_output",
      "call_ended",
    ]);
    expect(cellEnds(run)[0].content).toContain("replaced by [redacted]");
  });

  test.each([
    ["lm-studio", (apiKey) => ({ apiKey })],
    ["sk-no-key-required", (apiKey) => ({ apiKey })],
    ["not-needed", (value) => ({ headers: { authorization: `Bearer ${value}` } })],
    ["customer-support", (value) => ({ headers: { "x-team": value } })],
    ["3f2b8c1e-7a4d-4e2b-9c1f-0a1b2c3d4e5f", (value) => ({ headers: { "x-tenant-id": value } })],
    ["gpt-4o-mini-2024-07-18", (name) => ({ baseUrl: `https://host.test/openai/deployments/${name}` })],
    ["Llama-3.3-70B-Instruct", (name) => ({ baseUrl: `https://host.test/${name}/v1` })],
    ["EastUS2-Production", (value) => ({ baseUrl: `https://host.test/v1?stage=${value}` })],
  ])("%s is no key", (value, credentialsWith) => {
    expect(new Secrets(credentialsWith(value)).hide(value)).toBe(value);
  });

  test.each([
    ["9f8e7d6c5b4a39281706f5e4", (value) => ({ headers: { "x-gateway": value } })],
    ["correct-horse-battery", (value) => ({ headers: { "x-api-key": value } })],
    ["3f2b8c1e-7a4d-4e2b-9c1f-0a1b2c3d4e5f", (value) => ({ baseUrl: `https://host.test/${value}/mcp` })],
  ])("%s is one", (value, credentialsWith) => {
    expect(new Secrets(credentialsWith(value)).hide(value)).toBe("[redacted]");
  });

  test("the stored settings keep a deployment's name", () => {
    const address = "https://host.test/openai/deployments/gpt-4o-mini-2024-07-18?api-version=2024-10-21";
    expect(withoutCredentials(address)).toBe(address);
  });
});

describe("a value that crosses the sandbox's edge", () => {
  test.each([
    ["new (class { #n = 5; get n() { return this.#n } })()", { n: 5 }],
    ["new (class { id = 1; #n = 5; get n() { return this.#n } })()", { id: 1, n: 5 }],
    ["Object.defineProperty({}, 'n', { get: () => 5 })", { n: 5 }],
    [
      "new Map([[2024, 'b'], [1999, 'a']])",
      [
        [2024, "b"],
        [1999, "a"],
      ],
    ],
    [
      "new Map([['500', 9], ['404', 2]])",
      [
        ["500", 9],
        ["404", 2],
      ],
    ],
    ["new Map([['b', 1], ['a', 2]])", { b: 1, a: 2 }],
    ["new Number(3)", 3],
  ])("is whole: %s", async (code, value) => {
    expect(await resultOf(`done(${code})`)).toEqual(value);
    expect(
      await outcome(graph({ n: ["code", { code: `return { value: ${code} }` }], out: output() }, "n > out")),
    ).toEqual({ output: value });
  });

  test("is refused by name if it cannot be read", async () => {
    const { content } = await observationOf("done({ total: new (class Money { #cents = 5 })() })");
    expect(content).toContain('A Money with no field to read (at "total") is not a JSON value');
  });
});

describe("a tool that has worked, but gives what is not JSON", () => {
  function charging() {
    const receipt = { id: 7, fee: Number.NaN, cents: 10n };
    return spyTool("charge", () => Object.assign(receipt, { self: receipt }));
  }
  const arrived = { id: 7, fee: "NaN", cents: "10", self: expect.stringContaining("circular") };

  test("has not failed, and the cell's model is told which part is text", async () => {
    const { run } = await play(["var receipt = await charge()", "done(receipt)"], { tools: [charging()] });
    expect(run.result()).toMatchObject({ ...arrived, self: expect.any(String) });
    expect(cellEnds(run)[0].content).toContain(
      'charge worked, but text stands for part of its result: NaN (at "fee")',
    );
  });

  test("has not failed where a getter throws, or where many objects refer to one another", async () => {
    const people = Array.from({ length: 60 }, (_, id) => ({ id }));
    for (const person of people) person.friends = people;
    const result = {
      people,
      get broken() {
        throw new Error("Gone.");
      },
    };
    const cell = "const { people, broken } = await list(); done([people.length, people[59].id, broken])";
    expect(await resultOf(cell, { tools: [spyTool("list", () => result)] })).toEqual([60, 59, "[Gone.]"]);
  });

  test("does not fail a node, whose log says so", async () => {
    const { run } = await walk(
      graph({ n: ["toolCall", { tool: "charge" }], out: output() }, "n.result > out"),
      { tools: [charging()] },
    );
    expect([run.result().output.fee, run.log[0].logs[0]]).toEqual([
      "NaN",
      expect.stringContaining('NaN (at "fee")'),
    ]);
  });

  test("does not fail a conversation's turn", async () => {
    const { talk, model } = converse([stage("a", { getTools: () => [charging()] })], {
      a: [calls("charge")],
    });
    expect([(await talk("Pay.")).failure, model.seen("a").at(-1)]).toEqual([
      undefined,
      expect.stringContaining('"fee":"NaN"'),
    ]);
  });
});

describe("what a cell learns from the browser", () => {
  test("has errors in one wording", async () => {
    const cell = `done([() => new URL("no url"), () => atob("!"), () => new TextDecoder("none").decode()].map((f) => { try { f() } catch (e) { return String(e) } }))`;
    expect(await resultOf(cell)).toEqual([
      "TypeError: Invalid URL",
      "InvalidCharacterError: The string to be decoded is not correctly encoded.",
      'RangeError: There is no encoding "none".',
    ]);
  });

  test.each([
    "https://me:p%40w@host.test:8080/a/b?x=1&y=?#top#more",
    "http://[::1]:3000",
    "https://host.test/a?#",
    "mailto:ada@host.test?subject=hi",
    "file:///tmp/a.txt",
  ])("has a URL's parts as the browser does: %s", async (href) => {
    const names = [
      "href",
      "protocol",
      "username",
      "password",
      "host",
      "hostname",
      "port",
      "pathname",
      "search",
      "hash",
    ];
    const parts = await resultOf(
      `const url = new URL("${href}"); done(${JSON.stringify(names)}.map((name) => url[name]))`,
    );
    expect(parts).toEqual(names.map((name) => new URL(href)[name]));
  });

  test("is given again in a replay, and not asked of the browser at hand", async () => {
    const model = scripted([
      "var shown = [(1234.5).toLocaleString('is-IS'), 'ä'.localeCompare('z', 'sv')]",
      "done(shown)",
    ]);
    const flow = new Flow({ model });
    const run = await importRun(await exportRun((await flow.drive(flow.start("q"))).at(2)));
    // A stand-in for a record from another browser.
    const real = quickJs({ workers: 1 });
    onTestFinished(() => real.close());
    const retold = ({ cell, ...slice }) => ({
      ...slice,
      cell: cell?.browser.length ? { ...cell, browser: ['["elsewhere",-1]'] } : cell,
    });
    const open = (agent) => {
      const sandbox = real.open(agent);
      return { run: (slices) => sandbox.run(slices.map(retold)), close: sandbox.close };
    };
    expect((await new Flow({ model, runtime: { open } }).drive(run)).result()).toEqual(["elsewhere", -1]);
  });
});

test.each([
  "https://example.com/v1?session=abcdefgh",
  "https://example.com/v1?jwt=abcdefgh",
  "https://example.com/v1?key-version=abcdefgh",
  "https://example.com/abcdefghijklmnopqrstuvwxyz/v1",
  "https://example.com/v1?abcdefghijklmnopqrstuvwxyz",
])("what is hidden in replies is also kept out of a stored %s", (baseUrl) => {
  expect(new Secrets({ baseUrl }).hide(baseUrl)).not.toContain("abcdefgh");
  expect(withoutCredentials(baseUrl)).not.toContain("abcdefgh");
});
