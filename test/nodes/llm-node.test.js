import {
  DEFAULT_LLM_POLICY,
  direct,
  directTo,
  Flow,
  fanout,
  finish,
  go,
  LlmRunner,
  retryWithModel,
  stay,
  taskResult,
} from "tabloom";
import { describe, expect, test } from "vitest";
import { manualClock } from "../support/clock.js";
import { constant, graph, linesOf, loop, outcome, output } from "../support/graphs.js";
import { freshStore, never, spyTool } from "../support/runs.js";
import { calls, converse, replying, stage, tool } from "../support/stages.js";
import { afterTicks } from "../support/waiting.js";

const NO_USER = { fields: { requiresUserMessage: false } };
const withTools = (...tools) => ({ getTools: () => tools });
const fault = (status = 400) => Object.assign(new Error("no"), { status });

/** Methods that note each call of the three lifecycle hooks. */
function tracing(trace, more = {}) {
  const note = (name, fallback) =>
    function (...args) {
      trace.push(name);
      return (more[name] ?? fallback).apply(this, args);
    };
  return {
    ...more,
    onEnter: note("onEnter", (message) => message),
    getPrompt: note("getPrompt", () => "p"),
    onResponse: note("onResponse", () => {}),
    onExit: note("onExit", () => {}),
  };
}

describe("turns", () => {
  test("a run waits for its user, replies, and gives the same node the next turn", async () => {
    const { flow, model, graph } = converse([stage("a")], { a: ["Hi.", "Again."] });
    const start = flow.start(graph);
    expect([start.status, await flow.drive(start)]).toEqual(["WAITING", start]);
    const first = await flow.send(start, "Hello");
    const second = await flow.send(first, "More");
    expect([first.status, first.reply, second.reply, second.id, second.at(1).reply]).toEqual([
      "WAITING",
      "Hi.",
      "Again.",
      start.id,
      "Hi.",
    ]);
    expect(model.seen("a")).toEqual(["system: a", "user: Hello", "assistant: Hi.", "user: More"]);
  });

  test("a reply is streamed, and a message may have images and files", async () => {
    const { flow, model, graph } = converse([stage("a")], {
      a: [({ onToken }) => onToken("Nice") ?? "Nice"],
    });
    const tokens = [];
    flow.subscribe(({ type, agentId, text }) => type === "token" && tokens.push([agentId, text]));
    await flow.send(flow.start(graph), "Look", {
      attachments: [new Blob(["hi"], { type: "application/pdf" }), "data:image/png;base64,AAAA"],
    });
    expect(tokens).toEqual([["a", "Nice"]]);
    expect(model.requests[0].messages[1].attachments).toEqual([
      "data:application/pdf;base64,aGk=",
      "data:image/png;base64,AAAA",
    ]);
  });

  test("history spaces keep transcripts apart", async () => {
    const stages = [
      stage("a", { onResponse: (text) => directTo("b", text) }),
      stage("b", { onResponse: (text) => directTo("c", text) }),
      stage("c"),
    ];
    const { talk, model } = converse(stages, {}, { fields: { historySpaces: { b: "own" } } });
    await talk("1", "2", "3");
    expect([model.seen("b"), model.seen("c")]).toEqual([
      ["system: b", "user: 2"],
      ["system: c", "user: 1", "assistant: ok", "user: 3"],
    ]);
  });

  test("terminate_session ends the conversation", async () => {
    const run = await converse([stage("a")], {
      a: [calls({ name: "terminate_session", args: { message: "Bye." } })],
    }).talk("Stop");
    expect([run.status, run.reply, run.result()]).toEqual(["COMPLETED", "Bye.", "Bye."]);
  });

  test("a second send while a turn runs is refused", async () => {
    const reply = Promise.withResolvers();
    const { flow, graph } = converse([stage("a")], { a: [() => reply.promise] });
    const start = flow.start(graph);
    const first = flow.send(start, "1");
    for (const view of [start, start.latest])
      await expect(flow.send(view, "2")).rejects.toMatchObject({ code: "SESSION_BUSY" });
    reply.resolve("slow");
    expect((await first).reply).toBe("slow");
  });

  test("two conversations on one Flow at once share no state", async () => {
    const counting = stage("a", {
      async onEnter(message) {
        this.saveState({ said: (this.getState().said ?? "") + message.content });
        return afterTicks(5, message);
      },
      onResponse() {
        return this.getState().said;
      },
    });
    const { talk } = converse([counting]);
    expect((await Promise.all([talk("a", "b"), talk("x", "y", "z")])).map(({ reply }) => reply)).toEqual([
      "ab",
      "xyz",
    ]);
  });

  test("a failed turn publishes nothing, and can be followed by a good one or be retried", async () => {
    const pay = spyTool("pay");
    const saving = stage("a", {
      ...withTools("pay"),
      onEnter(message) {
        this.saveState({ [message.content]: true });
        return message;
      },
    });
    const { talk, flow, model } = converse(
      [saving],
      { a: ["1", calls("pay"), fault(), "retried", "2"] },
      { tools: [pay] },
    );
    const failed = await talk("good", "bad");
    expect([failed.status, failed.failure.code, flow.inspect(failed).nodes]).toEqual([
      "WAITING",
      "LLM_FAILED",
      { a: { good: true } },
    ]);
    expect([(await flow.retry(failed)).reply, pay.calls.length]).toEqual(["retried", 1]);
    const next = await flow.send(failed, "better");
    expect([next.reply, next.failure, flow.inspect(next).nodes]).toEqual([
      "2",
      undefined,
      { a: { good: true, better: true } },
    ]);
    expect(model.seen("a").slice(1)).toEqual([
      "user: good",
      "assistant: 1",
      "user: bad",
      "assistant: ",
      "tool: ok",
      "user: better",
    ]);
  });

  test("editing an earlier message makes a branch", async () => {
    const { talk, flow, model } = converse([stage("a")]);
    const run = await talk("1", "2", "3");
    const second = run.events.filter(({ type }) => type === "user_message")[1];
    const branch = await flow.drive(run.replace(second, { type: "user_message", content: "two" }));
    expect([branch.id === run.id, model.seen("a").slice(1)]).toEqual([
      false,
      ["user: 1", "assistant: ok", "user: two"],
    ]);
  });
});

