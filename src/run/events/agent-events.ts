// An agent's trajectory. Each action is answered by one observation.

import * as v from "valibot";
import type { Infer } from "./event-fields";
import {
  agentOptions,
  count,
  eventOf,
  json,
  mark,
  maybe,
  object,
  replyMarks,
  startFields,
  text,
  texts,
} from "./event-fields";

import { inputFiles } from "./file-events";

const ofAgent = {
  agentId: text,
  /** Its place in the agent's trajectory, from 0. */
  seq: count,
};

const userQuery = eventOf("user_query", {
  ...ofAgent,
  ...startFields,
  content: text,
  inputs: maybe(object),
  inputFiles,
  /** Images and files for the model, as data URLs. */
  attachments: maybe(texts),
  model: maybe(text),
  outputSchema: maybe(object),
  /** What the node that started the agent has set for it and its sub-agents. */
  options: maybe(agentOptions),
  parentId: maybe(text),
  /** The call of its parent's cell that launched it. */
  call: maybe(count),
});
/** A task or a message for an agent. Its first one also has its inputs, its model and who started it. */
export type UserQuery = Infer<typeof userQuery>;

const llmAction = eventOf("llm_action", {
  ...ofAgent,
  model: text,
  /** What the model is told on this turn about its limits, and about a cell that was cut off. */
  notice: maybe(text),
});
/** The agent asks its model for the next cell. */
export type LlmAction = Infer<typeof llmAction>;

const llmOutput = eventOf("llm_output", {
  ...ofAgent,
  ...replyMarks.entries,
  reply: text,
  /** What the model thought before it replied. */
  reasoning: maybe(text),
  /** The cell to run. Empty if the reply has none that may run. */
  code: text,
  /** Where the code block ends in the reply. Later prompts leave out the rest. */
  codeEnd: maybe(count),
  flaw: maybe(v.picklist(["no_code_block", "reply_cut_short", "extra_code_block"])),
  model: text,
  inputTokens: count,
  outputTokens: count,
  cachedTokens: maybe(count),
});
/** The model's reply, and the code that was found in it. */
export type LlmOutput = Infer<typeof llmOutput>;

const execAction = eventOf("exec_action", {
  ...ofAgent,
  code: text,
  /** The cell has a random stream of its own. Those that version 0.2 recorded share their agent's. */
  ownSeed: mark,
});
/** A cell begins. Its `id` is the `scope` of the calls that the cell makes. */
export type ExecAction = Infer<typeof execAction>;

const resumeAction = eventOf("resume_action", { ...ofAgent, code: text, resumedFrom: texts });
/** A cell goes on, now that the sub-agents in `resumedFrom` have finished. */
export type ResumeAction = Infer<typeof resumeAction>;

const cellEnding = v.picklist(["returned", "threw", "done", "abandoned", "discarded"]);
/**
 * How a cell ended, which tells a replay what to expect of it. An `abandoned` cell is replayed up to its last
 * wait, and a `discarded` one is skipped.
 */
export type CellEnding = Infer<typeof cellEnding>;

const cellOutput = {
  ...ofAgent,
  /** All that the cell has printed. */
  output: text,
  /** The sub-agents that it last waited for. */
  resumedFrom: texts,
};

const cellEnd = {
  ...cellOutput,
  /** What the model is shown. */
  content: text,
  /** Absent where no cell ends with this event. */
  ending: maybe(cellEnding),
};

const execOutput = eventOf("exec_output", {
  ...cellEnd,
  /** The cell called `done`, but the model must first hear of something that failed. */
  heldBack: mark,
});
/** A cell has ended without an error or an answer. */
export type ExecOutput = Infer<typeof execOutput>;

const supervisingOutput = eventOf("supervising_output", { ...cellOutput, waitingOn: texts });
/** A cell waits for the sub-agents in `waitingOn`. */
export type SupervisingOutput = Infer<typeof supervisingOutput>;

/** What went wrong with a turn or a cell. An injected or imported error may have any other name. */
export type ErrorKind =
  | "no_code_block"
  | "reply_cut_short"
  | "exec_exception"
  | "cell_timeout"
  | "cell_out_of_memory"
  | "output_mismatch"
  | "max_iters_exceeded"
  | "inputs_too_large"
  /** The model will not take the agent's prompt: it is too long, or was filtered. */
  | "prompt_refused"
  /** The run stopped during the action. A retry takes it up again. */
  | "interrupted"
  /** An injection overtook the action, or the parent's wait for this agent. */
  | "abandoned"
  | (string & {});

const errorOutput = eventOf("error_output", {
  ...cellEnd,
  error: text as v.GenericSchema<ErrorKind>,
  /** The agent ends here. */
  fatal: maybe(v.boolean()),
});
/** A turn or a cell has failed. Unless that is `fatal`, the model is told and tries again. */
export type ErrorOutput = Infer<typeof errorOutput>;

const doneOutput = eventOf("done_output", {
  ...cellEnd,
  result: json,
  /** The model never called `done`, so its last words were taken as its answer. */
  bestEffort: mark,
});
/** The agent's answer. */
export type DoneOutput = Infer<typeof doneOutput>;

export const ACTIONS = [llmAction, execAction, resumeAction];
export const CODE_OBSERVATIONS = [execOutput, supervisingOutput, errorOutput, doneOutput];
export const OBSERVATIONS = [userQuery, llmOutput, ...CODE_OBSERVATIONS];
export const AGENT_EVENTS = [...ACTIONS, ...OBSERVATIONS];

/** Something that an agent sets out to do. */
export type Action = Infer<(typeof ACTIONS)[number]>;
/** What came of running a cell. */
export type CodeObservation = Infer<(typeof CODE_OBSERVATIONS)[number]>;
/** Something that an agent learns. */
export type Observation = Infer<(typeof OBSERVATIONS)[number]>;
/** An event of an agent's trajectory. */
export type AgentEvent = Action | Observation;
