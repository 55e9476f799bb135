// Histories that outgrow a model's context. The models are scripted, and their notes say nothing of use.
import { Flow } from "tabloom";
import { expect } from "vitest";
import { graph } from "./graphs.js";
import { freshStore, js } from "./runs.js";

export const SMALL = { contextTokens: 8192 };
export const NOTES = { when: "about to lose the turns", text: "They talked." };
export const TALK = graph({ n: ["chat", { prompt: "Talk." }] }, "", {
  entry: "n",
  requiresUserMessage: true,
});
export const filler = (words) => "and so on ".repeat(words / 3);
export const summariesOf = ({ events }) =>
  events.flatMap((event) => event.summary ?? event.transcript?.summary ?? []);
export const refusalsOf = async (server) =>
  (await server.requests()).filter(
    ({ refusal }) => refusal && !JSON.stringify(refusal).includes("reasoning_content"),
  ).length;
export const lastPromptOf = async (server) => JSON.stringify((await server.requests()).at(-1).body);

/** Sends follow-ups. Every `reloadEvery` of them, a new Flow takes the run up from the store. */
export async function sendMany(model, first, count, reloadEvery = Infinity) {
  // A thousand prompts of a few thousand tokens each are more than the default budget.
  const options = { model, store: await freshStore(), limits: { tokens: 10_000_000 } };
  let flow = new Flow(options);
  let run = await first(flow);
  for (let turn = 1; turn <= count; turn++) {
    if (turn % reloadEvery === 0) [flow, run] = [new Flow(options), await options.store.load(run.id)];
    run = await flow.send(run, `Question ${turn}, ${filler(30)}?`);
    expect(run.failure).toBeUndefined();
  }
  return { flow, run };
}

/** The replies of a conversation whose first has a figure worth keeping, and how it is opened. */
export const CONVERSATION = {
  replies: [NOTES, "The total is 48,213.", `Well, ${filler(90)}.`],
  open: (flow) => flow.send(flow.start(TALK), "What is the total?"),
};

/** The same for an agent: its first reply, and each later one. */
export const AGENT = {
  first: js("var ledger = [40000, 8213]; done('The total is ' + (ledger[0] + ledger[1]) + '.')"),
  later: js(`var asked = (asked ?? 0) + 1; print("${filler(120)}"); done("Answer " + asked + ".")`),
  open: (flow) => flow.drive(flow.start("What is the total?")),
};
