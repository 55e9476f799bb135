// Histories that outgrow a model's context. The models are scripted, and their notes say nothing of use.
import { exportRun, Flow, importRun } from "tabloom";
import { describe, expect, test } from "vitest";
import { limitIn } from "../../src/model/budgeting/overflow";
import { refusal } from "../support/callers.js";
import { canned } from "../support/canned.js";
import { graph } from "../support/graphs.js";
import {
  AGENT,
  CONVERSATION,
  filler,
  lastPromptOf,
  NOTES,
  refusalsOf,
  SMALL,
  sendMany,
  summariesOf,
  TALK,
} from "../support/histories.js";
import { freshStore, js, never } from "../support/runs.js";
import { standIn } from "../support/stand-in.js";

describe("a conversation", () => {
  const { replies, open } = CONVERSATION;

  test.each(["anthropic", "openai", "google", "bedrock", "groq", "deepseek"])(
    "is refused once by %s, whether or not that states the limit",
    async (dialect) => {
      const server = await standIn(dialect, replies, { contextTokens: 3000 });
      await sendMany(server.model, open, 60, 20);
      expect([await refusalsOf(server), await lastPromptOf(server)]).toEqual([
        1,
        expect.stringContaining("48,213"),
      ]);
    },
  );

  test("is never cut in silence by a server whose context is given", async () => {
    const server = await standIn("ollama", replies, { contextTokens: 4096 });
    await sendMany({ ...server.model, contextTokens: 4096 }, open, 60);
    const sizes = (await server.requests()).map(({ body }) => JSON.stringify(body.messages).length / 3);
    expect(Math.max(...sizes)).toBeLessThan(4096);
  });

  test("has its whole history again after a rewind to before the summary", async () => {
    const server = await standIn("llamacpp", replies, { contextTokens: 3000 });
    const { run } = await sendMany(server.model, open, 30);
    let step = run.steps;
    while (summariesOf(run.at(step)).length > 0) step--;
    const large = await standIn("llamacpp", ["Yes."]);
    await new Flow({ model: large.model }).send(await importRun(await exportRun(run.at(step))), "And?");
    const [{ body }] = await large.requests();
    expect(body.messages).toHaveLength(2 * step + 2);
  });

  test("goes on after one message that could never fit", async () => {
    const server = await standIn("llamacpp", replies, { ...SMALL, alternates: true });
    const flow = new Flow({ model: server.model });
    const failed = await flow.send(await open(flow), "x".repeat(100_000));
    expect(failed.failure.message).toContain("too long");
    expect((await flow.send(failed, "Never mind.")).failure).toBeUndefined();
  });

  test("loses nothing to an output limit that is as large as the context", async () => {
    const server = await standIn("vllm", replies, SMALL);
    const { run } = await sendMany({ ...server.model, maxOutputTokens: 8192 }, open, 8);
    expect([await refusalsOf(server), summariesOf(run)]).toEqual([1, []]);
  });

  test("loses nothing to a refusal that no shorter history would mend", async () => {
    let isRefusing = false;
    function model({ messages }) {
      if (isRefusing) throw refusal(400, "max_tokens is over the context window.");
      return `I have ${messages.length} messages.`;
    }
    const { flow, run } = await sendMany(model, open, 8);
    isRefusing = true;
    const failed = await flow.send(run, "And?");
    isRefusing = false;
    const mended = await new Flow({ model, maxOutputTokens: 1000 }).retry(failed);
    expect([failed.failure.code, mended.failure]).toEqual(["LLM_FAILED", undefined]);
    expect(summariesOf(mended).filter(({ notes }) => !notes)).toEqual([]);
  });

  test("goes on with a model that takes several tokens for each character", async () => {
    function model({ messages }) {
      const size = 2 * JSON.stringify(messages).length;
      if (size > 16_000)
        throw refusal(400, `request (${size} tokens) exceeds the available context size (16000 tokens)`);
      return "好".repeat(200);
    }
    expect(summariesOf((await sendMany(model, open, 40)).run).length).toBeGreaterThan(0);
  });

  test("is not summarised early because of a file that was billed at many tokens", async () => {
    const model = () => ({ text: "Read.", usage: { inputTokens: 60_000, outputTokens: 1 } });
    const flow = new Flow({ model: Object.assign(model, { contextTokens: 200_000 }) });
    let run = await flow.send(flow.start(TALK), "Read it.", {
      attachments: ["data:application/pdf;base64,AAAA"],
    });
    for (const text of [filler(3000), "And?"]) run = await flow.send(run, text);
    expect(summariesOf(run)).toEqual([]);
  });

  test.each(["fails", "is stopped"])("keeps the summary of a turn that %s", async (ending) => {
    const stop = new AbortController();
    const prompts = [];
    let notes = 0;
    function model({ messages }) {
      if (messages[0].content.includes(NOTES.when)) return `Notes ${++notes}.`;
      if (notes === 0) return `Well, ${filler(90)}.`;
      if (prompts.push(JSON.stringify(messages)) > 1) return "Yes.";
      if (ending === "fails") throw refusal(400, "No.");
      stop.abort();
      return never();
    }
    const options = { model: Object.assign(model, { contextTokens: 3000 }) };
    const flow = new Flow(options);
    let run = await open(flow);
    for (let turn = 0; turn < 50 && !run.failure; turn++)
      run = await flow.send(run, `Question ${turn}?`, { signal: stop.signal });
    const next = await new Flow(options).send(await importRun(await exportRun(run)), "And now?");
    expect([next.reply, notes, prompts[1]]).toEqual(["Yes.", 1, expect.stringContaining("Notes 1.")]);
    expect((await importRun(await exportRun(next))).events).toEqual(next.events);
  });

  test("of an llmCall that takes several samples pays for each summary once", async () => {
    let notes = 0;
    const model = ({ messages }) =>
      messages[0].content.includes(NOTES.when) ? `Notes ${++notes}.` : `Well, ${filler(90)}.`;
    const nodes = {
      in: ["iterIn", { pairedWith: "out", step_budget: 30, initPorts: [{ name: "value" }] }],
      c: ["constant", { value: 0 }],
      n: ["llmCall", { prompt: "Step {{step}}.", mode: "conversation", n: 3 }],
      out: ["iterOut", { pairedWith: "in", ports: [{ name: "value" }] }],
    };
    const flow = new Flow({ model: Object.assign(model, { contextTokens: 2000 }) });
    const run = await flow.drive(
      flow.start(graph(nodes, "c > in.init_value; in.step > n.step; n.text > out")),
    );
    expect([run.status, notes > 1, notes]).toEqual(["COMPLETED", true, summariesOf(run).length]);
  });

  test("of an llmCall goes on too", async () => {
    const server = await standIn("llamacpp", replies, { contextTokens: 2000 });
    const nodes = {
      in: ["iterIn", { pairedWith: "out", step_budget: 40, initPorts: [{ name: "value" }] }],
      c: ["constant", { value: 0 }],
      n: ["llmCall", { template: "Step {step}.", mode: "conversation" }],
      out: ["iterOut", { pairedWith: "in", ports: [{ name: "value" }] }],
    };
    await new Flow({ model: server.model }).run(
      graph(nodes, "c > in.init_value; in.step > n.step; n.text > out"),
    );
    expect([await refusalsOf(server), await lastPromptOf(server)]).toEqual([
      1,
      expect.stringContaining("48,213"),
    ]);
  });
});

