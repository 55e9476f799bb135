import type { Json, JsonObject } from "../../base/json";
import type { AgentOptions, Settings } from "../../contracts/limits";
import type { Owner } from "../state/scope";
import type { FailedItem } from "../views/items";

export interface Stamp {
  /** Unique in its run. */
  id: string;
  /** When it was appended, in milliseconds since 1970. */
  at: number;
  /** The time that the run had been driven by then, in milliseconds. */
  elapsed: number;
  /** The agent that it belongs to, if any. */
  agentId?: string;
  /** Put there by a person or a controller, not by the engine. */
  injected?: boolean;
}

interface Step extends Stamp {
  agentId: string;
  /** Its place in the agent's trajectory, from 0. */
  seq: number;
}

export interface UserQuery extends Step {
  type: "user_query";
  content: string;
  // An agent's first query also says what the agent is.
  inputs?: JsonObject;
  /** Images and files for the model, as data URLs. */
  attachments?: string[];
  model?: string;
  outputSchema?: JsonObject;
  /** What the node that started it has set for it and its sub-agents. */
  options?: AgentOptions;
  parentId?: string;
  /** The call of its parent's cell that launched it. */
  call?: number;
  /** For an agent that a node started. */
  owner?: Owner;
  // A run's first event also says what the run starts with.
  settings?: Settings;
  files?: Record<string, string>;
}

export interface LlmAction extends Step {
  type: "llm_action";
  model: string;
  /** What the model is told on this turn about its limits, and about a cell that was cut off. */
  notice?: string;
}

/** What is noted with a model's reply. */
export interface ReplyMarks {
  /** What a Flow that serves as a model has answered without. */
  lacks?: FailedItem[];
  /** Of the request: its endpoint, model, messages, tools and options. */
  hash?: string;
  /** What it cost. Absent if the model's price is not known. */
  dollars?: number;
  /** It was paid for earlier, and cost nothing now. */
  reused?: true;
  /** A key in it was replaced by `[redacted]`. */
  redacted?: true;
}

export interface LlmOutput extends Step, ReplyMarks {
  type: "llm_output";
  reply: string;
  /** What the model thought before it replied. */
  reasoning?: string;
  /** The cell to run. Empty if the reply has none that may run. */
  code: string;
  /** Where the code block ends in the reply. Later prompts leave out the rest. */
  codeEnd?: number;
  flaw?: "no_code_block" | "reply_cut_short" | "extra_code_block";
  model: string;
  inputTokens: number;
  outputTokens: number;
  cachedTokens?: number;
}

export interface ExecAction extends Step {
  type: "exec_action";
  code: string;
  /** The cell has a random stream of its own. Those that version 0.2 recorded share their agent's. */
  ownSeed?: true;
}

export interface ResumeAction extends Step {
  type: "resume_action";
  code: string;
  resumedFrom: string[];
}

/**
 * How a cell ended, which tells a replay what to expect of it. An `abandoned` cell runs up to its last
 * wait, and a `discarded` one is skipped.
 */
export type CellEnding = "returned" | "threw" | "done" | "abandoned" | "discarded";

interface CellReport extends Step {
  /** All that the cell has printed. */
  output: string;
  resumedFrom: string[];
}

interface CellEnd extends CellReport {
  /** What the model is shown. */
  content: string;
  /** Absent where no cell ends with this event. */
  ending?: CellEnding;
}

export interface ExecOutput extends CellEnd {
  type: "exec_output";
  /** The cell called `done`, but the model must first hear of something that failed. */
  heldBack?: true;
}

export interface SupervisingOutput extends CellReport {
  type: "supervising_output";
  waitingOn: string[];
}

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

export interface ErrorOutput extends CellEnd {
  type: "error_output";
  error: ErrorKind;
  /** The agent ends here. */
  fatal?: boolean;
}

export interface DoneOutput extends CellEnd {
  type: "done_output";
  result: Json;
  /** The model never called `done`, so its last words were taken as its answer. */
  bestEffort?: true;
}

export type Action = LlmAction | ExecAction | ResumeAction;
export type CodeObservation = ExecOutput | SupervisingOutput | ErrorOutput | DoneOutput;
export type Observation = UserQuery | LlmOutput | CodeObservation;
export type AgentEvent = Action | Observation;