describe("onEnter", () => {
  test("runs once an invocation, before the prompt, across retries and tool rounds, and again on the next turn", async () => {
    const trace = [];
    const node = stage(
      "a",
      tracing(trace, {
        ...withTools(tool("t", () => stay("more"))),
        shouldRetryLlmError: () => true,
        onLlmError: () => retryWithModel("other"),
      }),
    );
    await converse([node], { a: [fault(), calls("t"), "", calls("t"), "done"] }).talk("1", "2");
    expect(trace).toEqual(Array(2).fill(["onEnter", "getPrompt", "onResponse", "onExit"]).flat());
  });

  test("may replace or omit the input, leaving earlier history, and the prompt sees what it saved", async () => {
    const node = stage("a", {
      async onEnter({ content }) {
        this.saveState({ facts: await this.context.record("load", () => `facts on ${content}`) });
        return content === "drop" ? null : { role: "user", content: content.toUpperCase() };
      },
      getPrompt(state) {
        return `${state.nodes.a.facts}; ${this.getState().facts}`;
      },
    });
    const { talk, model } = converse([node]);
    await talk("keep", "drop");
    expect(model.seen("a")).toEqual([
      "system: facts on drop; facts on drop",
      "user: KEEP",
      "assistant: ok",
      "user: Start",
    ]);
  });

  test("gets a forwarded message but never an old one, and no priorNode on ordinary entry", async () => {
    const given = [];
    const noting = (type, next) =>
      stage(type, {
        onEnter: (message, prior) => given.push([message?.content, prior]) && message,
        onResponse: next,
      });
    await converse([
      noting("a", () => go("b").withMessage("fwd")),
      noting("b", () => go("c")),
      noting("c", () => {}),
    ]).talk("hi");
    expect(given).toEqual([
      ["hi", undefined],
      ["fwd", undefined],
      [undefined, undefined],
    ]);
  });

  test.each([
    [undefined, ["system: a", "user: Start"]],
    ["Begin", ["system: a", "user: Begin"]],
    [null, ["system: a"]],
  ])("leaving the history empty, the seed %s applies", async (emptyHistorySeed, seen) => {
    const { talk, model } = converse(
      [stage("a")],
      {},
      { fields: { requiresUserMessage: false, emptyHistorySeed } },
    );
    await talk();
    expect(model.seen("a")).toEqual(seen);
    expect(DEFAULT_LLM_POLICY).toEqual({ emptyHistorySeed: "Start", emptyResponseRetries: 2 });
  });

  test("can build a batch's input from state that the graph gives", async () => {
    const batch = stage("a", {
      onEnter() {
        return { role: "user", content: JSON.stringify(this.getState().rows) };
      },
      onResponse: (text) => finish(text),
    });
    const { talk } = converse(
      [batch],
      { a: [({ messages }) => messages[1].content] },
      { ...NO_USER, nodes: { a: ["a", { state: { rows: [1] } }] } },
    );
    expect((await talk()).result()).toBe("[1]");
  });
});

