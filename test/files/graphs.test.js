// Files as a graph's inputs. The models are scripted.
import { exportRun, Flow, importRun } from "tabloom";
import { expect, test } from "vitest";
import { png } from "../support/files/image.js";
import { folderOf, numberedLines, textFile } from "../support/files/text.js";
import { graph, input, output } from "../support/graphs.js";
import { js } from "../support/runs.js";

/** It says what it was asked, and how many images came with that. */
const echo = ({ messages }) => {
  const { content, attachments = [] } = messages.at(-1);
  return `${content} + ${attachments.filter((url) => url.startsWith("data:image/png;base64,")).length} images`;
};
const through = (node, port, out) =>
  graph({ file: input("file"), node, out: output("out") }, `file > node.${port}; node.${out} > out`);
const drive = (task, inputs, options) => {
  const flow = new Flow({ model: echo, ...options });
  return flow.drive(flow.start(task, { inputs }));
};
const shot = () => new File([png()], "shot.png");
const huge = () => new File(Array(12).fill(new Blob([numberedLines(500_000)])), "huge.log");

test.each([
  ["llmCall", "a text", () => textFile("a.txt", "one\r\ntwo"), "See one\ntwo + 0 images"],
  ["llmCall", "an image", shot, "See [image] + 1 images"],
  ["llmCall", "a list of images", () => [shot(), shot()], 'See ["[image]","[image]"] + 2 images'],
  ["prompt", "a text", () => textFile("a.txt", "one"), "See one + 0 images"],
  [
    "prompt",
    "a folder",
    () => folderOf("f", { "a.png": png(), "b.txt": "B" }),
    'See {"a.png":"[image]","b.txt":"B"} + 1 images',
  ],
])("%s is given %s", async (type, _, file, expected) => {
  const run = await drive(through([type, { prompt: "See {{doc}}" }], "doc", "text"), { file: await file() });
  expect(run.result(), run.failure?.message).toEqual({ out: expected });
});

test("a routed flow's templates and conditions read a file as its text", async () => {
  const flow = graph(
    { first: ["prompt", { prompt: "{{mail}} {{photo}}" }], urgent: ["prompt", { prompt: "urgent" }] },
    "first -> urgent",
    { entry: "first" },
  );
  flow.edges[0].condition = { in: ["ASAP", { var: "message.data.mail" }] };
  const run = await drive(flow, { mail: textFile("mail.txt", "Reply ASAP"), photo: shot(), unused: huge() });
  const texts = run.events.flatMap(({ type, outputs }) => (type === "node_ended" ? outputs.text : []));
  expect(texts).toEqual(["Reply ASAP [image] + 1 images", "urgent + 0 images"]);
});

test("a node of one's own gets text, on its wires and in its data", async () => {
  const nodeTypes = [{ type: "own", run: ({ doc }, { data }) => ({ value: [doc, data.file] }) }];
  const run = await drive(through("own", "doc", "value"), { file: textFile("a.txt", "A") }, { nodeTypes });
  expect(run.result()).toEqual({ out: ["A", "A"] });
});

test("a file that is too large for a prompt fails that node, and code and agents search it", async () => {
  const inputs = { file: huge() };
  const refused = await drive(through(["llmCall", { prompt: "{{doc}}" }], "doc", "text"), inputs);
  expect(refused.failure.message).toMatch(/"file" comes to 67.\d MB.*Give it to an agent or a code node/);
  const count = "(await grep({ pattern: '^line 7$', count: true })).count";
  const code = await drive(through(["code", { code: `return { value: ${count} }` }], "doc", "value"), inputs);
  const model = ({ messages }) =>
    js(`done([${count}, ${/INPUTS.doc: string; the file "file"/.test(messages[1].content)}])`);
  const agent = await drive(through(["agent", { prompt: "Count." }], "doc", "result"), inputs, { model });
  expect([code.result(), agent.result()]).toEqual([{ out: 12 }, { out: [12, true] }]);
});

test("a map goes through a folder's files, lists those that were not read, and goes on after an import", async () => {
  const subgraph = graph(
    {
      item: input("item"),
      path: input("path"),
      work: ["code", { code: "return { value: inputs.path + ': ' + inputs.text }" }],
      out: output(),
    },
    "item > work.text; path > work.path; work > out",
  );
  const file = await folderOf("docs", { "a.txt": "A", "deep/b.txt": "B", "c.bin": new Uint8Array(9) });
  const run = await drive(through(["map", { subgraph }], "items", "results"), { file });
  expect(run.result()).toEqual({ out: ["a.txt: A", "deep/b.txt: B"] });
  expect(run.failedItems).toMatchObject([{ message: expect.stringContaining('"file/c.bin" was not read') }]);
  expect((await new Flow().drive((await importRun(await exportRun(run))).at(1))).result()).toEqual(
    run.result(),
  );
});

test("a conversation's prompt refuses what it cannot hold as text", async () => {
  const chat = graph({ chat: ["chat", { prompt: "Know {{doc}}" }] }, "", { entry: "chat" });
  const model = ({ messages }) => messages[0].content;
  expect((await drive(chat, { doc: textFile("a.txt", "A") }, { model })).reply).toContain("Know A");
  expect((await drive(chat, { doc: shot() }, { model })).failure.message).toContain("{{doc}} is an image");
  expect((await drive(chat, { doc: huge() }, { model })).failure.message).toContain("too large for a prompt");
});

test("a code node can pick among images, and hand one on", async () => {
  const flow = graph(
    {
      file: input("file"),
      pick: ["code", { code: "return { value: inputs.value[1] }" }],
      ask: ["llmCall", { prompt: "See {{doc}}" }],
      out: output("out"),
    },
    "file > pick; pick > ask.doc; ask.text > out",
  );
  expect((await drive(flow, { file: [shot(), shot()] })).result()).toEqual({ out: "See [image] + 1 images" });
});

test("a template that shows all the data shows a file's text", async () => {
  const flow = graph(
    { first: ["prompt", { prompt: "{{message.data}}" }], out: output("out") },
    "first.text > out",
    { entry: "first" },
  );
  expect((await drive(flow, { mail: textFile("m.txt", "Hi") })).result()).toEqual({
    out: '{"mail":"Hi"} + 0 images',
  });
});

test("a graph's inputs are opened once, and not for each node", async () => {
  const seen = new Set();
  const nodeTypes = [{ type: "own", run: (_, { data }) => void seen.add(data.docs).add(data.rows) }];
  await drive(
    graph({ a: "own", b: "own", c: "own" }),
    { docs: [textFile("a.txt", "A")], rows: [{ id: 1 }] },
    { nodeTypes },
  );
  expect([...seen]).toEqual([["A"], [{ id: 1 }]]);
});
