/** Bounds on a whole run. */
export interface Limits {
  /** Input and output tokens of every model call, answered or not. Once they are spent, no call starts. */
  tokens?: number;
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
  /** Characters of a cell's output that the model is shown. */
  maxOutputLength: number;
}

/** What a run carries with it, so that any Flow can continue it. */
export interface Settings extends AgentLimits {
  limits: Limits;
  /** The names of the tools on offer. */
  tools: string[];
  seed: string;
  /** The run acts for the user, and so reaches private memories. */
  asSelf?: true;
  /** Set on a run that another system recorded. It can be read and rewound, but not continued. */
  recordedBy?: string;
}

export const DEFAULT_LIMITS = Object.freeze({
  tokens: 2_000_000,
  agents: 2000,
  maxHops: 50,
  toolStepsPerHop: 8,
});

export const DEFAULT_AGENT_LIMITS: Readonly<AgentLimits> = Object.freeze({
  maxDepth: 2,
  maxIters: 20,
  childMaxIters: 20,
  cellTimeoutMs: 30_000,
  cellMemoryMb: 512,
  maxOutputLength: 4000,
});

export function turnLimit(settings: Settings, agent: { parent?: object }): number {
  return agent.parent ? settings.childMaxIters : settings.maxIters;
}
