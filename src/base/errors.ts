/** Why a run failed. */
export type FailureCode =
  | "ACTIVATION_DENIED"
  | "AUTHOR_FAIL"
  | "CANCELLED"
  | "EDGE_CONDITION_ERROR"
  | "FILE_UNREADABLE"
  | "NO_TOOL_SUPPORT"
  | "OUTPUT_WRITE_FAILED"
  | "TOOL_FAILED"
  | "GRAPH_INVALID"
  | "LLM_FAILED"
  | "LOOP_STALLED"
  | "MAX_HOPS_EXCEEDED"
  | "NODE_FAILED"
  | "NODE_LOAD_FAILED"
  | "OUTCOME_UNKNOWN"
  | "MAX_ITERS_EXCEEDED"
  | "REPLAY_DIVERGED"
  | "SANDBOX_FAILED"
  | "STORAGE_FAILED"
  | "TIMEOUT"
  | "AGENT_FAILED";

/** Why a request was refused. */
type RefusalCode =
  "ARCHIVE_INVALID" | "INVALID_ARGUMENT" | "RUN_NOT_FOUND" | "RUN_READ_ONLY" | "RUN_WAITING" | "SESSION_BUSY";

/** Why a run has failed. */
export interface Failure {
  code: FailureCode;
  message: string;
  /** With `LLM_FAILED`: the name of a model that the run called for, and that its Flow does not have. */
  missingModel?: string;
}

/** Any error that Tabloom throws on purpose. Its `code` is stable, and its message says what to do. */
export class TabloomError extends Error {
  override name = "TabloomError";

  constructor(
    readonly code: FailureCode | RefusalCode,
    message: string,
  ) {
    super(message);
  }
}

/** Throw it from a node to fail the run with this code. A retry makes the call again whose error is its `cause`. */
export class RunFailure extends TabloomError {
  declare readonly code: FailureCode;

  /** The scope of the node's try that failed, or the `callId` of a call to a Flow. */
  about?: string;
  /** The kind of a model's failure, where that is the cause. */
  readonly fault?: string;
  readonly missingModel?: string;

  constructor(
    code: FailureCode,
    message: string,
    details: Pick<RunFailure, "about" | "fault" | "missingModel" | "cause"> = {},
  ) {
    super(code, message);
    if (details.cause !== undefined) this.cause = details.cause;
    this.about = details.about;
    this.fault = details.fault;
    this.missingModel = details.missingModel;
  }
}

/** What a call is turned down with, by Tabloom or by the tool's server. The code reaches the caller. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): TabloomError {
  return new TabloomError("INVALID_ARGUMENT", message);
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null)?.message;
  return typeof message === "string" && message ? message : String(error);
}
