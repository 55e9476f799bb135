import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { editor } from "../support/editor.js";
import { strictServer } from "../support/strict-server.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });
const example = (name) => JSON.parse(readFileSync(`src/ui/examples/${name}.json`, "utf8"));
const wire = (source, sourceHandle, target, targetHandle = "value") => ({
  source,
  sourceHandle,
  target,
  targetHandle,
});
const result = async (app) => JSON.parse(await app.answer());

async function open(built, graph) {
  const app = editor(await built.open("/dist/site/"));
  await app.page.setViewportSize({ width: 1800, height: 900 });
  await (graph ? app.import(graph) : app.press("New graph"));
  await app.button("Share").waitFor();
  return app;
}

const DOUBLE = {
  nodes: [
    { id: "n", type: "constant", config: { value: 21 } },
    { id: "double", type: "code", config: { code: "return { value: inputs.value * 2 }" } },
    { id: "out", type: "graphOut" },
  ],
  edges: [wire("n", "value", "double"), wire("double", "value", "out")],
};

test("a loop with a routed branch is drawn on an empty canvas, and runs", async ({ built }) => {
  const app = await open(built);
  await app.add("Constant", "start");
  await app.type("Value", "6");
  await app.add("Loop");
  for (const [id, code] of [
    ["check", "return { value: inputs.value, even: inputs.value % 2 === 0 }"],
    ["halve", "return { value: inputs.value / 2, stop: inputs.value === 2 }"],
    ["triple", "return { value: inputs.value * 3 + 1 }"],
  ]) {
    await app.add("Code", id);
    await app.type("Code", code);
  }
  await app.add("Output", "end");
  await app.wire("start", "value", "iterIn", "iterout_value");
  await app.wire("iterIn", "iterout_value", "check", "value");
  for (const branch of ["triple", "halve"]) {
    await app.wire("iterIn", "iterout_value", branch, "value");
    await app.wire("check", "Routing edge", branch, "Routing edge");
    await app.wire(branch, "New port", "iterOut", "value");
  }
  await app.wire("halve", "New port", "iterOut", "stop");

  // The last two steps need no mouse.
  await app.node("iterOut").focus();
  await app.page.keyboard.press("Enter");
  await app.inspector.getByText("Connect").press("Enter");
  await app.inspector.getByLabel("To the node").selectOption("end");
  await app.button("Add the edge").press("Enter");
  await app.selectEdge("route from check to halve");
  await app.button("Add a test").press("Enter");
  await app.type("Field", "output.even");
  await app.type("Value", "true");
  await app.type("Try output.even", "true");
  await app.page.getByText("The edge is taken.").waitFor();

  await app.press("Tidy the layout");
  await app.page.getByText("Loop: iterIn").waitFor();
  await app.press("Run");
  expect(await result(app)).toEqual({ output: 1 });
  // 6, 3, 10, 5, 16, 8, 4, 2, 1
  await poll(() => app.node("halve").innerText()).toContain("×6");
  expect(await app.node("triple").innerText()).toContain("×2");
});

test("a failed run is fixed by editing, and the second reuses the reply that the first paid for", async ({
  built,
}) => {
  const server = await strictServer(() => "21");
  onTestFinished(server.close);
  const app = await open(built, {
    nodes: [
      { id: "ask", type: "llmCall", config: { template: "A number?" } },
      { id: "double", type: "code", config: { code: "return { value: input.value * 2 }" } },
      { id: "out", type: "graphOut" },
    ],
    edges: [wire("ask", "text", "double"), wire("double", "value", "out")],
  });
  await app.useServer(`${server.url}/run/ok`, "sk-test-0123456789");
  await app.press("Run");
  expect(await app.alert()).toMatch(/double.*input/s);
  await app.press("Edit graph");
  await app.select("double");
  await app.type("Code", "return { value: inputs.value * 2 }");
  await app.press("Run, reusing replies");
  expect(await result(app)).toEqual({ output: 42 });
  expect(await (await fetch(`${server.url}/log/run`)).json()).toHaveLength(1);

  await app.select("ask");
  await app.page.getByText("Reused reply").waitFor();
  await app.page.getByText("Exact prompt").click();
  await app.page.getByText("A number?").waitFor();
  await app.selectEdge("wire from double to out");
  await poll(() => app.inspector.innerText()).toMatch(/From double to out\s+value\s+42/);
});

