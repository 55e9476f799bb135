import { Flow } from "tabloom";
import { expect, test, vi } from "vitest";
import { freshStore, observationOf, play, scripted, spyTool } from "../support/runs.js";
import { afterTicks } from "../support/waiting.js";

const twoAsk = {
  root: ["done(await launch_subagents(['a', 'b', 'c'].map((name) => ({ name, query: 'q' }))))"],
  "root.c": ["done('no question')"],
  "*": [({ agentId }) => `await count(); done(await ask_user('Who is ${agentId}?'))`],
};

test("two agents ask; after a reload each gets its own answer, and a call before the pause is not repeated", async () => {
  const store = await freshStore();
  const count = spyTool("count");
  const options = { askUser: true, tools: [count] };
  const { run } = await play(twoAsk, { ...options, store });
  expect([run.status, run.finished, run.agents.at(-1).phase]).toEqual(["WAITING", false, "done"]);
  expect(run.questions.map(({ args }) => args)).toEqual(["Who is root.a?", "Who is root.b?"]);

  const reopened = await freshStore(store.name);
  const flow = new Flow({ model: scripted(twoAsk), ...options, store: reopened });
  let view = await reopened.load(run.id);
  expect(await flow.step(view)).toBe(view);
  await expect(flow.send(view, "Which?")).rejects.toThrow("run.answer()");
  view = await flow.drive(view.answer(view.questions[1], "Bea"));
  expect([view.status, view.questions.length]).toEqual(["WAITING", 1]);
  view = await flow.send(view, "Al");
  expect([view.id, view.result(), count.calls.length]).toEqual([run.id, ["Al", "Bea", "no question"], 2]);
});

test("a question can be answered while the run is being driven", async () => {
  const gate = Promise.withResolvers();
  const model = scripted([
    "done(await Promise.all([slow(), ask_user('Well?').then((answer) => open({ answer }))]))",
  ]);
  const tools = [spyTool("slow", () => gate.promise), spyTool("open", ({ answer }) => gate.resolve(answer))];
  const flow = new Flow({ model, askUser: true, tools });
  const start = flow.start("q");
  const driving = flow.drive(start);
  await vi.waitFor(() => expect(start.latest.questions).toHaveLength(1), 10_000);
  start.latest.answer(start.latest.questions[0], "yes");
  expect((await driving).result()).toEqual(["yes", null]);
});

test("ask_user is offered only where the host can answer", async () => {
  expect((await observationOf("await ask_user('Hello?')")).content).toContain("Nobody can answer");
  expect((await play(["done()"])).model.requests[0].messages[0].content).not.toContain("ask_user");
});

test("a tool that needs approval runs only once it has it", async () => {
  const pay = spyTool("pay", () => "paid", { needsApproval: true });
  const { run, flow } = await play(["done(await pay({ euros: 5 }).catch((e) => e.message))"], {
    tools: [pay],
  });
  expect(run.questions).toMatchObject([
    { kind: "approval", name: "pay", args: { euros: 5 }, agentId: "root" },
  ]);

  const declined = await flow.drive(run.answer(run.questions[0], "too dear"));
  expect([declined.result(), pay.calls]).toEqual(["The user declined this call of pay: too dear", []]);
  const approved = await flow.drive(run.answer(run.questions[0], true));
  expect([approved.result(), pay.calls]).toEqual(["paid", [{ euros: 5 }]]);
});

test("a waiting run can be cancelled and taken up again, or be given its answer by force", async () => {
  const { run, flow } = await play(["var kept = 1; done(await ask_user('Well?'))"], { askUser: true });
  const cancelled = await flow.drive(run, { signal: AbortSignal.abort() });
  expect(cancelled.status).toBe("CANCELLED");
  const again = await flow.retry(cancelled);
  expect([again.status, again.questions]).toEqual(["WAITING", run.questions]);
  expect((await flow.send(again, "yes")).result()).toBe("yes");
  expect(
    (
      await flow.drive(run.inject({ target: "root", event: { type: "exec_action", code: "done(kept)" } }))
    ).result(),
  ).toBe(1);
});

test("an approval given as the cell parks runs the tool", async () => {
  const results = [];
  for (let ticks = 0; ticks < 6; ticks++) {
    const pay = spyTool("pay", () => afterTicks(5, "paid"), { needsApproval: true });
    const flow = new Flow({ model: scripted(["done(await pay().catch((e) => e.code))"]), tools: [pay] });
    flow.subscribe(async ({ event, run }) => {
      if (event?.type !== "scope_parked") return;
      for (let i = 0; i < ticks; i++) await null;
      run.latest.answer(run.questions[0], true);
    });
    results.push((await flow.drive(flow.start("q"))).result());
  }
  expect(results).toEqual(Array(6).fill("paid"));
});