describe("an agent", () => {
  const { first, later, open } = AGENT;

  test("has its whole history again after a rewind, and each turn's exact prompt can be read", async () => {
    const server = await standIn("llamacpp", [NOTES, first, later], { contextTokens: 4000 });
    const { flow, run } = await sendMany(server.model, open, 15);
    const turns = (await server.requests()).filter(
      ({ status, body }) => status === 200 && body.messages.length > 1,
    );
    expect(flow.exchanges(run).map(({ request }) => request.messages)).toEqual(
      turns.map(({ body }) => body.messages),
    );

    let step = run.steps;
    while (summariesOf(run.at(step)).length > 0 || run.at(step).status !== "COMPLETED") step--;
    const large = await standIn("llamacpp", [later]);
    await new Flow({ model: large.model }).send(run.at(step), "And?");
    expect((await large.requests())[0].body.messages).toHaveLength(step + 2);
  });

  test("goes on after one follow-up that could never fit", async () => {
    const server = await standIn("llamacpp", [NOTES, first, later], SMALL);
    const flow = new Flow({ model: server.model });
    const failed = await flow.send(await open(flow), "x".repeat(100_000));
    expect(failed.failure.message).toContain("too long");
    expect([(await flow.send(failed, "Never mind.")).result(), await refusalsOf(server)]).toEqual([
      "Answer 1.",
      1,
    ]);
  });

  /** Prints much on each turn of a follow-up. `notes` answers the request for notes. */
  async function work(notes) {
    const prompts = [];
    function model({ messages }) {
      if (messages.length === 1) return notes();
      prompts.push(messages.map(({ content }) => content).join("\n"));
      return js(prompts.length % 12 === 1 ? "done(1)" : "print('x'.repeat(1900))");
    }
    const flow = new Flow({ model: Object.assign(model, { contextTokens: 4000 }) });
    return { flow, prompts, run: await flow.send(await open(flow), `Check ${filler(300)}all of it.`) };
  }

  test.each([
    ["cut", () => ({ text: "Half", truncated: true })],
    ["filtered", () => ({ text: "Half", blocked: true })],
  ])(
    "keeps the request that it is working on whole, and does without notes that are %s",
    async (_, notes) => {
      const { run, prompts } = await work(notes);
      expect([run.status, prompts.at(-1).includes("Half")]).toEqual(["COMPLETED", false]);
      expect(prompts.at(-1)).toContain(`The user now asks: Check ${filler(300)}all of it.`);
    },
  );

  test("does not do without notes because of an outage", async () => {
    let isDown = true;
    const { flow, run } = await work(() => (isDown ? Promise.reject(refusal(401)) : "Noted."));
    expect([run.failure.code, summariesOf(run)]).toEqual(["LLM_FAILED", []]);
    isDown = false;
    expect(summariesOf(await flow.retry(run))[0].notes).toBe("Noted.");
  });

  test("pays for no summary twice when its run is reused", async () => {
    let calls = 0;
    const model = ({ messages }) =>
      messages.length === 1 ? `Notes ${++calls}.` : js(`print('${++calls}'.padEnd(1900, 'x'))`);
    const flow = new Flow({ model: Object.assign(model, { contextTokens: 4000 }), maxIters: 10 });
    const run = await open(flow);
    const before = calls;
    const again = await flow.drive(flow.start("What is the total?", { reuse: run }));
    expect([summariesOf(again).length > 0, calls]).toEqual([true, before]);
  });
});