describe("onResponse", () => {
  test.each([
    ["text", "plain", ["plain"]],
    ["direct()", calls("direct"), ["from code"]],
    ["taskResult()", calls("task"), [{ n: 1 }]],
    ["stay()", calls("stay"), ["ok"]],
    ["a tool's go()", calls("go"), []],
    ["a tool's finish()", calls("finish"), []],
  ])("after %s it is given what was accepted, if anything", async (_, reply, expected) => {
    const given = [];
    const tools = withTools(
      tool("direct", () => direct("from code")),
      tool("task", () => taskResult({ n: 1 })),
      tool("stay", () => stay("x")),
      tool("go", () => go("b")),
      tool("finish", () => finish("end")),
    );
    await converse(
      [stage("a", { ...tools, onResponse: (response) => void given.push(response) }), stage("b")],
      { a: [reply] },
    ).talk("hi");
    expect(given).toEqual(expected);
  });

  test.each([
    [() => {}, "ok", "WAITING"],
    [() => "other", "other", "WAITING"],
    [() => direct("other"), "other", "WAITING"],
    [() => go("b"), "from b", "WAITING"],
    [() => directTo("b", "over to b"), "over to b", "WAITING"],
    [() => finish("end"), "end", "COMPLETED"],
  ])("returning %s", async (onResponse, reply, status) => {
    expect(
      await converse([stage("a", { onResponse }), stage("b")], { b: ["from b"] }).talk("hi"),
    ).toMatchObject({ reply, status });
  });

  test.each([
    () => stay("x"),
    () => direct("x").withToolFeedback("y"),
    () => direct("x").withMessages("m"),
    () => direct("x").withCleanup(() => {}),
  ])("may not return %s", async (onResponse) => {
    expect((await converse([stage("a", { onResponse })]).talk("hi")).failure.message).toContain(
      "are for tools",
    );
  });
});

