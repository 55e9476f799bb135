import type { AgentEvent, Compaction } from "../run/agent-events";
import type { Message } from "../run/model";
import { fenced } from "../run/reply";
import { clip } from "../sandbox/clip";

const SHORT_OUTPUT = 200;

export const WHOLE: Compaction = { shortened: 0, dropped: 0 };

/** What an agent is told after a reply. People's words outlast outputs when the history is compacted. */
interface Told {
  text: string;
  kind: "output" | "words";
}

/**
 * An agent's conversation after its system prompt. It only grows at its end from turn to turn, so that
 * providers can cache it, unless it has to be compacted further.
 */
export function history(task: string, trajectory: readonly AgentEvent[], compaction: Compaction): Message[] {
  const messages: Message[] = [{ role: "user", content: task }];
  const tell = (text: string): void => {
    const last = messages.at(-1);
    if (last?.role === "user") last.content += `\n\n${text}`;
    else messages.push({ role: "user", content: text });
  };
  if (compaction.dropped > 0)
    tell(`(Your first ${compaction.dropped} turns are left out here. Their variables remain.)`);

  let turn = 0;
  for (const event of trajectory.slice(1)) {
    if (event.type === "llm_output" && ++turn > compaction.dropped) {
      messages.push({
        role: "assistant",
        content: event.reply.slice(0, event.codeEnd).trim() || "(no reply)",
      });
    }
    for (const { text, kind } of toldBy(event, trajectory[event.seq - 1])) {
      if (kind === "words" || turn > compaction.shortened || turn === 0) tell(text);
      else if (turn > compaction.dropped) tell(clip(text, SHORT_OUTPUT));
    }
  }
  return messages;
}

function* toldBy(event: AgentEvent, previous?: AgentEvent): Generator<Told> {
  if (event.injected && previous?.type === "llm_output" && event.type !== "exec_action") {
    yield { kind: "output", text: "Your last cell was not run." };
  }
  if (event.type === "llm_action" && event.notice) yield { kind: "output", text: event.notice };
  if (event.type === "exec_action" && event.injected) {
    yield {
      kind: "output",
      text: `Whatever you had under way was dropped, and this cell was run for you:\n${fenced(event.code, "js")}`,
    };
  }
  if (
    "content" in event &&
    event.content &&
    !(event.type === "error_output" && event.error === "interrupted")
  ) {
    yield { kind: event.type === "user_query" || event.injected ? "words" : "output", text: event.content };
  }
}

/** The next way to make a history smaller: old outputs first, then old turns, then the rest. */
export function tighter({ shortened, dropped }: Compaction, turns: number): Compaction | undefined {
  if (shortened < turns - 1) return { shortened: turns - 1, dropped };
  if (dropped < turns - 1) return { shortened, dropped: Math.ceil((dropped + turns - 1) / 2) };
  if (shortened < turns) return { shortened: turns, dropped };
  return dropped < turns ? { shortened, dropped: turns } : undefined;
}
