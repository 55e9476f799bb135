import type { PromptBuilder } from "../agent/prompt-builder";
import { Problems } from "../graph/problems";
import type { ModelSource } from "../model/config";
import type { NodeTypeSource } from "../nodes/registry";
import { invalid } from "../run/errors";
import type { Run } from "../run/run";
import { type AgentLimits, DEFAULT_AGENT_LIMITS, type Limits, type Settings } from "../run/settings";
import type { AnyTool, Schema } from "../run/tool";
import type { Runtime } from "../sandbox/runtime";
import type { Store } from "../store/store";
import type { Flow } from "./flow";

export type Model = ModelSource | Flow;

export interface FlowOptions extends Partial<AgentLimits> {
  model?: Model;
  /** Further models, which runs, sub-agents and queries pick by name. */
  models?: Record<string, Model>;
  /** Without one, runs live in memory. */
  store?: Store;
  tools?: readonly AnyTool[];
  nodeTypes?: readonly NodeTypeSource[];
  runtime?: Runtime;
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

export interface StartOptions {
  /** Any JSON values. The model is shown only their names, types and sizes. */
  inputs?: Record<string, unknown>;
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

export interface DriveOptions {
  /** Aborting it gives a `CANCELLED` run. */
  signal?: AbortSignal;
  /** Takes the place of the Flow's own setting. */
  eagerChildren?: boolean;
  /** The run pauses once before each firing of the nodes with these ids, and before each cell of such agents. */
  breakpoints?: Pick<ReadonlySet<string>, "has">;
}

export interface SendOptions extends DriveOptions {
  /** Images and files, for a conversation. */
  attachments?: readonly (Blob | string)[];
}

/** Some of a run's limits, as a host gives them. */
export type Bounds = Partial<AgentLimits> & { limits?: Limits };

const RANGES: Record<keyof AgentLimits | keyof Limits | "maxConcurrency", [min: number, max?: number]> = {
  maxDepth: [0],
  maxIters: [1],
  childMaxIters: [1],
  cellTimeoutMs: [1],
  cellMemoryMb: [16, 2047],
  maxOutputLength: [2],
  maxConcurrency: [1],
  tokens: [0],
  agents: [1],
  timeoutMs: [0],
  maxHops: [1],
  actions: [1],
  toolStepsPerHop: [1],
};

/** A number in its range, as JSON can hold it. */
export function checkedNumber(name: keyof typeof RANGES, value: number): number {
  const [min, max = Infinity] = RANGES[name];
  if (typeof value === "number" && value >= min && value <= max)
    return Math.min(value, Number.MAX_SAFE_INTEGER);
  throw invalid(
    `${name} must be a number from ${min}${max < Infinity ? ` to ${max}` : " up"}, and is ${value}.`,
  );
}

/** The limits among some options that are set, checked. */
export function boundsOf({ limits = {}, ...options }: Bounds): Required<Pick<Bounds, "limits">> & Bounds {
  const unknown = Object.keys(limits).find((name) => !(name in RANGES));
  if (unknown) throw invalid(`There is no limit named "${unknown}".`);
  // A limit of zero or less is one that is not set.
  const set = Object.fromEntries(Object.entries(limits).filter(([, value]) => !(value <= 0)));
  const numbersIn = (given: object): object =>
    Object.fromEntries(
      Object.entries(given)
        .filter(([name, value]) => name in RANGES && name !== "maxConcurrency" && value !== undefined)
        .map(([name, value]) => [name, checkedNumber(name as keyof typeof RANGES, value)]),
    );
  return { ...numbersIn(options), limits: numbersIn(set) };
}

export function overlay<Base extends Bounds>(base: Base, bounds: Bounds): Base {
  return { ...base, ...bounds, limits: { ...base.limits, ...bounds.limits } };
}

/** A run's settings, with none above the host's ceilings. */
export function capped(settings: Settings, { limits = {}, ...ceilings }: Bounds): Settings {
  const lowest = (own: object, caps: object): object =>
    Object.fromEntries(
      Object.entries(caps).map(([name, cap]) => [name, Math.min(cap, Reflect.get(own, name) ?? cap)]),
    );
  return overlay(settings, { ...lowest(settings, ceilings), limits: lowest(settings.limits, limits) });
}

const OPTIONS = {
  Flow: [
    ...Object.keys(DEFAULT_AGENT_LIMITS),
    ..."model models store tools nodeTypes runtime promptBuilder limits maxConcurrency eagerChildren askUser".split(
      " ",
    ),
  ],
  start: [
    "inputs",
    "files",
    "outputSchema",
    "model",
    "asSelf",
    "reuse",
    "signal",
    "eagerChildren",
    "breakpoints",
  ],
};

/** A misspelt option would otherwise do nothing, in silence. */
export function checkOptions(of: keyof typeof OPTIONS, options: object): void {
  const unknown = Object.keys(options).find((name) => !OPTIONS[of].includes(name));
  if (unknown)
    throw invalid(`${of} has no option "${unknown}".${new Problems().suggest(unknown, OPTIONS[of])}`);
}
