import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { AgentSummary, Injection, Json } from "../../../index";
import { submitOnEnter, submitting } from "../../kit/controls";
import type { OpenRun } from "../../state/open-run";

/** Where a person speaks to an agent: a note or a forced answer while it works, a follow-up once it is done. */
export function Composer({ openRun, agent }: { openRun: OpenRun; agent: AgentSummary }): JSX.Element | null {
  const [text, setText] = useState("");
  const isFinished = agent.phase === "done" || agent.phase === "failed";
  if (openRun.driver.value === "elsewhere" || (isFinished && agent.id !== "root")) return null;

  /** A handler that empties the box and does `action`, and puts the text back if that fails. */
  const using = (action: () => Promise<void>) => (): Promise<void> =>
    openRun.frontend.attempt(() => {
      setText("");
      return action().catch((error) => {
        setText((typed) => typed || text);
        throw error;
      });
    });
  const inject = (event: Injection, next?: () => void): Promise<void> =>
    openRun.steer((view) => view.inject({ target: agent.id, event }), next);
  const followUp = using(() => openRun.send(text));
  const addNote = using(() => inject({ type: "exec_output", content: text }, () => {}));
  const force = using(() => inject({ type: "done_output", result: jsonOrText(text) }, () => {}));
  const question = openRun.view.value.questions.find(
    ({ agentId, kind }) => agentId === agent.id && kind === "question",
  );
  const answer = using(() => openRun.steer((view) => view.answer(question ?? "", text)));
  const [label, submit] = isFinished
    ? ["Send", followUp]
    : question
      ? ["Reply", answer]
      : ["Add note", addNote];

  const where = openRun.selection.cursor.value === undefined ? "" : ", in a new branch";
  const placeholder = isFinished
    ? "Ask a follow-up"
    : `${question ? "Reply to" : "Steer"} ${agent.id}${where}`;
  return (
    <form class="composer" part="composer" onSubmit={submitting(submit)}>
      <textarea
        rows={1}
        aria-label={placeholder}
        placeholder={placeholder}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      {!isFinished && (
        <button
          type="button"
          part="debug"
          disabled={!text.trim()}
          title="End the agent with this as its answer: text, or JSON if its parent expects that"
          onClick={force}
        >
          Force answer
        </button>
      )}
      <button type="submit" disabled={!text.trim()}>
        {label}
      </button>
    </form>
  );
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
