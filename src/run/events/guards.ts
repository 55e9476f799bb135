import * as agent from "./agent-events";
import type { RunEvent } from "./events";
import type { GraphEvent } from "./graph-events";
import { GRAPH_EVENTS } from "./graph-events";

type Guard<Event extends RunEvent> = (event: RunEvent) => event is Event;

function guard<Event extends RunEvent>(
  ...schemas: { entries: { type: { literal: Event["type"] } } }[]
): Guard<Event> {
  const types = new Set<string>(schemas.map(({ entries }) => entries.type.literal));
  return (event): event is Event => types.has(event.type);
}

/** Whether an event is part of an agent's trajectory. */
export const isAgentEvent = guard<agent.AgentEvent>(...agent.AGENT_EVENTS);
/** Whether an event is about a graph or one of its nodes. */
export const isGraphEvent = guard<GraphEvent>(...GRAPH_EVENTS);
/** Whether an event is something that an agent set out to do. */
export const isAction = guard<agent.Action>(...agent.ACTIONS);
/** Whether an event is something that an agent learnt. */
export const isObservation = guard<agent.Observation>(...agent.OBSERVATIONS);
/** Whether an event is what came of running a cell. */
export const isCodeObservation = guard<agent.CodeObservation>(...agent.CODE_OBSERVATIONS);
/** Whether an event is a `user_query`. */
export const isUserQuery = guard<agent.UserQuery>(agent.userQuery);
/** Whether an event is an `llm_action`. */
export const isLlmAction = guard<agent.LlmAction>(agent.llmAction);
/** Whether an event is an `llm_output`. */
export const isLlmOutput = guard<agent.LlmOutput>(agent.llmOutput);
/** Whether an event is an `exec_action`. */
export const isExecAction = guard<agent.ExecAction>(agent.execAction);
/** Whether an event is an `exec_output`. */
export const isExecOutput = guard<agent.ExecOutput>(agent.execOutput);
/** Whether an event is a `supervising_output`. */
export const isSupervising = guard<agent.SupervisingOutput>(agent.supervisingOutput);
/** Whether an event is an `error_output`. */
export const isError = guard<agent.ErrorOutput>(agent.errorOutput);
/** Whether an event is a `done_output`. */
export const isDone = guard<agent.DoneOutput>(agent.doneOutput);
/** Whether an event is a `resume_action`. */
export const isResumeAction = guard<agent.ResumeAction>(agent.resumeAction);