test("a run pauses at a breakpoint, says what a node waits for, and keeps its place across a reload", async ({
  built,
}) => {
  const app = await open(built, DOUBLE);
  await app.press("Run");
  await app.answer();
  await app.page.getByLabel("Timeline").fill("0");
  await app.select("double");
  await app.press("Breakpoint");
  await app.press("Branch from here");
  await app.press("Continue");
  await app.page.getByText("Step 1 of 1").waitFor();
  await app.status("Paused");
  await app.select("out");
  await poll(() => app.page.url()).toContain("picked=node");
  await app.page.reload();
  await app.page.getByText('It waits for a value from "double".').waitFor();
  await app.press("Continue");
  await app.status("Completed");
  await app.page.goBack();
  await poll(() => app.page.getByText("Branched at step").count()).toBe(0);
});

test("grouping, opening and ungrouping leave the result as it was; undo and redo step through them", async ({
  built,
}) => {
  const app = await open(built, DOUBLE);
  await app.select("double");
  await app.press("Group");
  await app.press("Open");
  await app.node("double").waitFor();
  await app.press("Graph");
  await app.press("Undo");
  await app.node("double").waitFor();
  await app.press("Redo");
  await app.press("Run");
  expect(await result(app)).toEqual({ output: 42 });
  await app.select("group");
  await app.button("Open group").press("Enter");
  await app.node("double").waitFor();
  await app.page.goBack();
  await app.select("group");
  await app.press("Ungroup");
  const [{ edges }] = await app.stored();
  expect(edges).toEqual(expect.arrayContaining(DOUBLE.edges));
  expect(edges).toHaveLength(2);
});

test("nodes are copied, pasted and deleted by keyboard, and other text is refused", async ({ built }) => {
  await built.context.grantPermissions(["clipboard-write"]);
  const app = await open(built, DOUBLE);
  await app.select("n");
  for (const keys of ["a", "c", "v"]) await app.page.keyboard.press(`ControlOrMeta+${keys}`);
  await app.node("double2").waitFor();
  expect((await app.stored())[0].edges).toContainEqual(wire("n2", "value", "double2"));
  await app.page.keyboard.press("Delete");
  await app.node("double2").waitFor({ state: "detached" });
  await app.page.evaluate(() => navigator.clipboard.writeText("hello"));
  await app.page.keyboard.press("ControlOrMeta+v");
  expect(await app.alert()).toContain("not valid JSON");
  await app.page.keyboard.press("ControlOrMeta+z");
  await app.node("double2").waitFor();
});

test("an unknown type gets a stand-in and an unknown model is mapped, with all other fields kept", async ({
  built,
}) => {
  const app = await open(built, {
    robot: "mine",
    nodes: [
      { id: 'a"]', type: "envStep", config: { speed: 2 } },
      { id: "__proto__", type: "llmCall", config: { profile: "gpt-x", template: "{pose}" } },
    ],
    edges: [wire('a"]', "pose", "__proto__", "pose")],
  });
  await app.button("2 problems").waitFor();
  expect(await app.button("Run").isDisabled()).toBe(true);
  await app.select('a"]');
  await app.press("Stand a code node in");
  await app.select("__proto__");
  await app.inspector.getByLabel("Wherever the model is").selectOption("default");
  await poll(() => app.button("Run").isEnabled()).toBe(true);
  const [{ robot, nodes }] = await app.stored();
  expect([robot, nodes[0].stands_for, nodes[1].config]).toEqual([
    "mine",
    { type: "envStep", config: { speed: 2 } },
    { template: "{pose}" },
  ]);
});

