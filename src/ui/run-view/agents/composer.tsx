import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { AgentSummary, Injection, Json } from "../../../index";
import { AddButtons } from "../../attachments/add-buttons";
import { AttachmentList } from "../../attachments/attachment-list";
import { submitOnEnter, submitting } from "../../kit/controls";
import { Draft } from "../../state/draft";
import type { OpenRun } from "../../state/open-run";

/** Where a person speaks to an agent: a note or a forced answer while it works, a follow-up once it is done. */
export function Composer({ openRun, agent }: { openRun: OpenRun; agent: AgentSummary }): JSX.Element | null {
  const takesFiles = agent.id === "root" && !openRun.view.value.graph;
  const [draft] = useState(() => (takesFiles ? openRun.draft : new Draft()));
  const isFinished = agent.phase === "done" || agent.phase === "failed";
  if (openRun.driver.value === "elsewhere" || (isFinished && agent.id !== "root")) return null;

  const { attachments } = draft;
  const text = draft.text.value;
  const hasFiles = attachments.kept.value.length > 0;
  const isAwaited = attachments.isAwaited.value;
  const sending = (deliver: Parameters<Draft["send"]>[0]) => (): Promise<void> =>
    openRun.frontend.attempt(() => draft.send(deliver));
  const inject = (event: Injection): Promise<void> =>
    openRun.steer(
      (view) => view.inject({ target: agent.id, event }),
      () => {},
    );
  const question = openRun.view.value.questions.find(
    ({ agentId, kind }) => agentId === agent.id && kind === "question",
  );
  const submit = sending(async (content, inputs) => {
    if (hasFiles && openRun.isLive.value) {
      // A run takes new inputs only while it is at rest.
      await openRun.pause();
      if (openRun.run.value.status === "CANCELLED")
        throw new Error("The run was stopped, so the message was not sent.");
    }
    if (isFinished || hasFiles) await openRun.send(content, { inputs });
    else if (question) await openRun.steer((view) => view.answer(question, content));
    else await inject({ type: "exec_output", content });
  });
  const force = sending((answer) => inject({ type: "done_output", result: jsonOrText(answer) }));
  const label = isFinished ? "Send" : question ? "Reply" : "Add note";

  const where = openRun.selection.cursor.value === undefined ? "" : ", in a new branch";
  const placeholder = isFinished
    ? "Ask a follow-up"
    : `${question ? "Reply to" : "Steer"} ${agent.id}${where}`;
  return (
    <form class="composer" part="composer" onSubmit={submitting(submit)}>
      <AttachmentList attachments={attachments} />
      {takesFiles && <AddButtons compact onPicked={(picked) => attachments.add(picked)} />}
      <textarea
        rows={1}
        aria-label={placeholder}
        placeholder={placeholder}
        value={text}
        onInput={({ currentTarget }) => {
          draft.text.value = currentTarget.value;
        }}
        onKeyDown={submitOnEnter}
      />
      {!isFinished && (
        <button
          type="button"
          part="debug"
          disabled={!text.trim() || hasFiles}
          title="End the agent with this as its answer: text, or JSON if its parent expects that"
          onClick={force}
        >
          Force answer
        </button>
      )}
      <button type="submit" disabled={!text.trim() || isAwaited}>
        {isAwaited ? "Reading…" : label}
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
