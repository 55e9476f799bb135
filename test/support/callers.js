// Every way to call a model, so that one fault can be tried on them all. The models are scripted.
import { Flow } from "tabloom";
import { constant, graph, output, typesOf } from "./graphs.js";
import { js } from "./scripted.js";

export const refusal = (status, message = "No.") => Object.assign(new Error(message), { status });
export const limited = (wait = "1ms") => refusal(429, `Rate limit reached. Please try again in ${wait}.`);
export const tooLong = () => refusal(400, "This model's maximum context length is 10 tokens.");
export const totalOf = ({ usage }) => usage.inputTokens + usage.outputTokens;
export const asking = (content) => ({ messages: [{ role: "user", content }] });

/**
 * A model that passes each prompt with `Q:<word>` in it to `answer(word, request)`. An agent whose task that is gives
 * the answer as its result. The root agent otherwise runs `cells`, and then the last one again. `model.asked` has the words.
 */
export function answering(answer, cells = []) {
  async function model(request) {
    const { messages } = request;
    const isAgent = /persistent REPL/.test(messages[0].content);
    const task = isAgent ? messages[1] : messages.findLast(({ role }) => role === "user");
    const [, word] = /^Q:(\w+)/.exec(task.content) ?? [];
    if (word === undefined) {
      model.told.push(messages.at(-1).content);
      const turn = messages.filter(({ role }) => role === "assistant").length;
      return { text: js(cells[turn] ?? cells.at(-1)), usage: { inputTokens: 0, outputTokens: 0 } };
    }
    model.asked.push(word);
    const given = await answer(word, request);
    if (given instanceof Error) throw given;
    const reply = typeof given === "string" ? { text: given } : given;
    return isAgent && reply.text ? { ...reply, text: js(`done(${JSON.stringify(reply.text)})`) } : reply;
  }
  return Object.assign(model, { asked: [], told: [] });
}

export const mapOver = (items, node, handle = "text") =>
  graph(
    {
      items: constant(items),
      each: {
        type: "map",
        subgraph: graph(
          { in: ["graphIn", { portName: "item" }], n: node, out: output() },
          `in > n.item; n.${handle} > out`,
        ),
      },
      out: output(),
    },
    "items > each.items; each.results > out",
  );

const alone = (node, handle) => graph({ n: node, out: output() }, `n.${handle} > out`);
const outputOf = (run) => run.result()?.output;

/** Each asks "Q:x" once. Where code could swallow an error and answer without the reply, it tries to. */
const CALLERS = {
  "an agent's turn": { task: "Q:x" },
  "a query": { cells: ["done(await llm_query('Q:x').catch(() => 'swallowed'))"] },
  "a child": { cells: ["done(String((await launch_subagents([{ query: 'Q:x' }]))[0]))"] },
  "an llmCall": { task: alone(["llmCall", { template: "Q:x" }], "text"), read: outputOf },
  "a custom node": { task: alone("custom", "value"), read: outputOf },
  "an agent node": { task: alone(["agent", { query: "Q:x" }], "result"), read: outputOf },
  "a hop": { task: graph({ n: ["prompt", { content: "Q:x" }] }, "", { entry: "n" }) },
  "a chat turn": {
    task: graph({ n: ["chat", { prompt: "Talk." }] }, "", { entry: "n", requiresUserMessage: true }),
    read: (run) => run.reply,
  },
  "a map": { task: mapOver(["x"], ["llmCall", { template: "Q:{item}" }]), read: (run) => outputOf(run)?.[0] },
};
export const EVERY_CALLER = Object.keys(CALLERS);

const custom = async (_, { model }) => ({
  value: await model(asking("Q:x")).then(
    ({ text }) => text,
    () => "swallowed",
  ),
});

/** `go` starts a run and drives it, and `read` gives what the model's reply has become. */
export function callerOf(name, answer, options) {
  const { task = "Go.", cells, read = (run) => run.result() } = CALLERS[name];
  const model = answering(answer, cells);
  const flow = new Flow({ model, nodeTypes: typesOf({ custom }), ...options });
  const drive = (run, more) =>
    task.requiresUserMessage ? flow.send(run, "Q:x", more) : flow.drive(run, more);
  return {
    flow,
    model,
    read,
    drive,
    start: (more) => flow.start(task, more),
    go: (more) => drive(flow.start(task), more),
  };
}

/** Drives an agent with these cells, whose queries and children `answer` replies to. */
export async function driveCells(cells, answer, options) {
  const model = answering(answer, cells);
  const flow = new Flow({ model, ...options });
  return { flow, model, run: await flow.drive(flow.start("Go.")) };
}

/** A cell's code for the prompts "Q:0" and on. */
export const prompts = (count) => `Array.from({ length: ${count} }, (_, i) => "Q:" + i)`;