test("renaming, deleting and cutting keep routes, grants and the entry; an ungroup that would lose a setting is refused", async ({
  built,
}) => {
  const app = await open(built, {
    entry: "a",
    nodes: [
      ...["a", "b", "spare"].map((id) => ({ id, type: "constant" })),
      { id: "g", type: "composite", subgraph: { maxAgentRounds: 2, nodes: [{ id: "x", type: "constant" }] } },
    ],
    edges: [{ source: "a", target: "b", loc: "a:next" }],
    containers: [{ id: "box", states: {} }],
    access_grants: [{ node_id: "g__x", container_id: "box" }],
  });
  for (const [from, to] of [
    ["a", "z"],
    ["g", "h"],
  ]) {
    await app.select(from);
    await app.type("Id", to);
    await app.page.keyboard.press("Enter");
  }
  await app.press("Ungroup");
  expect(await app.alert()).toContain("maxAgentRounds");
  await app.select("spare");
  for (const keys of ["Delete", "ControlOrMeta+a", "ControlOrMeta+x", "ControlOrMeta+v"])
    await app.page.keyboard.press(keys);
  await app.selectEdge("route from z to b");
  expect(await app.stored()).toMatchObject([{ entry: "z", access_grants: [{ node_id: "h__x" }] }]);
});

test("an example still runs with its model node renamed, its replies are reused, and undo outlasts the run", async ({
  built,
}) => {
  const app = await open(built, example("react"));
  await app.select("think");
  await app.type("Id", "ponder");
  await app.page.keyboard.press("Enter");
  for (const button of ["Run", "Run, reusing replies"]) {
    await app.press(button);
    expect(await result(app)).toEqual({ answer: "About 6.6 times." });
    expect(await app.page.getByText("0 tokens", { exact: true }).count()).toBe(button === "Run" ? 0 : 1);
    await app.press("Edit graph");
  }
  await app.press("Undo");
  await app.node("think").waitFor();
});

test("an example's editor outlasts a reload, unfinished JSON a look elsewhere, and its script an ungrouping", async ({
  built,
}) => {
  const app = editor(await built.open("/dist/site/"));
  await app.page.getByRole("button", { name: "Reflect and retry" }).click();
  const before = await result(app);
  await app.press("Edit graph");
  await app.type("Limits", '{"maxHops": 1,');
  await app.select("episode");
  await app.page.locator(".react-flow__pane").click({ position: { x: 100, y: 10 } });
  expect(await app.field("Limits").innerText()).toBe('{"maxHops": 1,');
  await app.page.reload();
  await app.select("episode");
  await app.press("Ungroup");
  await app.press("Run");
  expect(await result(app)).toEqual(before);
});

test("a graph whose values the forms cannot show opens as JSON", async ({ built }) => {
  const app = await open(built, {
    nodes: [{ id: "a", type: "note", config: { markdown: { toString: 1 } } }],
  });
  expect(await app.page.getByLabel("The graph's JSON").innerText()).toContain("toString");
});

test("a broken file is refused with the place, a misshapen one opens as JSON, and half-typed JSON outlasts a reload", async ({
  built,
}) => {
  const app = await open(built, { nodes: [null, { id: "a" }] });
  await app.page.getByText('Node "a": "type" is missing.').waitFor();
  await app.import('{\n"nodes": [}');
  expect(await app.alert()).toContain("line 2, column 11");
  await app.page.getByLabel("The graph's JSON").fill('{"nodes": [{"id": "half');
  await app.status("Saved");
  await app.page.reload();
  await app.page.getByText("The graph is not valid JSON").waitFor();
  expect(await app.page.getByLabel("The graph's JSON").innerText()).toContain('"half');
});

test("a second tab follows the first, and its own edit builds on it", async ({ built }) => {
  const first = await open(built, DOUBLE);
  const second = editor(await built.open(first.page.url().slice(built.url.length)));
  await second.node("n").waitFor();
  await first.add("Note", "memo");
  await second.node("memo").waitFor();
  await second.page.getByLabel("The graph's name").fill("Both");
  await poll(() => first.page.getByLabel("The graph's name").inputValue()).toBe("Both");
  expect((await second.stored()).map(({ name, nodes }) => [name, nodes.length])).toEqual([["Both", 4]]);
});

test("a link opens a graph without storing or running it, and a cut one says so", async ({ built }) => {
  const app = await open(built, example("react"));
  await app.press("Share");
  const link = await app.page.getByLabel("Link").inputValue();
  const visitor = editor(await built.open(link.slice(built.url.length)));
  await visitor.node("think").waitFor();
  expect([await app.runs.count(), (await app.stored()).length]).toEqual([0, 1]);
  await visitor.press("Run");
  expect(await result(visitor)).toEqual({ answer: "About 6.6 times." });
  await visitor.page.goto(link.slice(0, -200));
  expect(await visitor.alert()).toContain("cut short");
});