describe("onExit", () => {
  test.each([
    [() => direct("r"), { kind: "reply", response: "r" }],
    [() => taskResult([1]), { kind: "taskResult", value: [1] }],
    [() => go(B), { kind: "go", targets: ["b"] }],
    [() => fanout(B, "c"), { kind: "fanout", targets: ["b", "c"] }],
    [() => directTo(B, "r"), { kind: "directTo", targets: ["b"], response: "r" }],
    [() => finish("r"), { kind: "finish", response: "r" }],
  ])(
    "after a tool's %s it gets the outcome, the staged state and this invocation's usage",
    async (select, outcome) => {
      const exits = [];
      const node = stage("a", {
        getTools() {
          return [tool("t", () => this.saveState({ n: 1 }) ?? select())];
        },
        onExit: (context) => exits.push(context) && finish("ignored"),
      });
      const run = await converse([node, B, stage("c")], { a: ["first", calls("t")] }).talk("1", "2");
      expect(exits).toHaveLength(2);
      expect(exits[1]).toEqual({
        nodeId: "a",
        mode: "conversation",
        outcome,
        usage: { inputTokens: 10, outputTokens: 1 },
        state: { inputs: {}, context: {}, nodes: { a: { n: 1 } } },
      });
      expect(run.reply).not.toBe("ignored");
    },
  );
  const B = stage("b");

  test("ends before the next node starts, which sees what it saved", async () => {
    const a = stage("a", {
      onResponse: () => go("b"),
      async onExit() {
        this.saveState({ last: await afterTicks(20, "word") });
        this.saveContext({ shared: 1 });
      },
    });
    const { talk, model } = converse([
      a,
      stage("b", { getPrompt: ({ nodes, context }) => `${nodes.a.last} ${context.shared}` }),
    ]);
    await talk("hi");
    expect(model.seen("b")[0]).toBe("system: word 1");
  });

  test.each(["onEnter", "getPrompt", "onResponse", "onExit", "checkResponse", "a tool"])(
    "an error in %s bypasses recovery, and nothing is published",
    async (place) => {
      const trace = [];
      function boom() {
        this.saveState({ n: 1 });
        throw new Error("boom");
      }
      const methods = {
        onLlmError: () => trace.push("recovery") && "recovered",
        getTools() {
          return [tool("t", () => (place === "a tool" ? boom.call(this) : "fine"))];
        },
      };
      const { talk, flow } = converse([stage("a", tracing(trace, { ...methods, [place]: boom }))], {
        a: [calls("t")],
      });
      const run = await talk("hi");
      expect([run.failure, run.reply]).toEqual([
        { code: "NODE_FAILED", message: 'Node "a" failed: boom' },
        undefined,
      ]);
      expect([trace.includes("recovery"), trace.includes("onExit")]).toEqual([false, place === "onExit"]);
      expect(flow.inspect(run)).toMatchObject({ nodes: {}, transcripts: {} });
    },
  );

  test.each(["onEnter", "the model", "onExit"])(
    "a cancellation during %s aborts the signal, runs no later hook, and publishes nothing",
    async (place) => {
      const [trace, stop, ended] = [[], new AbortController(), Promise.withResolvers()];
      async function cancel(given) {
        this.saveState({ n: 1 });
        stop.abort();
        ended.resolve(this.signal.aborted);
        return given;
      }
      const script = {
        a: [
          place === "the model" ? ({ signal }) => never(stop.abort(), ended.resolve(signal.aborted)) : "ok",
        ],
      };
      const { flow, graph } = converse([stage("a", tracing(trace, { [place]: cancel }))], script);
      const run = await flow.send(flow.start(graph), "hi", { signal: stop.signal });
      expect([
        run.status,
        await ended.promise,
        await afterTicks(20, trace),
        flow.inspect(run.latest).nodes,
      ]).toEqual([
        "CANCELLED",
        true,
        {
          onEnter: ["onEnter"],
          "the model": ["onEnter", "getPrompt"],
          onExit: ["onEnter", "getPrompt", "onResponse", "onExit"],
        }[place],
        {},
      ]);
    },
  );
});

