import { invalid, TabloomError } from "../base/errors";
import type { JsonObject } from "../base/json";
import type { Settings } from "../contracts/limits";
import { normalPath } from "../files/paths";
import type { UserQuery } from "../run/events/agent-events";
import type { Draft } from "../run/events/events";
import { orphansOf } from "../run/orphans";
import { ROOT } from "../run/state/agent";
import type { State } from "../run/state/state";
import { remainsOfTurn } from "../run/views/failed-turn";
import type { GivenInputs } from "./given-inputs";

interface Given {
  files?: Record<string, string>;
  outputSchema?: JsonObject;
  model?: string;
  attachments?: string[];
}

/** The first event of an agent's run. */
export function rootQuery(
  query: string,
  settings: Settings,
  inputs: GivenInputs["fields"],
  given: Given,
): Draft<UserQuery> {
  const { outputSchema, model, attachments } = given;
  const files = checkedFiles(given.files);

  return {
    type: "user_query",
    agentId: ROOT,
    content: checkedText(query),
    ...inputs,
    attachments,
    model,
    outputSchema,
    settings,
    files,
  };
}

/** What a user's next words mean: the answer to the one open question, or else a new query or turn. */
export function followUp(
  state: State,
  text: string,
  attachments: string[] = [],
  inputs?: GivenInputs["fields"],
): Draft[] {
  const { root, turn, failure } = state;
  if (inputs && !root)
    throw invalid("A graph takes its inputs at the start. Give a conversation files as attachments.");
  const content = attachments.length > 0 && text === "" ? text : checkedText(text);
  if (turn === "awaited" || (turn && failure)) {
    const remains = turn === "running" ? remainsOfTurn(state) : undefined;
    return [
      ...orphansOf(state.walk()),
      { type: "user_message", content, attachments: attachments[0] ? attachments : undefined, ...remains },
    ];
  }
  if (attachments.length > 0 && !turn)
    throw invalid("Only a conversation takes attachments. Give an agent files as inputs.");
  const resume: Draft[] = failure ? [{ type: "run_resumed" }] : [];
  if (root?.outcome) return [...resume, { type: "user_query", agentId: ROOT, content, ...inputs }];
  const note = (words: string): Draft => ({
    type: "user_query",
    agentId: ROOT,
    injected: true,
    content: words,
    ...inputs,
  });
  const [question, ...others] = state.questions;
  if (!question && root) return [...resume, note(content)];
  if (!question && turn)
    throw new TabloomError("SESSION_BUSY", "A turn is under way. Drive the run to its end first.");
  if (!question) throw invalid("This graph is not waiting for a message.");
  if (others.length > 0 || question.kind === "approval") {
    throw invalid("This run waits for an approval or for several answers. Give each with run.answer().");
  }
  const { agentId, scope, call } = question;
  const answer: Draft = { type: "call_answered", agentId, scope, call, answer: content };
  return inputs
    ? [...resume, note("The answer to your question came with inputs."), answer]
    : [...resume, answer];
}

function checkedText(text: string): string {
  if (typeof text !== "string" || !text.trim()) throw invalid("A query needs some text.");
  return text;
}

export function checkedFiles(files?: Record<string, string>): Record<string, string> | undefined {
  return files && Object.fromEntries(Object.entries(files).map(checkedFile));
}

function checkedFile([path, text]: [string, string]): [string, string] {
  if (typeof text !== "string") throw invalid(`The file "${path}" must be given as text.`);
  return [normalPath(path), text];
}
