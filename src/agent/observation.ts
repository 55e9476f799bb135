import { type Settings, turnLimit } from "../contracts/limits";
import { FILE_IS_GONE } from "../files/text/lines";
import type {
  CellEnding,
  DoneOutput,
  ErrorKind,
  ErrorOutput,
  ExecOutput,
  LlmOutput,
} from "../run/events/agent-events";
import type { Draft } from "../run/events/events";
import { isLlmOutput } from "../run/events/guards";
import type { Agent, Cell } from "../run/state/agent";
import { isNote } from "../run/steering";
import { type Call, type Ending, type StopCause, sleepLimitMs } from "../sandbox/runtime";
import { callNotesOf } from "./call-notes";
import type { CellReport } from "./prompt/cell-report";

/** What came of a cell. */
export interface CellOutcome {
  /** `unrun` is for a reply with no code to run. */
  ending: Ending | { kind: "unrun" };
  output: string;
  /** The calls whose results it did not take. */
  unread: Call[];
  /** Why the value that it gave to `done` does not fit the output schema. */
  mismatch?: string;
}

/** The event that ends a cell. */
export function observe(
  settings: Settings,
  agent: Agent,
  cell: Cell,
  outcome: CellOutcome,
  format: (report: CellReport) => string,
): Draft<ExecOutput | ErrorOutput | DoneOutput> {
  const { ending, output } = outcome;
  const reply = replyBehind(agent);
  const error = cellErrorOf(settings, outcome, reply);
  const calls = callNotesOf(
    cell,
    outcome.unread,
    ending.kind === "stopped" ? "rolled back" : ending.kind === "threw" ? "threw" : "succeeded",
  );
  const notes = [...calls.notes, ...notesOn(reply)];
  const kept: CellEnding = ending.kind === "stopped" || ending.kind === "unrun" ? "discarded" : ending.kind;
  const content = format({ output, error: error?.message, notes });
  const report = { agentId: agent.id, output, content, resumedFrom: cell.waitingOn, ending: kept };

  const hasMessage = hasUnreadNote(agent);
  if (ending.kind === "done" && !error) {
    const heldBack = (calls.isIncomplete && !agent.wasHeldBack) || undefined;
    if (heldBack || hasMessage) {
      const held = heldBack
        ? "Your answer was held back, because of the above. Make up for what is missing, or say so in your answer. Then call done() again."
        : "Your answer was held back, because a message came meanwhile. Read it, then call done() again.";
      return {
        type: "exec_output",
        ...report,
        heldBack,
        content: format({ output, notes: [...notes, held] }),
      };
    }
    const finished = {
      ...report,
      content: format({ output, notes: [...notes, "Your answer was delivered."] }),
    };
    return { type: "done_output", ...finished, result: ending.value };
  }
  const limit = turnLimit(settings, agent);
  const isAnswerInProse = (): boolean =>
    !agent.caller &&
    !agent.origin.outputSchema &&
    !hasMessage &&
    (agent.turns >= limit || latestReplies(agent, 2).every(isProse));
  if (reply && isProse(reply) && isAnswerInProse()) {
    const taken = "Your words were delivered as your answer.";
    return { type: "done_output", ...report, content: taken, result: reply.reply.trim(), bestEffort: true };
  }
  if (reply && error?.kind === "reply_cut_short" && isStuckAtOutputLimit(agent)) {
    const stuck =
      `The model keeps reaching its output limit${reply.outputTokens > 0 ? ` of ${reply.outputTokens} tokens` : ""} ` +
      "before it has written a cell. Raise that limit (maxOutputTokens), or lower the effort of its reasoning.";
    return { type: "error_output", ...report, content: stuck, error: error.kind, fatal: true };
  }
  if (isOnlyReasoning(reply) && latestReplies(agent, 3).every(isOnlyReasoning)) {
    const stuck =
      "The model's replies have only reasoning, and no text. Lower its effort, or check how its server parts the two.";
    return { type: "error_output", ...report, content: stuck, error: "no_code_block", fatal: true };
  }
  if (error?.kind === "inputs_too_large")
    return { type: "error_output", ...report, error: error.kind, fatal: true };
  if (agent.turns >= limit && !hasMessage) {
    const cause =
      error?.kind === "no_code_block"
        ? " Its last reply had no code: the model may be too weak to follow the format."
        : "";
    const exhausted = `The agent used its ${limit} turns without calling done().${cause}\n\n${content}`;
    return { type: "error_output", ...report, content: exhausted, error: "max_iters_exceeded", fatal: true };
  }
  if (!error) return { type: "exec_output", ...report };
  const withError = output ? `${output}\n${error.message}` : error.message;
  return { type: "error_output", ...report, output: withError, error: error.kind };
}

