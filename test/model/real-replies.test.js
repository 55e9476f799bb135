// Replies as real models give them, from stand-ins for each provider. The replies are scripted.
import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, test } from "vitest";
import { asking, callerOf, EVERY_CALLER } from "../support/callers.js";
import { graph, output, typesOf } from "../support/graphs.js";
import { cellEnds, freshStore, js, play, say, spyTool } from "../support/runs.js";
import { standIn } from "../support/stand-in.js";

const NATIVE = ["anthropic", "openai", "google", "bedrock"];
const THINKERS = [...NATIVE, "deepseek", "openrouter", "groq", "llamacpp", "ollama"];

const talk = (config) =>
  graph({ n: ["chat", { prompt: "Talk.", ...config }] }, "", { entry: "n", requiresUserMessage: true });
const drive = (flow, task) => flow.drive(flow.start(task));
const look = { name: "look", args: { id: "A" } };

describe("reasoning", () => {
  const draft = `A first try:\n${js("done(1)")}\nNo, that is wrong.`;

  test.each(THINKERS)("from %s is journalled and streamed apart, and is never the cell", async (dialect) => {
    const { model } = await standIn(dialect, [{ reasoning: draft, text: js("done(2)") }]);
    const flow = new Flow({ model });
    const streamed = { token: "", reasoning: "" };
    flow.subscribe(({ type, text }) => text && Object.assign(streamed, { [type]: streamed[type] + text }));
    const run = await drive(flow, "Go.");
    expect([run.result(), run.trajectory()[2].reasoning]).toEqual([2, draft]);
    expect([streamed.token.trim(), streamed.reasoning.trim()]).toEqual([js("done(2)"), draft]);
  });

  test.each([
    ["both tags", `<think>${draft}</think>${js("done(2)")}`],
    ["no opening tag", `${draft}\n</think>\n\n${js("done(2)")}`],
    ["a closing tag right after the draft", `${js("done(1)")}</think>${js("done(2)")}`],
    ["a draft that is never closed", `<think>\`\`\`js\ndone(1)\n</think>\n${js("done(2)")}`],
    [
      "words before it, twice over",
      `Well.\n<thinking>${draft}</thinking>\n<think>${draft}</think>\n${js("done(2)")}`,
    ],
    ["a draft that begins in mid-line", `Maybe this: ${js("done(1)")}\nNo.\n</think>\n${js("done(2)")}`],
    ["no opening tag and an unclosed draft", `\`\`\`js\ndone(1)\n</think>\n${js("done(2)")}`],
    ["a closing tag in mid-sentence", `${draft} </think> Here:\n${js("done(2)")}`],
    ["a closing tag that it speaks of", `<think>They wrote </think> once. ${draft}</think>${js("done(2)")}`],
    ["Mistral's tags", `[THINK]${draft}[/THINK]${js("done(2)")}`],
    [
      "the channels of gpt-oss",
      `<|channel|>analysis<|message|>${draft}<|end|><|start|>assistant<|channel|>final<|message|>${js("done(2)")}`,
    ],
    ["a tag that it quotes", `<think>End with "</think>". ${draft}</think>\n${js("done(2)")}`],
  ])("in the text, with %s, is never the cell", async (_, text) => {
    expect((await play([say(text)])).run.result()).toBe(2);
  });

  test.each([
    js('done("a</think>b".split("</think>").length)'),
    js("const text = `\n<think>\na\n</think>\n`;\ndone(2)"),
    `The tag \`</think>\` ends a thought, and \`<think>\` begins one.\n${js("done(2)")}`,
  ])("a tag that is only talked about stays: %j", async (text) => {
    const { run } = await play([say(text)]);
    expect([run.result(), run.trajectory()[2].reply]).toEqual([2, text]);
  });

  test.each(EVERY_CALLER.filter((name) => !/agent|child/.test(name)))(
    "is never the result of %s",
    async (name) => {
      const caller = callerOf(name, () => '<think>{"wrong": 1}</think>\nright');
      expect(caller.read(await caller.go())).toBe("right");
    },
  );

  test("is never the JSON that a route is picked by", async () => {
    const { model } = await standIn("llamacpp", [{ reasoning: '{"urgent":true}', text: '{"urgent":false}' }]);
    const extractionSpec = [{ field: "urgent", shape: "boolean" }];
    const run = await drive(
      new Flow({ model }),
      graph({ n: ["prompt", { content: "Sort.", extractionSpec }] }),
    );
    expect(run.data).toEqual({ urgent: false });
  });

  test.each([
    "Use this form:\n<thinking>\nyour steps\n</thinking>\n<answer>x</answer>",
    "<think>\nA stored thought.\n</think>\nA stored reply.",
    "line 1\nline 2\n</think>\nline 3",
    "Tags:\n<thinking> holds the steps.",
  ])("tags that are copied from the prompt are the user's data: %j", async (data) => {
    const model = ({ messages }) =>
      messages[1] ? js('done(await llm_query("Copy: " + INPUTS.data))') : messages[0].content.slice(6);
    expect(await new Flow({ model }).run("Go.", { inputs: { data } })).toBe(data);
  });

  test("with no reply after it, every time, soon stops an agent and is named", async () => {
    const server = await standIn("deepseek", [{ reasoning: js("done(1)") }]);
    const run = await drive(new Flow({ model: server.model }), "Go.");
    expect([run.failure.message, await server.statuses()]).toEqual([
      expect.stringContaining("only reasoning"),
      [200, 200, 200],
    ]);
  });

  test("that never ends is a cut reply", async () => {
    const { run } = await play([say(`<think>${draft}`), "done(2)"]);
    expect([cellEnds(run)[0].error, run.result()]).toEqual(["reply_cut_short", 2]);
  });
});