describe("tools", () => {
  test("all of a batch run in order and are answered, a transition beats stay, and attachments follow", async () => {
    const order = [];
    const noting = (name, result, ticks) =>
      tool(name, async () => order.push(await afterTicks(ticks, name)) && result);
    const tools = withTools(
      noting("one", go("b").withToolFeedback("going").withMessages("attached").withState({ k: 1 }), 20),
      noting("two", { plain: true }, 0),
    );
    const { talk, model } = converse(
      [
        stage("a", tools),
        stage("b", {
          getPrompt() {
            return `k=${this.getState().k}`;
          },
        }),
      ],
      { a: [calls("one", "two", "nope")] },
    );
    await talk("hi");
    expect(order).toEqual(["one", "two"]);
    expect(model.seen("b")).toEqual([
      "system: k=1",
      "user: hi",
      "assistant: ",
      "tool: going",
      'tool: {"plain":true}',
      expect.stringContaining('no tool "nope"'),
      "user: attached",
    ]);
  });

  test("arguments that fail the schema go back to the model", async () => {
    const typed = spyTool("typed", () => finish("fine"), { parameters: { type: "object", required: ["n"] } });
    const { talk, model } = converse([stage("a", withTools(typed))], {
      a: [calls("typed"), calls({ name: "typed", args: { n: 1 } })],
    });
    expect([(await talk("hi")).reply, typed.calls, model.seen("a").at(-1)]).toEqual([
      "fine",
      [{ n: 1 }],
      expect.stringContaining('required property "n"'),
    ]);
  });

  test.each([
    [[calls("left", "right")], "different outcomes"],
    [Array(8).fill(calls("more")), "after 8 rounds"],
    [[calls("lost")], 'no node "nowhere"'],
  ])("%j is an error, and cleanups still run", async (script, message) => {
    let cleaned = 0;
    const cleaning = (name, result) => tool(name, () => result.withCleanup(() => cleaned++));
    const tools = withTools(
      cleaning("left", go("a")),
      cleaning("right", finish("")),
      cleaning("more", stay()),
      cleaning("lost", go("nowhere")),
    );
    expect((await converse([stage("a", tools)], { a: script }).talk("hi")).failure.message).toContain(
      message,
    );
    expect(cleaned).toBe(script.flatMap(({ toolCalls }) => toolCalls).length);
  });

  test("after a reload in mid-round, a finished tool's state is back, and one that was cut off is not run again", async () => {
    const [store, stop] = [await freshStore(), new AbortController()];
    const ran = [];
    const child = stage("child", {
      onResponse(text) {
        this.saveState({ text });
      },
    });
    const node = stage("a", {
      getTools() {
        return [
          tool("save", async () => ran.push("save") && this.saveState({ from: await this.invoke(child) })),
          tool("send", () => never(ran.push("send"), stop.abort())),
        ];
      },
    });
    const first = converse(
      [node],
      { a: [calls("save", "send")], child: ["joke"] },
      { store, maxConcurrency: 1 },
    );
    const { id } = await first.flow.send(first.flow.start(first.graph), "hi", { signal: stop.signal });
    const second = converse([node], {}, { store });
    const run = await second.flow.retry(await store.load(id));
    expect([ran, second.model.requests.length, second.model.seen("a").at(-1)]).toEqual([
      ["save", "send"],
      1,
      expect.stringContaining("may or may not"),
    ]);
    expect(second.flow.inspect(run).nodes).toEqual({ a: { from: "joke" }, child: { text: "joke" } });
  });
});

describe("recovery", () => {
  test("a rejected reply counts in usage, and never enters the history", async () => {
    const { talk, flow, model } = converse(
      [stage("a", { checkResponse: ({ text }) => text === "polite" || "Be polite." })],
      { a: ["rude", "polite"] },
    );
    const run = await talk("hi");
    expect([run.usage.inputTokens, model.seen("a").at(-1)]).toEqual([20, "user: Be polite."]);
    expect(flow.inspect(run).transcripts.default.map(({ content }) => content)).toEqual(["hi", "polite"]);
  });

  test.each([
    ["shouldRetryLlmError", (_, attempt) => attempt < 2, [fault(), "second try"], "second try"],
    ["onLlmBlocked", () => "I cannot say.", [{ text: "", blocked: true }], "I cannot say."],
    ["onEmptyModelResponse", () => finish("Nothing."), ["", " ", ""].map((text) => ({ text })), "Nothing."],
    ["onLlmError", ({ fault }) => `Sorry: ${fault}`, [fault(401)], "Sorry: key"],
    ["onLlmError", ({ fault }) => `Sorry: ${fault}`, [never], "Sorry: timeout"],
  ])("%s recovers, and onExit follows", async (hook, recover, script, reply) => {
    const trace = [];
    const clock = manualClock();
    const isSilent = script[0] === never;
    const run = await converse(
      [stage("a", tracing(trace, { [hook]: recover }))],
      { a: isSilent ? [() => never(clock.advance(50))] : script },
      { clock, fields: { llmTimeoutMs: isSilent ? 50 : null } },
    ).talk("hi");
    expect([run.reply, trace.at(-1)]).toEqual([reply, "onExit"]);
  });

  test("an empty reply is asked for again as often as the graph says, and then fails without onExit", async () => {
    const trace = [];
    const { talk, model } = converse(
      [stage("a", tracing(trace))],
      { a: Array(9).fill({ text: "" }) },
      { fields: { emptyResponseRecovery: 1 } },
    );
    expect([(await talk("hi")).failure.code, model.requests.length, trace.includes("onExit")]).toEqual([
      "LLM_FAILED",
      2,
      false,
    ]);
  });

  test("another model takes over once, for this invocation, and no finished tool runs again", async () => {
    const [pay, spare, trace] = [spyTool("pay"), replying({ a: ["spare", fault()] }), []];
    const node = stage(
      "a",
      tracing(trace, {
        ...withTools(pay),
        getLlmConfig: () => ({ temperature: 0.2 }),
        onLlmError: () => retryWithModel("spare"),
      }),
    );
    const { talk, flow, model } = converse(
      [node],
      { a: [calls("pay"), fault(), fault()] },
      { models: { spare } },
    );
    const run = await talk("hi");
    expect([run.reply, pay.calls.length, spare.seen("a").at(-1), spare.requests[0].temperature]).toEqual([
      "spare",
      1,
      "tool: ok",
      0.2,
    ]);
    expect(trace.filter((hook) => hook === "onEnter")).toHaveLength(1);
    expect([
      (await flow.send(run, "more")).failure.code,
      model.requests.length,
      spare.requests.length,
    ]).toEqual(["LLM_FAILED", 3, 2]);
  });
});

