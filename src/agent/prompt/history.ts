import { clip } from "../../base/text";
import type { Message, Summary } from "../../contracts/model";
import type { RunFiles } from "../../files/run-files";
import { fenced } from "../../run/code-block";
import type { AgentEvent } from "../../run/events/agent-events";
import type { Entry } from "./compaction";
import { listInputs } from "./input-list";

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** An agent's conversation after its task. It only grows at its end, so each turn reads only its own events. */
export class History {
  readonly #entries: Entry[] = [];
  #read = 1;

  constructor(
    private readonly trajectory: readonly AgentEvent[],
    private readonly files: RunFiles,
  ) {}

  /** The entries for the first `length` events. An answer is quoted up to `answerLength` characters. */
  entries(answerLength: number, length = this.trajectory.length): Entry[] {
    for (; this.#read < length; this.#read++)
      this.#entries.push(
        ...entriesOf(this.trajectory[this.#read] as AgentEvent, this.files, this.trajectory[this.#read - 1]),
      );
    return this.#entries
      .slice(0, this.#entries.findLastIndex(({ at }) => at < length) + 1)
      .map((entry) =>
        entry.answered === undefined
          ? entry
          : { ...entry, message: userMessage(clip(entry.message.content, answerLength)) },
      );
  }
}

/** The task, the summary and the entries after it, as messages that are the caller's to change. */
export function messagesOf(task: string, entries: Entry[], summary?: Summary): Message[] {
  const messages = [userMessage(summary ? `${task}\n\n${summary.message.content}` : task)];
  for (const { at, message } of entries) {
    if (summary && at < summary.covers) continue;
    const last = messages[messages.length - 1] as Message;
    if (message.role === "user" && last.role === "user") last.content += `\n\n${message.content}`;
    else messages.push({ role: message.role, content: message.content });
  }
  return messages;
}

const userMessage = (content: string): Message => ({ role: "user", content });

function* entriesOf(event: AgentEvent, files: RunFiles, previous?: AgentEvent): Generator<Entry> {
  const at = event.seq;
  if (event.type === "llm_output")
    yield {
      at,
      message: { role: "assistant", content: event.reply.slice(0, event.codeEnd).trim() || "(no reply)" },
    };
  if (event.injected && previous?.type === "llm_output" && event.type !== "exec_action")
    yield { at, message: userMessage("Your last cell was not run.") };
  if (event.type === "llm_action" && event.notice) yield { at, message: userMessage(event.notice) };
  if (event.type === "exec_action" && event.injected) {
    const code = fenced(event.code, "js");
    yield {
      at,
      message: userMessage(`Whatever you had under way was dropped, and this cell was run for you:\n${code}`),
    };
  }
  if (
    "content" in event &&
    event.content &&
    !(event.type === "error_output" && event.error === "interrupted")
  ) {
    const added =
      event.type === "user_query" && event.inputs
        ? `\n\nNew inputs:\n${listInputs(event.inputs, files)}`
        : "";
    const asked = event.type === "user_query" || event.injected ? event.content + added : undefined;
    const isNewDay = asked && previous && dayOf(event.at) !== dayOf(previous.at);
    yield {
      at,
      message: userMessage(isNewDay ? `(It is now ${dayOf(event.at)}.) ${asked}` : (asked ?? event.content)),
      asked,
    };
  }
  // The code may have put the answer together, so the model has never seen it.
  if (event.type === "done_output") {
    const answered = typeof event.result === "string" ? event.result : JSON.stringify(event.result);
    yield { at, message: userMessage(`Your answer was:\n${answered}`), answered };
  }
}
