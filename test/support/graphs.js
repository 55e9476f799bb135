import { Flow } from "tabloom";
import { afterTicks } from "./waiting.js";

export * from "./graph-notation.js";

/** Node types from functions, or from objects of their fields. They are repeatable unless they say otherwise. */
export function typesOf(types) {
  return Object.entries(types).map(([type, given]) => ({
    type,
    repeatable: true,
    ...(typeof given === "function" ? { run: given } : given),
  }));
}

const COMMON = {
  pass: (inputs) => inputs,
  all: (inputs) => ({ value: inputs }),
  inc: ({ value = 0 }) => ({ value: value + 1 }),
  slow: (inputs, { config }) => afterTicks(config.ticks ?? 30, inputs),
  atLeast: ({ value }, { config }) => ({ value: value >= config.n }),
};

export const flowWith = (types = {}, options = {}) =>
  new Flow({ nodeTypes: typesOf({ ...COMMON, ...types }), ...options });

export async function walk(given, { types, inputs, ...options } = {}) {
  const flow = flowWith(types, options);
  return { flow, run: await flow.drive(flow.start(given, { inputs })) };
}

export async function outcome(given, options) {
  const { run } = await walk(given, options);
  return run.failure ?? run.result();
}

export const linesOf = (run, id, status = "fired") =>
  run.log.filter((line) => line.nodeId === id && line.status === status);
export const valuesOf = (run, id) => linesOf(run, id).map(({ outputs }) => outputs.value);
