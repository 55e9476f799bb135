import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type {
  DoneOutput,
  ExecAction,
  Injection,
  Json,
  LlmOutput,
  UserMessage,
  UserQuery,
} from "../../../index";
import { Dialog } from "../../kit/controls";
import { asText } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";

export type Editable = UserMessage | UserQuery | LlmOutput | ExecAction | DoneOutput;

interface Edit {
  noun: string;
  text: string;
  toEvent(text: string): Injection;
}

function editOf(event: Editable): Edit {
  switch (event.type) {
    case "user_query":
      return { noun: "task", text: event.content, toEvent: (content) => ({ type: event.type, content }) };
    case "user_message":
      return { noun: "message", text: event.content, toEvent: (content) => ({ type: event.type, content }) };
    case "llm_output":
      return { noun: "reply", text: event.reply, toEvent: (reply) => ({ type: event.type, reply }) };
    case "exec_action":
      return { noun: "cell", text: event.code, toEvent: (code) => ({ type: event.type, code }) };
    case "done_output": {
      const read = (text: string): Json => (typeof event.result === "string" ? text : JSON.parse(text));
      return {
        noun: "answer",
        text: asText(event.result),
        toEvent: (text) => ({ type: event.type, result: read(text) }),
      };
    }
  }
}

export function EditDialog({
  openRun,
  event,
  onClose,
}: {
  openRun: OpenRun;
  event: Editable;
  onClose(): void;
}): JSX.Element {
  const [edit] = useState(() => editOf(event));
  const [text, setText] = useState(edit.text);
  const [problem, setProblem] = useState<string>();
  function confirm(): void {
    try {
      const branch = openRun.view.value.replace(event, edit.toEvent(text));
      onClose();
      openRun.frontend.attempt(() => openRun.steer(() => branch));
    } catch (error) {
      setProblem((error as Error).message);
    }
  }
  return (
    <Dialog
      wide
      title={`Branch with an edited ${edit.noun}`}
      confirm="Branch and run"
      onConfirm={confirm}
      onClose={onClose}
    >
      <p class="hint">The branch keeps all that came before, variables included. This run stays as it is.</p>
      <textarea
        class="editor"
        required
        aria-label={`The ${edit.noun}`}
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      {problem && (
        <p class="callout" data-tone="bad" role="alert">
          {problem}
        </p>
      )}
    </Dialog>
  );
}
