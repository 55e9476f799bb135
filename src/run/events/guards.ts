import type { RunEvent } from "./events";

type Guard<Type> = (event: RunEvent) => event is Extract<RunEvent, { type: Type }>;

function guard<const Type extends RunEvent["type"]>(...types: Type[]): Guard<Type> {
  const set = new Set<string>(types);
  return (event): event is Extract<RunEvent, { type: Type }> => set.has(event.type);
}

const ACTIONS = ["llm_action", "exec_action", "resume_action"] as const;
const CODE_OBSERVATIONS = ["exec_output", "supervising_output", "error_output", "done_output"] as const;
const OBSERVATIONS = ["user_query", "llm_output", ...CODE_OBSERVATIONS] as const;

export const isAgentEvent = guard(...ACTIONS, ...OBSERVATIONS);
export const isGraphEvent = guard(
  "node_started",
  "node_ended",
  "iteration_started",
  "iteration_ended",
  "node_skipped",
  "node_restarted",
  "node_failed",
  "graph_started",
  "graph_ended",
  "user_message",
  "turn_ended",
);
export const isAction = guard(...ACTIONS);
export const isObservation = guard(...OBSERVATIONS);
export const isCodeObservation = guard(...CODE_OBSERVATIONS);
export const isUserQuery = guard("user_query");
export const isLlmAction = guard("llm_action");
export const isLlmOutput = guard("llm_output");
export const isExecAction = guard("exec_action");
export const isExecOutput = guard("exec_output");
export const isSupervising = guard("supervising_output");
export const isError = guard("error_output");
export const isDone = guard("done_output");
export const isResumeAction = guard("resume_action");
