import {
  ACTIONS,
  type Action,
  AGENT_EVENTS,
  type AgentEvent,
  CODE_OBSERVATIONS,
  type CodeObservation,
  type DoneOutput,
  type ErrorOutput,
  type ExecAction,
  type ExecOutput,
  type LlmAction,
  type LlmOutput,
  OBSERVATIONS,
  type Observation,
  type ResumeAction,
  type SupervisingOutput,
  type UserQuery,
} from "./agent-events";
import type { RunEvent } from "./events";
import { GRAPH_EVENTS, type GraphEvent } from "./graph-events";

function typesOf(schemas: { entries: { type: { literal: string } } }[]): Set<string> {
  return new Set(schemas.map(({ entries }) => entries.type.literal));
}

const AGENT_EVENT_TYPES = typesOf(AGENT_EVENTS);
const GRAPH_EVENT_TYPES = typesOf(GRAPH_EVENTS);
const ACTION_TYPES = typesOf(ACTIONS);
const OBSERVATION_TYPES = typesOf(OBSERVATIONS);
const CODE_OBSERVATION_TYPES = typesOf(CODE_OBSERVATIONS);

/** Whether an event is part of an agent's trajectory. */
export const isAgentEvent = (event: RunEvent): event is AgentEvent => AGENT_EVENT_TYPES.has(event.type);
/** Whether an event is about a graph or one of its nodes. */
export const isGraphEvent = (event: RunEvent): event is GraphEvent => GRAPH_EVENT_TYPES.has(event.type);
/** Whether an event is something that an agent set out to do. */
export const isAction = (event: RunEvent): event is Action => ACTION_TYPES.has(event.type);
/** Whether an event is something that an agent learnt. */
export const isObservation = (event: RunEvent): event is Observation => OBSERVATION_TYPES.has(event.type);
/** Whether an event is what came of running a cell. */
export const isCodeObservation = (event: RunEvent): event is CodeObservation =>
  CODE_OBSERVATION_TYPES.has(event.type);
/** Whether an event is a `user_query`. */
export const isUserQuery = (event: RunEvent): event is UserQuery => event.type === "user_query";
/** Whether an event is an `llm_action`. */
export const isLlmAction = (event: RunEvent): event is LlmAction => event.type === "llm_action";
/** Whether an event is an `llm_output`. */
export const isLlmOutput = (event: RunEvent): event is LlmOutput => event.type === "llm_output";
/** Whether an event is an `exec_action`. */
export const isExecAction = (event: RunEvent): event is ExecAction => event.type === "exec_action";
/** Whether an event is an `exec_output`. */
export const isExecOutput = (event: RunEvent): event is ExecOutput => event.type === "exec_output";
/** Whether an event is a `supervising_output`. */
export const isSupervising = (event: RunEvent): event is SupervisingOutput =>
  event.type === "supervising_output";
/** Whether an event is an `error_output`. */
export const isError = (event: RunEvent): event is ErrorOutput => event.type === "error_output";
/** Whether an event is a `done_output`. */
export const isDone = (event: RunEvent): event is DoneOutput => event.type === "done_output";
/** Whether an event is a `resume_action`. */
export const isResumeAction = (event: RunEvent): event is ResumeAction => event.type === "resume_action";