test.each([
  ["a conversation", TALK, (text) => `${text} ${filler(150)}`],
  ["an agent", "Begin.", (text) => js(`print("${filler(150)}"); done("${text}")`)],
])("%s that is stopped at any call and reloaded ends as if it had not been", async (_, task, replyOf) => {
  /** Plays twelve turns, and stops in the call of this number. Gives the prompts that were answered. */
  async function play(stopAt) {
    const [answered, store] = [[], await freshStore()];
    let [calls, stop] = [0, new AbortController()];
    function model({ messages }) {
      if (++calls === stopAt) return stop.abort() ?? never();
      const prompt = messages.map(({ content }) => content).join("\n");
      if (prompt.length > 9000) throw refusal(400, "The maximum context length is 2250 tokens.");
      answered.push(prompt);
      return messages.length === 1 ? "Notes." : replyOf(`Reply ${answered.length}.`);
    }
    let flow = new Flow({ model, store });
    let run = flow.start(task);
    for (let turn = 0; turn < 12; turn++) {
      run = await flow.send(run, `Question ${turn}, ${filler(90)}?`, { signal: stop.signal });
      if (!run.failure) continue;
      [flow, stop] = [new Flow({ model, store }), new AbortController()];
      run = await flow.retry(await store.load(run.id));
    }
    flow.dispose();
    return { answered, calls, summaries: summariesOf(run).length };
  }
  const { answered, calls, summaries } = await play();
  expect(summaries).toBeGreaterThan(0);
  for (let stopAt = 1; stopAt <= calls; stopAt++) expect((await play(stopAt)).answered).toEqual(answered);
});