describe("JSON mode", () => {
  const fields = {
    requiresUserMessage: false,
    responseMode: "json",
    outputSchema: { type: "object", required: ["n"] },
  };

  test.each([
    [['```json\n{"n":1}\n```'], undefined, '{"n":1}'],
    [["{}", '{"n":2}'], undefined, '{"n":2}'],
    [["no", "still no"], () => '{"n":0}', '{"n":0}'],
    [["no", "{}"], undefined, undefined],
  ])("%j", async (script, onInvalidJsonResponse, result) => {
    const exits = [];
    const node = stage("a", {
      onResponse: (text) => finish(text),
      onExit: ({ outcome }) => void exits.push(outcome.response),
      ...(onInvalidJsonResponse && { onInvalidJsonResponse }),
    });
    const { talk, model } = converse([node], { a: script }, { fields });
    const run = await talk();
    expect(run.failure?.code).toBe(result ? undefined : "NODE_FAILED");
    expect([run.result(), exits, model.requests.length, run.status]).toEqual([
      result,
      result ? [result] : [],
      script.length,
      result ? "COMPLETED" : "WAITING",
    ]);
  });
});

describe("internal work", () => {
  test("workers run side by side with no history, publish only their own state, and meet in one join", async () => {
    const bothAsked = Promise.withResolvers();
    const seen = [];
    const worker = (type) =>
      stage(type, {
        onEnter: (message) => void seen.push(message),
        onResponse(joke) {
          this.saveState({ joke });
        },
        onExit: ({ mode }) => void seen.push(mode),
      });
    const stages = [
      stage("a", { onResponse: () => fanout("x", "y") }),
      worker("x"),
      worker("y"),
      stage("j", { getPrompt: ({ nodes }) => `${nodes.x.joke}+${nodes.y.joke}` }),
    ];
    const script = {
      x: [() => bothAsked.promise.then(() => "X")],
      y: [() => bothAsked.resolve() ?? "Y"],
      j: ["joined"],
    };
    const { talk, model } = converse(stages, script, {
      edges: "x -> j; y -> j; a -> j",
      fields: { workers: ["x", "y"] },
    });
    const run = await talk("hi");
    expect([run.reply, linesOf(run, "j").length, seen]).toEqual([
      "joined",
      1,
      [undefined, undefined, "internal", "internal"],
    ]);
    expect([model.seen("x"), model.seen("j"), model.requests[1].tools]).toEqual([
      ["system: x", "user: Start"],
      ["system: X+Y", "user: hi"],
      [],
    ]);
  });

  test.each([
    [{ onResponse: () => go("w") }, "may not go()"],
    [{ onResponse: () => fanout("w", "v") }, "may not fanout()"],
    [withTools(tool("t", () => directTo("w", ""))), "may not directTo()"],
    [withTools(tool("t", () => finish(""))), "may not finish()"],
    [withTools(tool("terminate_session", () => {})), "may not end the session"],
    [
      {
        onEnter() {
          this.saveContext({ a: 1 });
        },
      },
      "may not write the graph's context",
    ],
  ])("a worker that oversteps gets a clear error: %#", async (methods, message) => {
    const run = await converse(
      [stage("w", methods)],
      { w: [methods.getTools ? calls("t") : "ok"] },
      { fields: { requiresUserMessage: false, workers: ["w"] } },
    ).talk();
    expect(run.failure.message).toContain(`"w" is doing internal work, so it ${message}`);
  });

  test("a nested call is internal, knows its caller, and its state and usage merge; a failed one leaves nothing", async () => {
    const seen = [];
    const child = stage("child", {
      ...withTools(tool("t", () => taskResult({ n: 7 }))),
      onEnter: (message, prior) => seen.push(message, prior) && message,
      onResponse(value) {
        this.saveState(value);
      },
    });
    const overstepping = stage("bad", {
      onResponse() {
        return this.saveState({ n: 1 }) ?? finish("");
      },
    });
    const parent = stage("a", {
      async onResponse() {
        return JSON.stringify(
          await Promise.all([
            this.invoke(child),
            this.invoke(overstepping).catch(({ message }) => /internal/.test(message)),
          ]),
        );
      },
      onExit: ({ usage }) => void seen.push(usage.inputTokens),
    });
    const { talk, flow } = converse([parent], { child: [calls("t")] });
    const run = await talk("hi");
    expect([run.reply, seen, run.usage.inputTokens]).toEqual(['[{"n":7},true]', [undefined, "a", 30], 30]);
    expect(flow.inspect(run).nodes).toEqual({ child: { n: 7 } });
  });

  test("inside a loop a node is a worker, with its wires among its inputs", async () => {
    const given = graph(
      { c: constant(0), ...loop("l", { budget: 2 }), w: "w", o: output("o") },
      "c > lIn.init_x; lIn.step > w.n; w.text > lOut.x; lOut.final_x > o",
    );
    const flow = new Flow({
      model: ({ messages }) => messages[0].content,
      nodeTypes: [stage("w", { getPrompt: ({ inputs }) => `n is ${inputs.n}` })],
    });
    expect(await flow.run(given)).toEqual({ o: "n is 1" });
  });

  test("a custom node type can invoke a node, or run the loop itself", async () => {
    async function custom(_, context) {
      const tools = [tool("t", () => taskResult(5))];
      const { outcome, messages, usage } = await LlmRunner.run(context, {
        prompt: "p",
        history: [],
        tools,
        lifecycle: { checkResponse: ({ text }) => text !== "bad" },
      });
      return {
        value: [
          outcome.data.value,
          messages.map(({ role }) => role),
          usage.inputTokens,
          await stage("child").invoke(context),
        ],
      };
    }
    const model = replying({ n: ["bad", calls("t")] });
    expect(
      await outcome(graph({ n: "custom", o: output("o") }, "n > o"), { types: { custom }, model }),
    ).toEqual({ o: [5, ["user", "assistant", "tool"], 20, "ok"] });
  });
});

