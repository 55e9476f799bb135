import { exportRun, Flow, importRun } from "tabloom";
import { expect, test } from "vitest";
import { freshStore, play, scripted, spyTool } from "../support/runs.js";

const CELL = ["done(await pay({ euros: 5 }).catch((error) => error.code))"];
const place = ({ agentId, scope, call }) => ({ agentId, scope, call });
const made = (asked) => ({ ...place(asked), name: "pay", args: { euros: 5 } });

/** A run that waits for approval, with these events added, as another person gets it. */
async function handedOver(drafts, more) {
  const pay = spyTool("pay", () => "paid", { needsApproval: true, ...more });
  const { run } = await play(CELL, { tools: [pay] });
  const [asked] = run.questions;
  run.journal.append([...drafts(asked), { type: "call_answered", ...place(asked), answer: true }]);
  const store = await freshStore();
  const imported = await importRun(await exportRun(run.latest));
  await store.save(imported);
  const flow = new Flow({ model: scripted(CELL), tools: [pay], store: await freshStore(store.name) });
  return { pay, flow, run: await flow.drive(await (await freshStore(store.name)).load(imported.id)) };
}

test.each([
  ["was approved", () => [], {}],
  [
    "was approved and begun, and is repeatable",
    (asked) => [{ type: "call_started", ...made(asked) }],
    { repeatable: true },
  ],
  ["was asked about twice", (asked) => [{ type: "call_asked", kind: "approval", ...made(asked) }], {}],
])("a call that %s elsewhere waits for the word of whoever imports it", async (_, drafts, more) => {
  const { pay, flow, run } = await handedOver(drafts, more);
  expect([run.status, pay.calls]).toEqual(["WAITING", []]);
  expect(run.questions).toMatchObject([{ kind: "approval", name: "pay", args: { euros: 5 } }]);
  const approved = await flow.drive(run.answer(run.questions[0], true));
  expect([approved.result(), pay.calls]).toEqual(["paid", [{ euros: 5 }]]);
});

test("whoever imports an approved call may decline it", async () => {
  const { pay, flow, run } = await handedOver(() => []);
  const declined = await flow.drive(run.answer(run.questions[0], false));
  expect([declined.result(), pay.calls]).toEqual(["DECLINED", []]);
});

test("a side effect that was begun elsewhere is not asked about, and not started", async () => {
  const { pay, run } = await handedOver((asked) => [
    { type: "call_started", ...made(asked), sideEffect: true },
  ]);
  expect([run.result(), pay.calls]).toEqual(["OUTCOME_UNKNOWN", []]);
});

test("an answer to no question approves nothing", async () => {
  const pay = spyTool("pay", () => "paid", { needsApproval: true });
  const { run, flow } = await play(CELL, { tools: [pay] });
  const [asked] = run.questions;
  const journal = run.journal.fork(run.events.indexOf(asked));
  journal.append([{ type: "call_answered", ...place(asked), answer: "anything" }]);
  const driven = await flow.drive(await importRun(await exportRun(new run.constructor(journal))));
  expect([driven.questions.length, pay.calls]).toEqual([1, []]);
});
