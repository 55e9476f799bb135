import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { CallAsked, Json } from "../../index";
import { LongText } from "../content/code";
import { submitting } from "../kit/controls";
import { asText } from "../kit/format";
import type { OpenRun } from "../state/open-run";

export function Questions({ openRun }: { openRun: OpenRun }): JSX.Element | null {
  const { questions } = openRun.view.value;
  if (questions.length === 0 || openRun.driver.value === "elsewhere") return null;
  return (
    <div class="questions">
      {questions.slice(0, 20).map((question) => (
        <Question key={question.id} openRun={openRun} question={question} />
      ))}
    </div>
  );
}

function Question({ openRun, question }: { openRun: OpenRun; question: CallAsked }): JSX.Element {
  const [text, setText] = useState("");
  const answer = (value: Json): Promise<void> =>
    openRun.frontend.attempt(() => openRun.steer((view) => view.answer(question, value)));
  const isApproval = question.kind === "approval";
  return (
    <form class="callout banner" data-tone="asking" onSubmit={submitting(() => answer(isApproval || text))}>
      <div>
        <span class="meta">
          {question.agentId ?? "The graph"} {isApproval ? `wants to call ${question.name} with` : "asks"}
        </span>
        <LongText text={asText(question.args)} />
      </div>
      {question.choices?.slice(0, 12).map((choice) => (
        <button type="button" key={choice} onClick={() => answer(choice)}>
          {choice}
        </button>
      ))}
      {isApproval ? (
        <button type="button" onClick={() => answer(false)}>
          Decline
        </button>
      ) : (
        <input
          required
          aria-label="Your answer"
          placeholder="Your answer"
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
      )}
      <button type="submit" class="primary">
        {isApproval ? "Approve" : "Answer"}
      </button>
    </form>
  );
}