test.each([
  ["This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.", 8192],
  [
    "This endpoint's maximum context length is 8,192 tokens. However, you requested about 9,000 tokens.",
    8192,
  ],
  ["prompt is too long: 9000 tokens > 8192 maximum", 8192],
  ["input length and `max_tokens` exceed context limit: 7000 + 2000 > 8192, decrease input length", 8192],
  ["The input token count (9000) exceeds the maximum number of tokens allowed (8192).", 8192],
  ["This model's maximum prompt length is 8192 but the request contains 9000 tokens.", 8192],
  [
    "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
    8192,
  ],
  ["request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it", 8192],
  ["The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192],
  [
    "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 9000 >= n_ctx: 8192)",
    8192,
  ],
  [
    "Trying to keep the first 9000 tokens. However, the model is loaded with context length of only 8192 tokens",
    8192,
  ],
  [
    "Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192",
    8192,
  ],
  ["Your request exceeded model token limit: 8192 (requested: 9000)", 8192],
  ["prompt token count of 9000 exceeds the limit of 8192", 8192],
  ["Range of input length should be [1, 8192]", 8192],
  ["Requested input length 9000 exceeds maximum input length 8192", 8192],
  ["Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 9000", 8192],
  ["Request too large for model `m` on tokens per minute (TPM): Limit 8192, Requested 9000", 8192, 429],
  ["Input is too long for requested model.", undefined],
  ["invalid params, context window exceeds limit (2013)", undefined],
])("%s is an overflow, with the limit %s", async (message, limit, status = 400) => {
  const { url } = await canned({ status, body: { error: { message } } });
  const flow = new Flow({ model: { provider: "openai-compatible", model: "m", baseUrl: url } });
  const run = await flow.drive(flow.start(graph({ n: "llmCall" })));
  expect(run.failure.message).toContain("The prompt is too long");
  expect([limitIn(message), run.settings.models?.default.contextTokens]).toEqual([limit, limit]);
});

test("a prompt that is over the stated context is not sent by a query, a chat or an llmCall", async () => {
  const server = await standIn("ollama", [
    js("done(await llm_query('x'.repeat(1e5)).catch(({ fault }) => fault))"),
  ]);
  const flow = new Flow({ model: { ...server.model, contextTokens: 4096 } });
  const long = "x".repeat(100_000);
  expect(await flow.run("Go.")).toBe("context");
  expect((await flow.send(flow.start(TALK), long)).failure.message).toContain("too long");
  await expect(flow.run(graph({ n: ["llmCall", { template: long }] }))).rejects.toThrow("too long");
  expect(await lastPromptOf(server)).not.toContain("xxxx");
});

test("a prompt that a server has cut to its stated context gives no result", async () => {
  const { model } = await standIn("ollama", ["Read."], { contextTokens: 4096 });
  const flow = new Flow({ model: { ...model, contextTokens: 4096 } });
  await expect(flow.run(graph({ n: ["llmCall", { template: "7".repeat(15_000) }] }))).rejects.toThrow(
    "too long",
  );
});

test("a reply stands where the server has read more than the stated context", async () => {
  const { model } = await standIn("ollama", ["Read."]);
  const flow = new Flow({ model: { ...model, contextTokens: 4096 } });
  expect(await flow.run(graph({ n: ["llmCall", { template: "7".repeat(15_000) }] }))).toBe("Read.");
});
