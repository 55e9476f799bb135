import * as v from "valibot";
import type { Inputs } from "../agent/given-inputs";
import type { PromptBuilder } from "../agent/prompt/prompt-builder";
import type { Clock } from "../base/clock";
import type { Json } from "../base/json";
import * as is from "../base/options";
import type { AgentLimits, AgentOptions, Limits } from "../contracts/limits";
import type { Message, Schema } from "../contracts/model";
import { EFFORTS } from "../contracts/model";
import type { AnyTool } from "../contracts/tool";
import { READERS } from "../files/read-input";
import type { Reader } from "../files/reader";
import type { ModelSource } from "../model/config";
import type { NodeTypeSource } from "../nodes/registry";
import { Run } from "../run/run";
import type { Runtime } from "../sandbox/runtime";
import type { Store } from "../store/store";
import { LIMIT_NAMES } from "./ceilings";

/** A provider's model, a language model of the AI SDK, a function, or another `Flow`. */
export type Model = ModelSource | { chat(messages: readonly Message[]): Promise<Json> };

/** The models, tools and limits of a `Flow`. */
export interface FlowOptions extends Partial<AgentLimits>, AgentOptions {
  model?: Model;
  /** Further models, which runs, sub-agents and queries pick by name. */
  models?: Record<string, Model>;
  /** Without one, runs live in memory. */
  store?: Store;
  tools?: readonly AnyTool[];
  /** Readers for further kinds of file. They go before Tabloom's own. */
  readers?: readonly Reader[];
  nodeTypes?: readonly NodeTypeSource[];
  runtime?: Runtime;
  /** The clock for a run's time limit, model timeouts, waits before a call is tried again, timers in code, and schedules. By default the system's. */
  clock?: Clock;
  promptBuilder?: PromptBuilder;
  /** A new run's limits, and ceilings on those that a saved run carries. */
  limits?: Limits;
  /** Model calls, tool calls and cells in flight in one run. By default 8. */
  maxConcurrency?: number;
  /** Lets each sub-agent go on at its own pace, where by default all move in rounds. */
  eagerChildren?: boolean;
  /** Offers agents `ask_user`. Set it if you show `run.questions` to someone. */
  askUser?: boolean;
}

/** What a new run starts with. */
export interface StartOptions {
  /** JSON values and files. The model is shown only their names, types and sizes. */
  inputs?: Inputs;
  /** What the workspace holds at the start, by path. */
  files?: Record<string, string>;
  /** The shape that the result must have. */
  outputSchema?: Schema;
  /** A name in `models`. */
  model?: string;
  /** The run acts for the user, and so reaches private memories. */
  asSelf?: boolean;
  /** An earlier run. A model call that is the same as one of its own takes its reply, and costs nothing. */
  reuse?: Run;
}

/** How a run is driven. */
export interface DriveOptions {
  /** Aborting it gives a `CANCELLED` run. */
  signal?: AbortSignal;
  /** Takes the place of the Flow's own setting. */
  eagerChildren?: boolean;
  /** The run pauses once before each firing of the nodes with these ids, and before each cell of such agents. */
  breakpoints?: Pick<ReadonlySet<string>, "has">;
}

/** How a user's message is sent. */
export interface SendOptions extends DriveOptions {
  /** Images and files, for a conversation. */
  attachments?: readonly (Blob | string)[];
  /** Further inputs, for an agent. Each takes the place of an earlier one of its name. */
  inputs?: Inputs;
}

/** When `flow.schedule` starts runs, and with what. */
export interface Schedule extends StartOptions {
  /** Tabs that use one store and one name fire each tick once between them. */
  name: string;
  /** Five fields, or six with the seconds first. */
  cron: string;
  /** An IANA name. By default the machine's. */
  timeZone?: string;
  onRun?(run: Run): void;
}

const AGENT_LIMITS = {
  maxDepth: is.number(0),
  maxIters: is.number(1),
  childMaxIters: is.number(1),
  cellTimeoutMs: is.number(1),
  cellMemoryMb: is.number(16, 2047),
  maxOutputLength: is.number(2),
};
export const AGENT_OPTIONS = {
  instructions: is.text,
  cheapModel: is.text,
  effort: is.oneOf(EFFORTS),
  maxOutputTokens: is.number(1),
  maxIters: AGENT_LIMITS.maxIters,
  maxDepth: AGENT_LIMITS.maxDepth,
  maxConcurrency: is.number(1),
};
const BOUNDS = {
  ...AGENT_LIMITS,
  limits: is.optionsOf(Object.fromEntries(LIMIT_NAMES.map((name) => [name, is.number()])), "limit named"),
};
const START = {
  inputs: is.anything,
  files: is.object,
  outputSchema: is.schema,
  model: is.text,
  asSelf: is.flag,
  reuse: v.custom((value) => value instanceof Run, "must be a run"),
};
const DRIVE = {
  signal: is.signal,
  eagerChildren: is.flag,
  breakpoints: v.custom((value) => typeof Object(value).has === "function", "must be a Set of ids"),
};

const OPTIONS = {
  Flow: {
    ...BOUNDS,
    model: is.anything,
    models: is.object,
    store: v.custom(
      (value) => typeof Object(value).writerOf === "function",
      "must be a store. Await openStore() first",
    ),
    tools: is.listOf(is.object),
    readers: READERS,
    nodeTypes: is.listOf(is.anything),
    runtime: v.custom((value) => typeof Object(value).open === "function", "must have a method open"),
    clock: v.custom(
      (value) => ["now", "monotonic", "sleep"].every((name) => typeof Object(value)[name] === "function"),
      "must have the methods now, monotonic and sleep",
    ),
    promptBuilder: is.object,
    ...AGENT_OPTIONS,
    eagerChildren: is.flag,
    askUser: is.flag,
  },
  start: START,
  step: DRIVE,
  drive: DRIVE,
  chat: DRIVE,
  send: { ...DRIVE, attachments: is.listOf(is.anything), inputs: is.anything },
  retry: { ...DRIVE, ...BOUNDS },
  run: { ...START, ...DRIVE },
  variables: DRIVE,
  schedule: { ...START, name: is.text, cron: is.text, timeZone: is.text, onRun: is.callback },
};
const SCHEMAS = new Map(Object.entries(OPTIONS).map(([call, entries]) => [call, is.optionsOf(entries)]));

/** Gives the options of one of a Flow's calls as they are, or throws for the first that is wrong. */
export function checkOptions<Options>(call: keyof typeof OPTIONS, options: Options): Options {
  return is.checked(call, SCHEMAS.get(call) as v.GenericSchema, options);
}

/** Those among some options that say how to drive, and the others. */
export function splitOffDrive<Options extends DriveOptions>(
  options: Options,
): [DriveOptions, Omit<Options, keyof DriveOptions>] {
  const { signal, eagerChildren, breakpoints, ...rest } = options;
  return [{ signal, eagerChildren, breakpoints }, rest];
}
