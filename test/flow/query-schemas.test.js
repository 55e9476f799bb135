import { Flow } from "tabloom";
import { expect, test } from "vitest";
import { driveCells, prompts, refusal, totalOf } from "../support/callers.js";
import { freshStore, js } from "../support/runs.js";

const SCHEMA = '{ type: "object", properties: { n: { type: "number" } }, required: ["n"] }';
const query = (schema = SCHEMA) => `llm_query("Q:x", { output_schema: ${schema} })`;

/** A scripted agent with one cell, whose queries get these replies in turn. */
function replying(cell, ...replies) {
  function model({ messages }) {
    if (messages[0].role === "system") return { text: js(cell), usage: { inputTokens: 0, outputTokens: 0 } };
    const reply = replies[model.prompts.push(messages) - 1];
    if (reply instanceof Error) throw reply;
    return {
      usage: { inputTokens: 90, outputTokens: 10 },
      ...(typeof reply === "string" ? { text: reply } : reply),
    };
  }
  return Object.assign(model, { prompts: [] });
}

test.each([
  ['{"n":1}', SCHEMA, { n: 1 }],
  ['<think>{"n":0}</think>Here it is:\n```json\n{"n":1}\n```\nAnything else?', SCHEMA, { n: 1 }],
  ["late\n", '{ enum: ["late", "fine"] }', "late"],
  ['"7"', '{ type: "string" }', "7"],
  ["null", "{}", null],
])("the reply %j is a checked value at once", async (reply, schema, value) => {
  const model = replying(`done([await ${query(schema)}])`, reply);
  expect([await new Flow({ model }).run("Go."), model.prompts.length]).toEqual([[value], 1]);
});

test("a reply that does not fit is repaired once, and both are paid for", async () => {
  const model = replying(`done(await ${query()})`, '{"n":"one"}', '{"n":1}');
  const flow = new Flow({ model });
  const run = await flow.drive(flow.start("Go."));
  expect([run.result(), totalOf(run), run.failedItems]).toEqual([{ n: 1 }, 200, []]);
  expect(model.prompts[0][0].content).toContain('"required":["n"]');
  expect(model.prompts[1].at(-1).content).toMatch(/\/n: .*number/);
  expect([await flow.run("Go.", { reuse: run }), model.prompts.length]).toEqual([{ n: 1 }, 2]);
});

test.each([
  ["mismatch", ["One.", '[{"n":1},{"n']],
  ["truncated", [{ text: '{"n":1}', truncated: true }]],
])("a reply that cannot be used is the fault %s", async (fault, replies) => {
  const model = replying(
    `var got = got ?? await ${query()}.catch(({ fault }) => fault); done(got)`,
    ...replies,
  );
  expect(await new Flow({ model }).run("Go.")).toBe(fault);
});

test("an empty reply is no result, and is one failed item of its batch", async () => {
  const cells = [
    `var got = await llm_query_batched(${prompts(2)})`,
    "done(got.map((one) => one.fault ?? one))",
  ];
  const { run } = await driveCells(cells, (word) => (word === "0" ? "yes" : " "));
  expect([run.result(), run.failedItems.map(({ index }) => index)]).toEqual([["yes", "empty"], [1]]);
});

test("a reload between a reply and its repair does not pay for the reply again", async () => {
  const store = await freshStore();
  const model = replying(`done(await ${query()})`, "One.", refusal(401), '{"n":1}');
  const flow = new Flow({ model, store });
  const { id } = await flow.drive(flow.start("Go."));
  const run = await new Flow({ model, store }).retry(await store.load(id));
  expect([run.result(), model.prompts.map(({ length }) => length), totalOf(run)]).toEqual([
    { n: 1 },
    [1, 3, 3],
    200,
  ]);
});

test("a reply that was repaired is not given to the same query again", async () => {
  const model = replying(`done([await ${query()}, await ${query()}])`, "Sorry.", '{"n":1}', '{"n":2}');
  await new Flow({ model }).run("Go.");
  expect(model.prompts.map(({ length }) => length)).toEqual([1, 3, 1]);
});

test.each(['{ $ref: "#/no" }', '{ type: "strin" }'])(
  "the schema %s is refused before any call",
  async (schema) => {
    const model = replying(`done(await ${query(schema)}.catch(String))`);
    expect([await new Flow({ model }).run("Go."), model.prompts]).toEqual([
      expect.stringContaining("cannot work"),
      [],
    ]);
  },
);