describe("reasoning beside a tool call", () => {
  const replies = [
    { reasoning: "I should look.", toolCalls: [look] },
    { reasoning: "Seen.", text: "It is there." },
    "Yes.",
  ];

  /** The tool needs approval, so the loop is taken up by another Flow, from an archive of the stored run. */
  async function converse(model) {
    const options = {
      model,
      tools: [spyTool("look", () => "seen", { needsApproval: true })],
      store: await freshStore(),
    };
    const first = new Flow(options);
    const { id } = await first.send(first.start(talk({ tools: ["look"] })), "Is it there?");
    const waiting = await importRun(await exportRun(await options.store.load(id)));
    const flow = new Flow(options);
    const run = await flow.drive(waiting.answer(waiting.questions[0], true));
    expect(run.failure ?? run.reply).toBe("It is there.");
    return { run, options };
  }

  test.each([...NATIVE, "deepseek", "openrouter"])(
    "goes back to %s, also after a reload",
    async (dialect) => {
      const server = await standIn(dialect, replies);
      const { run, options } = await converse(server.model);
      expect((await new Flow(options).send(run, "Sure?")).reply).toBe("Yes.");
      expect(await server.statuses()).toEqual([200, 200, 200]);
      expect(JSON.stringify((await server.requests())[1].body)).toContain("I should look.");
    },
  );

  test("is left out once Groq has refused it", async () => {
    const server = await standIn("groq", [replies[0], ...replies]);
    const flow = new Flow({ model: server.model, tools: [spyTool("look")] });
    expect((await flow.send(flow.start(talk({ tools: ["look"] })), "Is it there?")).reply).toBe(
      "It is there.",
    );
    expect(await server.statuses()).toEqual([200, 400, 200, 200]);
  });

  test.each([...NATIVE, "deepseek"])("of %s goes to no other model", async (dialect) => {
    const { run, options } = await converse((await standIn(dialect, replies)).model);
    const other = await standIn(dialect, ["Yes."]);
    const flow = new Flow({ ...options, model: { ...other.model, model: `${other.model.model}-b` } });
    expect((await flow.send(run, "Sure?")).reply).toBe("Yes.");
    expect(JSON.stringify(await other.requests())).not.toMatch(/I should look|Seen\.|encrypted_content":/);
  });

  test("of earlier turns is left out where its signature covers a prompt that has changed", async () => {
    const server = await standIn("anthropic", replies, { bindsPrompt: true });
    const flow = new Flow({ model: server.model, tools: [spyTool("look")] });
    const hooks = { onExit: "saveState({ mood: 'Be brief.' })" };
    const run = await flow.send(
      flow.start(talk({ prompt: "Talk. {{mood}}", tools: ["look"], hooks })),
      "Is it there?",
    );
    expect((await flow.send(run, "Sure?")).failure).toBeUndefined();
    expect(await server.statuses()).toEqual([200, 200, 400, 200]);
  });
});

test("OpenAI's commentary is kept apart from its answer, and goes back in order with its phase", async () => {
  const agent = await standIn("openai", [{ commentary: "I will use ```", text: js("done(2)") }]);
  expect(await new Flow({ model: agent.model }).run("Go.")).toBe(2);

  const chat = await standIn("openai", [
    { reasoning: "Hm.", commentary: "Looking.", toolCalls: [look] },
    "Found.",
  ]);
  const flow = new Flow({ model: chat.model, tools: [spyTool("look")] });
  expect((await flow.send(flow.start(talk({ tools: ["look"] })), "Find it.")).reply).toBe("Found.");
  const { input } = (await chat.requests())[1].body;
  expect(input.slice(2).map(({ type, phase }) => phase ?? type)).toEqual([
    "reasoning",
    "commentary",
    "function_call",
    "function_call_output",
  ]);
});

describe("a reply that is cut", () => {
  const text = '[{"sku":"a"},{"sku":"b"},{"sk';
  const parsing = (config) =>
    graph(
      {
        ask: ["llmCall", { template: "List.", ...config }],
        parse: ["textParse", { mode: "json_field" }],
        out: output(),
      },
      "ask.text > parse.text; parse > out",
    );

  test.each([...NATIVE, "openrouter"])("by %s is not parsed, whoever set the limit", async (dialect) => {
    const { model } = await standIn(dialect, [{ text, isCut: true }]);
    for (const config of [{}, { max_tokens: 20 }]) {
      const run = await drive(new Flow({ model }), parsing(config));
      expect([run.status, run.failure.message]).toEqual(["FAILED", expect.stringContaining("output limit")]);
    }
  });

  test("with Gemini's reason OTHER is not parsed", async () => {
    const { model } = await standIn("google", [{ text, finishReason: "OTHER" }]);
    expect((await drive(new Flow({ model }), parsing())).failure.message).toContain('"OTHER"');
  });

  test("does not reach a custom node", async () => {
    const nodeTypes = typesOf({
      custom: async (_, { model }) => ({ value: (await model(asking("q"))).text }),
    });
    const run = await drive(
      new Flow({ model: () => ({ text, truncated: true }), nodeTypes }),
      graph({ n: "custom" }),
    );
    expect(run.failure.message).toContain("output limit");
  });

  test("runs no tool", async () => {
    const { model } = await standIn("anthropic", [{ toolCalls: [look], isCut: true }]);
    const tool = spyTool("look");
    const flow = new Flow({ model, tools: [tool] });
    const run = await flow.send(flow.start(talk({ tools: ["look"] })), "Look.");
    expect([run.failure.message, tool.calls]).toEqual([expect.stringContaining("output limit"), []]);
  });

  test.each(["return finish(response)", "saveState({ verdict: response })"])(
    "fails a chat whose hook would %s",
    async (onResponse) => {
      const flow = new Flow({ model: () => ({ text: "Approve, unless", truncated: true }) });
      const run = await flow.send(flow.start(talk({ hooks: { onResponse } })), "Well?");
      expect([run.reply, run.failure.message]).toEqual([undefined, expect.stringContaining("cut off")]);
    },
  );

  test.each([
    [8000, "a, b"],
    [20, "truncated"],
  ])(
    "is a query's result only at its own limit of 8,000, where the model's is %s",
    async (maxOutputTokens, result) => {
      const cell =
        "var got = got ?? (await llm_query('q', { max_tokens: 8000 }).catch(({ fault }) => fault)); done(got)";
      const model = ({ messages }) => (messages[1] ? js(cell) : { text: "a, b", truncated: true });
      expect(await new Flow({ model, maxOutputTokens }).run("Go.")).toBe(result);
    },
  );

  test("is shown in a chat, and said to be cut", async () => {
    const flow = new Flow({ model: (await standIn("openai", [{ text: "First, you", isCut: true }])).model });
    const run = await flow.send(flow.start(talk()), "How?");
    expect([run.reply, run.failedItems[0].message]).toEqual([
      "First, you",
      expect.stringContaining("cut off"),
    ]);
  });

  test.each([
    ["an agent", "Go.", 2],
    ["a node", parsing(), 1],
  ])("with no text, every time, soon stops %s and names the limit", async (_, task, calls) => {
    const server = await standIn("deepseek", [{ reasoning: "Hm.", isCut: true, tokens: { output: 512 } }]);
    const run = await drive(new Flow({ model: server.model }), task);
    expect([run.status, (await server.requests()).length]).toEqual(["FAILED", calls]);
    expect(run.failure.message).toMatch(/output limit.* 512 tokens/);
  });
});

test.each(["deepseek", "anthropic", "openai", "bedrock"])(
  "arguments from %s that are not JSON run no tool, are told to the model, and go back as an object",
  async (dialect) => {
    const server = await standIn(dialect, [
      { reasoning: "Hm.", toolCalls: [{ name: "look", args: '{"id":"B' }] },
      "Sorry.",
    ]);
    const tool = spyTool("look");
    const flow = new Flow({ model: server.model, tools: [tool] });
    const run = await flow.send(flow.start(talk({ tools: ["look"] })), "Look.");
    expect([run.failure ?? run.reply, tool.calls, await server.statuses()]).toEqual([
      "Sorry.",
      [],
      [200, 200],
    ]);
    const [, asked, told] = Object.values(flow.inspect(run).transcripts)[0];
    expect([asked.toolCalls[0].args, told.content]).toEqual([{}, expect.stringContaining('{"id":"B')]);
  },
);

test("a block with no tag that quotes a row is not run in place of the cell after it", async () => {
  const { run } = await play([say(`A row:\n\`\`\`\n17,Ada,paid\n\`\`\`\n${js("done(2)")}`)]);
  expect([run.result(), run.trajectory()[2].flaw]).toEqual([2, undefined]);
});

test("each token names its call, where one node makes two at once", async () => {
  const flow = new Flow({ model: (await standIn("ollama", ["a".repeat(70), "b".repeat(70)])).model });
  const tokens = [];
  flow.subscribe((update) => update.type === "token" && tokens.push(update));
  await flow.run(graph({ n: ["llmCall", { template: "Go.", n: 2 }] }));
  const texts = Array.from(Map.groupBy(tokens, ({ callId }) => callId).values(), (own) =>
    own.map(({ text }) => text).join(""),
  );
  expect(texts.sort()).toEqual(["a".repeat(70), "b".repeat(70)]);
});

test("a schema that is refused falls back, and no other does", async () => {
  const server = await standIn("azure", ["{}"]);
  const loose = { type: "object", properties: {} };
  async function custom(_, { model }) {
    for (const responseSchema of [loose, { ...loose, additionalProperties: false }, loose])
      await model({ ...asking("q"), responseSchema });
  }
  await new Flow({ model: server.model, nodeTypes: typesOf({ custom }) }).run(graph({ n: "custom" }));
  expect((await server.requests()).map(({ status, body }) => [status, "response_format" in body])).toEqual([
    [400, true],
    [200, false],
    [200, true],
    [200, false],
  ]);
});