const isProse = (reply?: LlmOutput): boolean => reply?.flaw === "no_code_block" && reply.reply.trim() !== "";

const isOnlyReasoning = (reply?: LlmOutput): boolean => reply?.reasoning !== undefined && !reply.reply.trim();

/** The agent's last `count` replies to its latest query. Where it has given fewer, the rest are `undefined`. */
function latestReplies({ events, turns }: Agent, count: number): (LlmOutput | undefined)[] {
  const replies = events.filter(isLlmOutput).slice(-turns).reverse();
  return Array.from({ length: count }, (_, index) => replies[index]);
}

/** A model that has spent all its output on reasoning twice, or has been cut off four times, will do so again. */
function isStuckAtOutputLimit(agent: Agent): boolean {
  const isCut = (reply?: LlmOutput): boolean => reply?.flaw === "reply_cut_short";
  return (
    latestReplies(agent, 2).every((reply) => isCut(reply) && !reply?.reply.trim()) ||
    latestReplies(agent, 4).every(isCut)
  );
}

/** Whether a person has said something since the cell began. The agent gets a turn to read it, even past its last. */
function hasUnreadNote({ events, cell }: Agent): boolean {
  return events.slice(cell?.action.seq).some((event) => event.type === "user_query" || isNote(event));
}

/** The reply that the open cell came from. An injected cell has none. */
export function replyBehind({ events }: Agent): LlmOutput | undefined {
  const action = events.findLast((event) => event.type === "exec_action");
  const reply = action && !action.injected ? events[action.seq - 1] : undefined;
  return reply?.type === "llm_output" ? reply : undefined;
}

interface CellError {
  kind: ErrorKind;
  message: string;
}

function cellErrorOf(
  settings: Settings,
  { ending, mismatch }: CellOutcome,
  reply?: LlmOutput,
): CellError | undefined {
  if (ending.kind === "threw") return { kind: "exec_exception", message: ending.error };
  if (ending.kind === "stopped") return errorOfStop(settings, ending);
  if (ending.kind === "unrun") {
    return reply?.flaw === "reply_cut_short"
      ? {
          kind: reply.flaw,
          message:
            "Your reply was cut short, so nothing was run. Think less, and send a shorter, complete block.",
        }
      : {
          kind: "no_code_block",
          message: isOnlyReasoning(reply)
            ? "Your reply had only reasoning, which is never run. Write the ```js block after it."
            : "Your reply had no ```js block, so nothing was run. To answer, call done(answer) in one.",
        };
  }
  if (!mismatch) return undefined;
  return {
    kind: "output_mismatch",
    message: `The value given to done() does not fit the output schema:\n${mismatch}`,
  };
}

type Stop = Extract<Ending, { kind: "stopped" }>;

const STOP_KINDS: Record<StopCause, ErrorKind> = {
  time: "cell_timeout",
  sleep: "cell_timeout",
  memory: "cell_out_of_memory",
  stack: "exec_exception",
  broken: "exec_exception",
  inputs: "inputs_too_large",
};

function errorOfStop(settings: Settings, stop: Stop): CellError {
  const { cause } = stop;
  const undone =
    cause === "inputs" ? "" : " Its changes to variables were undone; those from earlier cells are intact.";
  return { kind: STOP_KINDS[cause], message: stopMessage(settings, stop) + undone };
}

export function stopMessage({ cellTimeoutMs, cellMemoryMb }: Settings, { cause, file }: Stop): string {
  const advice = "Use grep and read_lines on it. The cell was stopped.";
  if (file !== undefined)
    return cause === "memory"
      ? `The text of "${file}" is too large to work on in the sandbox's ${cellMemoryMb} MB. ${advice}`
      : `"${file}" could not be read. ${FILE_IS_GONE}`;
  return {
    time: `The code was stopped at its time limit of ${cellTimeoutMs / 1000} s.`,
    sleep: `The code was stopped, since it would have done nothing but sleep for over ${sleepLimitMs(cellTimeoutMs) / 1000} s.`,
    memory: `The code ran out of memory (${cellMemoryMb} MB).`,
    stack: "Stack overflow: the code or its data is nested too deeply.",
    broken: "The code broke the sandbox, most likely by changing a built-in prototype.",
    inputs: `The inputs do not fit in the sandbox's ${cellMemoryMb} MB. Raise cellMemoryMb, or pass less.`,
  }[cause];
}

function notesOn(reply?: LlmOutput): string[] {
  const notes: string[] = [];
  if (reply?.redacted)
    notes.push("Your reply had an API key in it, which was replaced by [redacted] before the cell ran.");
  if (reply?.flaw === "extra_code_block") {
    notes.push(
      "Only the first code block of your reply was run; the rest was dropped. Send one block a turn.",
    );
  }
  return notes;
}