test("a graph's limits above the defaults are honoured only once they have been accepted", async ({
  built,
}) => {
  const app = await open(built, { ...DOUBLE, limits: { maxHops: 9000 } });
  await app.press("Run");
  expect(await app.page.getByRole("dialog").innerText()).toContain("maxHops: 9000");
  await app.press("Allow and run");
  await app.status("Completed");
});

test("markup in names, labels, notes and values shows as text and loads nothing", async ({ built }) => {
  const markup = '<img src="/probe" onerror="alert(1)">';
  const requested = [];
  built.context.on("request", (request) => requested.push(request.url()));
  const app = await open(built, {
    name: markup,
    nodes: [
      { id: markup, type: "constant", label: markup, config: { value: markup } },
      { id: "note", type: "note", config: { markdown: markup } },
      { id: "out", type: "graphOut" },
    ],
    edges: [wire(markup, "value", "out")],
  });
  await app.select(markup);
  await app.press("Run");
  expect(await result(app)).toEqual({ output: markup });
  expect(await app.node(markup).innerText()).toContain(markup);
  expect([await app.page.locator("img").count(), requested.filter((url) => url.includes("probe"))]).toEqual([
    0,
    [],
  ]);
});

test("the editor works as an element on a page with no bundler, whose URL and keys it leaves alone", async ({
  built,
}) => {
  const app = editor(await built.open());
  await app.page.evaluate(async () => {
    await importUrl("/dist/lib/elements.js");
    document.body.innerHTML = '<button>Outside</button><tabloom-workbench store="mine"></tabloom-workbench>';
  });
  await app.button("New graph").waitFor();
  await app.import(DOUBLE);
  await app.select("double");
  await app.button("Outside").press("Backspace");
  await app.press("Run");
  expect([await result(app), app.page.url()]).toEqual([{ output: 42 }, `${built.url}/`]);
});

test("a host's node type is in the palette, has a form, and runs", async ({ built }) => {
  const app = await open(built);
  await app.page.evaluate(async () => {
    const { field } = await load();
    const greet = {
      type: "greet",
      palette: { title: "Greeting", about: "Greets someone", group: "Ours", config: { who: "world" } },
      outputs: ["value"],
      repeatable: true,
      configSchema: field.object({ who: field.name }),
      fields: { who: { label: "Whom to greet", kind: "prose" } },
      run: (_, { config }) => ({ value: `Hello, ${config.who}` }),
    };
    document.querySelector("tabloom-workbench").nodeTypes = [greet];
  });
  await app.add("Greeting", "hello");
  expect(await app.field("Whom to greet").inputValue()).toBe("world");
  await app.type("Whom to greet", "Ada");
  await app.add("Output", "end");
  await app.wire("hello", "value", "end", "value");
  await app.press("Run");
  expect(await result(app)).toEqual({ output: "Hello, Ada" });
});

test("a node in another spelling is shown in ours, and is saved in ours once it is changed", async ({
  built,
}) => {
  const config = { template: "Say {word}", profile: "fast" };
  const app = await open(built, { nodes: ["a", "b"].map((id) => ({ id, type: "llmCall", config })) });
  await app.select("a");
  expect(await app.field("Prompt").inputValue()).toBe("Say {word}");
  await app.type("Prompt", "Shout {{word}}");
  await poll(async () => (await app.stored())[0].nodes.map((node) => node.config)).toEqual([
    { prompt: "Shout {{word}}", model: "fast" },
    config,
  ]);
});

test("the fields inside a list's item have their own labels, and each is saved in its place", async ({
  built,
}) => {
  const config = { prompt: "Classify.", extractionSpec: [{ field: "intent", description: "bug or other" }] };
  const app = await open(built, { nodes: [{ id: "a", type: "prompt", config }] });
  await app.select("a");
  const item = app.inspector.getByRole("group", { name: "Extraction spec 1", exact: true });
  expect(await item.getByLabel("Field", { exact: true }).inputValue()).toBe("intent");
  await item.getByLabel("Description").fill("billing or other");
  await poll(async () => (await app.stored())[0].nodes[0].config.extractionSpec).toEqual([
    { field: "intent", description: "billing or other" },
  ]);
});