test("a conversation gives the same transcript as classes and as chat nodes", async () => {
  const parameters = { type: "object", required: ["name"] };
  const script = () => ({
    ask: ["rude", "Who are you?", calls("save"), calls({ name: "save", args: { name: "Ada" } })],
    greet: ["Hello.", fault()],
  });
  const classes = [
    stage("ask", {
      getTools() {
        return [
          tool(
            "save",
            (args) =>
              this.saveState(args) ??
              this.saveContext({ known: true }) ??
              go("greet").withState({ times: 1 }).withMessage("Greet me."),
            { parameters },
          ),
        ];
      },
      onEnter: ({ content }) => ({ role: "user", content: content.trim() }),
      checkResponse: ({ text }) => text !== "rude",
    }),
    stage("greet", {
      getPrompt({ nodes, context }) {
        return `Greet ${nodes.ask.name} ${this.getState().times} ${context.known}`;
      },
      onResponse: (text) => text.toUpperCase(),
      onExit({ outcome }) {
        this.saveState({ last: outcome.kind });
      },
      onLlmError: (error) => finish(`Bye: ${error.fault}`),
    }),
  ];
  const nodes = {
    ask: [
      "chat",
      {
        prompt: "ask",
        tools: [
          {
            name: "save",
            parameters,
            code: "saveState(args); saveContext({ known: true }); return go('greet').withState({ times: 1 }).withMessage('Greet me.')",
          },
        ],
        hooks: {
          onEnter: "return message.content.trim()",
          checkResponse: "return candidate.text !== 'rude'",
        },
      },
    ],
    greet: [
      "chat",
      {
        prompt: "Greet {{nodes.ask.name}} {{times}} {{context.known}}",
        hooks: {
          onResponse: "return response.toUpperCase()",
          onExit: "saveState({ last: outcome.kind })",
          onLlmError: "return finish('Bye: ' + error.fault)",
        },
      },
    ],
  };
  const [asClasses, asJson] = await Promise.all(
    [{}, { nodes }].map(async (options) => {
      const { talk, flow, model } = converse(classes, script(), options);
      const run = await talk(" hi ", "I am Ada", "Bye");
      return {
        result: run.result(),
        memory: flow.inspect(run),
        prompts: model.requests.map(({ messages }) => messages),
      };
    }),
  );
  expect(asClasses.result).toBe("Bye: refused");
  expect(asClasses.memory.transcripts.default).toHaveLength(11);
  expect(asJson).toEqual(asClasses);
});

