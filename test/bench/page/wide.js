// Each feature of the library, at a size. It prepares, then gives the function to time, which checks its own result.
import {
  exportRun,
  Flow,
  importGraph,
  importRun,
  openStore,
  quickJs,
  validateGraph,
} from "/dist/lib/tabloom.js";
import { check, compute, logOf, range } from "./common.js";
import { agent, launch, node, nodeTypes, TASKS, UNBOUNDED, wire } from "./tasks.js";

const flowOf = async (options) =>
  new Flow({ ...UNBOUNDED, nodeTypes, store: await openStore(), runtime: quickJs(), ...options });

/** A task from start to end, with nothing warm. */
const whole = (taskOf) => async (size) => {
  const { task, inputs, expected, ...options } = await taskOf(size);
  const flow = await flowOf(options);
  return async () => {
    const result = await flow.run(task, { inputs });
    check(result?.output ?? result, expected);
  };
};

/** What is done with a finished run, in a page that has it only on disk. */
const afterwards = (taskOf, work) => async (size) => {
  const { task, inputs, expected, ...options } = await taskOf(size);
  const first = await flowOf(options);
  const { id } = await first.drive(first.start(task, { inputs }));
  return async () => {
    const store = await openStore();
    const result = (await work(await store.load(id), await flowOf({ ...options, store }))).result();
    check(result?.output ?? result, expected);
  };
};

const lastStepsAgain = (run, flow) => flow.drive(run.at(run.steps - 2));
const throughArchive = async (run) => importRun(await exportRun(run));
const heavyCells = (count) => agent((turn) => (turn < count ? compute(100_000) : "done(result)"), 50_000);

export const FEATURES = {
  "First answer, with QuickJS still to fetch": [[1], whole(TASKS.agentTurns)],
  "A new chain, nodes": [[1000, 10_000], whole(TASKS.chain)],
  "A new fan-out and join, nodes": [[1000, 10_000], whole(TASKS.fan)],
  "A loop, iterations": [[10_000, 100_000], whole(TASKS.loop)],
  "Map, items": [
    [1000, 10_000],
    whole((size) => {
      const subgraph = {
        nodes: [node("item", "graphIn"), node("inc"), node("end", "graphOut")],
        edges: [wire("item", "inc"), wire("inc", "end")],
      };
      const nodes = [
        node("items", "graphIn"),
        { ...node("map", "map"), subgraph },
        node("last", "last"),
        node("end", "graphOut"),
      ];
      const edges = [
        wire("items", "map", "items"),
        wire("map", "last", "value", "results"),
        wire("last", "end"),
      ];
      const last = { type: "last", repeatable: true, run: ({ value }) => ({ value: value.at(-1) }) };
      return {
        task: { nodes, edges },
        nodeTypes: [...nodeTypes, last],
        inputs: { input: range(size) },
        expected: size,
      };
    }),
  ],
  "Import and validate a graph, nodes": [
    [1000, 10_000],
    (size) => {
      const text = JSON.stringify(TASKS.fan(size).task);
      return () => check(validateGraph(importGraph(text), { nodeTypes }).length, 0);
    },
  ],
  "Routed hops": [[100, 1000], whole(TASKS.hops)],
  "Conversation turns, each awaited": [
    [50, 500],
    async (size) => {
      const { task, model } = TASKS.conversation();
      const flow = await flowOf({ model });
      return async () => {
        let run = flow.start(task);
        for (const turn of range(size)) run = await flow.send(run, `Message ${turn}`);
        check(run.reply, `${2 * size}`);
      };
    },
  ],
  "Streamed chunks": [
    [10_000, 100_000],
    async (size) => {
      const { model, chunks } = TASKS.stream(size);
      const flow = await flowOf({ model });
      let heard = "";
      flow.subscribe(({ type, text }) => {
        if (type === "token") heard += text;
      });
      return async () => check((await flow.run("Root.")) + heard, 1 + chunks.join(""));
    },
  ],
  "Sub-agents of two turns": [[1000, 10_000], whole(TASKS.subAgents)],
  "Tool calls with side effects, in one cell": [
    [1000, 10_000],
    whole((size) => ({
      ...agent(() => `done((await Promise.all(Array.from({ length: ${size} }, () => one()))).length)`, size),
      tools: [{ name: "one", description: "", run: () => 1 }],
    })),
  ],
  "Store and search an input, MB": [[10, 100], whole(TASKS.search)],
  "Store and sum a table, rows": [
    [10_000, 100_000],
    whole((size) =>
      agent(() => "done(INPUTS.rows.reduce((sum, row) => sum + row.count, 0))", size, {
        rows: range(size).map((id) => ({ id, name: `Zoë ${id}`, tags: ["a", "b"], count: 1 })),
      }),
    ),
  ],
  "Split an input among 1,000 sub-agents, MB": [
    [4, 40],
    whole(async (size) => {
      const parts = launch(1000, `{ log: INPUTS.log.slice(n * ${size}e3, (n + 1) * ${size}e3) }`);
      return agent(
        (_, isChild) => (isChild ? "done(INPUTS.log.split('level=ERROR').length - 1)" : parts),
        size * 10,
        { log: await logOf(size) },
      );
    }),
  ],
  "Reopen an agent and take its last turn again, turns": [
    [100, 1000],
    afterwards(TASKS.agentTurns, lastStepsAgain),
  ],
  "Reopen a loop and take its last steps again, iterations": [
    [3000, 30_000],
    afterwards(TASKS.loop, lastStepsAgain),
  ],
  "Reopen and branch behind an input, MB": [[10, 100], afterwards(TASKS.search, lastStepsAgain)],
  "Rewind one turn behind heavy cells, five times, cells": [
    [1, 10],
    async (size) => {
      const { task, model, expected } = heavyCells(size);
      const flow = await flowOf({ model });
      const run = await flow.drive(flow.start(task));
      return async () => {
        for (const _ of range(5)) check((await lastStepsAgain(run, flow)).result(), expected);
      };
    },
  ],
  "Export and import an input, MB": [[4, 40], afterwards(TASKS.search, throughArchive)],
  "Export and import sub-agents": [[100, 1000], afterwards(TASKS.subAgents, throughArchive)],
  "List runs": [
    [100, 1000],
    async (size) => {
      const [store, flow] = [await openStore(), new Flow()];
      await Promise.all(range(size).map((n) => store.save(flow.start(`Task ${n}`))));
      return async () => check((await (await openStore()).list()).length, size);
    },
  ],
};

export const prepare = (title, size) => FEATURES[title][1](size);
