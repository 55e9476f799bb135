import type { AgentOptions, FlowOptions, Graph, Run, RunEvent } from "../../index";

/** What a host page gives its element, as attributes and properties. */
export interface WidgetOptions
  extends AgentOptions,
    Pick<FlowOptions, "model" | "models" | "tools" | "nodeTypes" | "limits"> {
  id?: string;
  src?: string;
  query?: string;
  store?: string;
  graph?: Graph;
  inputs?: Record<string, unknown>;
}

/** The options for agents, each with the way to read its attribute. */
export const AGENT_OPTIONS: Record<keyof AgentOptions, (attribute: string) => unknown> = {
  instructions: String,
  cheapModel: String,
  effort: String,
  maxOutputTokens: Number,
  maxIters: Number,
  maxDepth: Number,
  maxConcurrency: Number,
};

export function agentOptionsIn(options: WidgetOptions): AgentOptions {
  return Object.fromEntries(Object.entries(options).filter(([name]) => name in AGENT_OPTIONS));
}

export interface StartRequest {
  query?: string;
  inputs?: Record<string, unknown>;
}

/** The `detail` of each `tabloom-…` event. */
export interface TabloomEvents {
  start: { run: Run };
  token: { runId: string; agentId: string; callId: string; text: string };
  event: { run: Run; event: RunEvent };
  wait: { run: Run };
  finish: { run: Run };
  error: { error: Error };
}

export type Emit = <Name extends keyof TabloomEvents>(name: Name, detail: TabloomEvents[Name]) => void;