test("JSON repair keeps the alternate model", async () => {
  const spare = replying({ a: ["nope", "{}"] });
  const a = stage("a", { onLlmError: () => retryWithModel("spare") });
  const { talk } = converse(
    [a],
    { a: [fault(), fault()] },
    { models: { spare }, fields: { responseMode: "json" } },
  );
  const run = await talk("hi");
  expect([run.failure?.message, run.reply]).toEqual([undefined, "{}"]);
});

test("a repaired reply goes through checkResponse", async () => {
  const a = stage("a", { checkResponse: ({ text }) => !text.includes("secret") });
  const { talk } = converse([a], { a: ["nope", '{"secret":1}', "{}"] }, { fields: { responseMode: "json" } });
  expect((await talk("hi")).reply).toBe("{}");
});

test("terminate_session ends a JSON conversation", async () => {
  const { talk } = converse(
    [stage("a")],
    { a: [calls("terminate_session")] },
    { fields: { responseMode: "json" } },
  );
  const run = await talk("stop");
  expect([run.status, run.result()]).toEqual(["COMPLETED", null]);
});

test("a Flow's tool, given by name, may return an outcome", async () => {
  const { talk, model } = converse(
    [stage("a", { getTools: () => ["end"] })],
    { a: [calls("end")] },
    { tools: [tool("end", () => finish("bye"))] },
  );
  const run = await talk("hi");
  expect([run.status, run.reply], model.seen("a").join("|")).toEqual(["COMPLETED", "bye"]);
});

test("a cancellation runs no further hook", async () => {
  const stop = new AbortController();
  const over = Promise.withResolvers();
  const seen = [];
  const a = stage("a", {
    checkResponse: () => {
      stop.abort();
      return over.promise;
    },
    onResponse: () => void seen.push("onResponse"),
  });
  const { flow, graph } = converse([a]);
  expect((await flow.send(flow.start(graph), "hi", { signal: stop.signal })).status).toBe("CANCELLED");
  over.resolve(true);
  await new Promise((resolve) => setTimeout(resolve));
  expect(seen).toEqual([]);
});

test("a failed opening turn can be followed by a good one", async () => {
  const { flow, talk } = converse([stage("a")], { a: [fault()] }, { fields: { requiresUserMessage: false } });
  const failed = await talk();
  expect(failed.status).toBe("WAITING");
  expect((await flow.send(failed, "hi")).reply).toBe("ok");
});
