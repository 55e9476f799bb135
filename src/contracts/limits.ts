import { DEFAULT_MODEL, type ModelFacts, type ReplyOptions } from "./model";

/** Bounds on a whole run. */
export interface Limits {
  /** Input and output tokens of every model call, answered or not. Once they are spent, no call starts. */
  tokens?: number;
  /** What those calls may cost. With this set, a model whose price is unknown is not called. */
  dollars?: number;
  /** Agents, the root included. */
  agents?: number;
  /** Time spent being driven. The clock stands still while a run waits or its page is closed. */
  timeoutMs?: number;
  /** Tokens passed along routing edges in one walk of a graph, or one iteration of a loop. */
  maxHops?: number;
  /** Hops after the first, record writes, and tool calls with side effects, by `prompt` nodes. */
  actions?: number;
  /** Rounds of tool calls in one `prompt` hop. */
  toolStepsPerHop?: number;
}

/** Bounds on each agent. */
export interface AgentLimits {
  /** The deepest level of sub-agents. The root is at 0. */
  maxDepth: number;
  /** Model turns for each query to the root. */
  maxIters: number;
  /** Model turns for a sub-agent. */
  childMaxIters: number;
  cellTimeoutMs: number;
  cellMemoryMb: number;
  /** Characters of a cell's output that the model is shown. Unless it is set, it follows the model's context. */
  maxOutputLength?: number;
}

/** How an agent and its sub-agents work. A Flow sets these for all its agents, and a node for the one that it starts. */
export interface AgentOptions extends ReplyOptions {
  /** Added to the system prompt. */
  instructions?: string;
  /** The name of the model that queries and sub-agents use unless they name another. */
  cheapModel?: string;
  maxIters?: number;
  /** The levels of sub-agents below it. */
  maxDepth?: number;
  /** Model calls, tool calls and cells in flight. */
  maxConcurrency?: number;
}

/** What a model's refusals have shown: the size of its context, and the estimated tokens that a history may have. */
export interface LearntContext {
  tokens?: number;
  room?: number;
}

export interface ModelInfo extends ModelFacts {
  /** `model` is a hash of the model that this was learnt of. */
  learnt?: LearntContext & { model: string };
}

/** What a run carries with it, so that any Flow can continue it. */
export interface Settings extends AgentLimits, Pick<AgentOptions, "instructions" | "cheapModel"> {
  limits: Limits;
  /** The limits that the host has set itself, which no node can raise for its agent. */
  ceilings?: Pick<AgentOptions, "maxIters" | "maxDepth">;
  /** What is known of the models, by name. */
  models?: Record<string, ModelInfo>;
  /** The names of the tools on offer. */
  tools: string[];
  /** The names of the builtins on offer that give way to a tool or a variable of the same name, such as `search`. */
  defaultTools?: string[];
  seed: string;
  /** The run acts for the user, and so reaches private memories. */
  asSelf?: true;
  /** Set on a run that another system recorded. It can be read and rewound, but not continued. */
  recordedBy?: string;
}

/** What holds where a run's `limits` leave these out. The other limits are off by default. */
export const DEFAULT_LIMITS = Object.freeze({
  tokens: 2_000_000,
  agents: 2000,
  maxHops: 50,
  toolStepsPerHop: 8,
});

/** What holds for agents where a Flow's options leave these out. */
export const DEFAULT_AGENT_LIMITS: Readonly<Required<AgentLimits>> = Object.freeze({
  maxDepth: 2,
  maxIters: 20,
  childMaxIters: 20,
  cellTimeoutMs: 30_000,
  cellMemoryMb: 512,
  /** The most that a large context raises it to. */
  maxOutputLength: 20_000,
});

/** What holds where a graph does not set these: the iterations of a loop, and a model node's rounds in one firing. */
export const DEFAULT_GRAPH_LIMITS = Object.freeze({ step_budget: 500, maxAgentRounds: 8 });

/** How many model calls, tool calls and cells a run has in flight, unless its Flow sets `maxConcurrency`. */
export const DEFAULT_MAX_CONCURRENCY = 8;

/** As much of an agent as its limits follow from. */
interface Placed {
  parent?: Placed;
  depth: number;
  options: AgentOptions;
  origin: { model?: string };
}

export function turnLimit(
  { maxIters, childMaxIters, ceilings }: Settings,
  { parent, options }: Placed,
): number {
  if (parent) return childMaxIters;
  return options.maxIters ? Math.min(options.maxIters, ceilings?.maxIters ?? Infinity) : maxIters;
}

/** The deepest level that an agent's sub-agents may have. */
export function depthLimit(settings: Settings, { parent, depth, options }: Placed): number {
  if (parent) return depthLimit(settings, parent);
  if (options.maxDepth === undefined) return settings.maxDepth;
  return Math.min(depth + options.maxDepth, settings.ceilings?.maxDepth ?? Infinity);
}

/** How many characters of a cell's output an agent is shown: about an eighth of its model's context. */
export function outputLimit({ maxOutputLength, models }: Settings, { origin }: Placed): number {
  const { contextTokens = 8000 } = models?.[origin.model ?? DEFAULT_MODEL] ?? {};
  const scaled = Math.max(1000, Math.floor(contextTokens / 2000) * 1000);
  return maxOutputLength ?? Math.min(scaled, DEFAULT_AGENT_LIMITS.maxOutputLength);
}

/** The model of an agent's queries and sub-agents, where they name none. */
export function helperModelOf(settings: Settings, { options, origin }: Placed): string {
  return options.cheapModel ?? settings.cheapModel ?? origin.model ?? DEFAULT_MODEL;
}

/** A run's limit in dollars, or Infinity. A retry lifts the limit by giving it the highest value that JSON holds. */
export function dollarLimit({ dollars = Infinity }: Limits): number {
  return dollars < Number.MAX_SAFE_INTEGER ? dollars : Infinity;
}
