// Tabloom's form of each piece of work: a graph or a query, with a scripted model that answers at once.
import { js } from "../../support/scripted.js";
import {
  CHILD_CELLS,
  compute,
  countingCell,
  kilobyte,
  logOf,
  range,
  search,
  sumOfChildren,
} from "./common.js";

export const nodeTypes = [
  { type: "inc", repeatable: true, run: ({ value = 0 }) => ({ value: value + 1 }) },
  { type: "count", repeatable: true, run: (inputs) => ({ value: Object.keys(inputs).length }) },
  {
    type: "say",
    repeatable: true,
    run(_, context) {
      const { messages, add } = context.transcript("chat");
      add({ role: "assistant", content: kilobyte(messages.length) });
      return { value: messages.length + 1 };
    },
  },
];

export const wire = (source, target, targetHandle = "value", sourceHandle = "value") => ({
  source: `${source}`,
  target: `${target}`,
  sourceHandle,
  targetHandle,
});
export const node = (id, type = "inc", config = {}) => ({ id: `${id}`, type, config });

const looped = (type, n) => ({
  step_budget: n,
  nodes: [
    node("seed", "constant", { value: 0 }),
    node("in", "iterIn", { pairedWith: "out" }),
    node("body", type),
    node("out", "iterOut", { pairedWith: "in", ports: [{ name: "x" }] }),
    node("end", "graphOut"),
  ],
  edges: [
    wire("seed", "in", "iterout_x"),
    wire("in", "body", "value", "iterout_x"),
    wire("body", "out", "x"),
    wire("out", "end", "value", "final_x"),
  ],
});

/** `cellFor` is given the turn, and whether a sub-agent asks. */
export const agent = (cellFor, expected, inputs) => ({
  task: "Root.",
  inputs,
  expected,
  model: ({ messages }) => js(cellFor(messages.length / 2 - 1, messages[1].content.startsWith("Child."))),
});

export const launch = (count, inputs = "{ n }") =>
  `const all = await launch_subagents(Array.from({ length: ${count} }, (_, n) => ({ query: "Child.", inputs: ${inputs} })));
   done(all.reduce((a, b) => a + b))`;

export const TASKS = {
  chain: (n) => ({
    task: {
      nodes: [...range(n).map((id) => node(id)), node(n, "graphOut")],
      edges: range(n).map((id) => wire(id, id + 1)),
    },
    expected: n,
  }),
  loop: (n) => ({ task: looped("inc", n), expected: n }),
  fan: (n) => ({
    task: {
      nodes: [
        node("start"),
        ...range(n).map((id) => node(id)),
        node("join", "count"),
        node("end", "graphOut"),
      ],
      edges: [
        ...range(n).flatMap((id) => [wire("start", id), wire(id, "join", `${id}`)]),
        wire("join", "end"),
      ],
    },
    expected: n,
  }),
  turns: (n) => ({ task: looped("say", n), expected: n }),
  compute: (rows) => agent(() => `${compute(rows)} done(result)`, rows / 2),
  search: async (megabytes) =>
    agent(() => `${search("INPUTS.log")} done(result)`, megabytes * 10, { log: await logOf(megabytes) }),
  agentTurns: (n) => agent((turn) => `${countingCell(turn)}${turn === n - 1 ? "; done(result)" : ""}`, n - 1),
  subAgents: (n) =>
    agent(
      (turn, isChild) =>
        isChild ? `${CHILD_CELLS("INPUTS.n")[turn]}${turn ? "; done(result)" : ""}` : launch(n),
      sumOfChildren(n),
    ),
  heavyChildren: (n) =>
    agent((_, isChild) => (isChild ? `${compute(50_000)} done(result)` : launch(n)), n * 25_000),
  hops: (n) => ({
    task: {
      entry: "count",
      nodes: [
        node("count", "prompt", {
          content: "From {{n}}.",
          extractionSpec: [{ field: "n", shape: "number" }],
        }),
      ],
      edges: [
        {
          source: "count",
          target: "count",
          name: "next",
          condition: { "<": [{ var: "message.data.n" }, n] },
        },
      ],
    },
    model: ({ messages }) => JSON.stringify({ n: Number(/From (\d*)/.exec(messages[0].content)[1]) + 1 }),
    expected: JSON.stringify({ n }),
  }),
  conversation: () => ({
    task: { nodes: [node("talk", "chat", { prompt: "Count." })], entry: "talk", requiresUserMessage: true },
    model: ({ messages }) => `${messages.length}`,
  }),
  /** Its chunks come fifty to a network packet. */
  stream(n) {
    const chunks = range(n).map((chunk) => (chunk % 40 ? (chunk % 9 ? "word " : "**so** ") : "\n\n"));
    async function model({ onToken }) {
      for (const [index, chunk] of chunks.entries()) {
        if (index % 50 === 0) await scheduler.postTask(() => {});
        onToken(chunk);
      }
      return `${chunks.join("")}\n${js("done(1)")}`;
    }
    return { task: "Root.", expected: 1, model, chunks };
  },
};

/** No limit is what is measured. */
export const UNBOUNDED = { maxIters: 1e5, limits: { tokens: 1e12, agents: 1e5, maxHops: 1e5, actions: 1e5 } };
