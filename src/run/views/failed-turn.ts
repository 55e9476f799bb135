import { asText, isObject, type Json, sameJson } from "../../base/json";
import type { Message, ModelReply, Summary, ToolCall } from "../../contracts/model";
import type { UserMessage } from "../events/graph-events";
import type { CallEnding, CallRecord } from "../state/scope";
import type { State } from "../state/state";
import type { Attempt } from "../state/walks";

/** How much is kept of a message that the model had no room for. Whole, it would fail every later turn too. */
const KEPT_LENGTH = 2000;

/** In a recorded model request: the message at `index` is a new summary of the transcript `name`. */
export interface SummaryNote extends Omit<Summary, "message"> {
  name: string;
  index: number;
}

/**
 * What a conversation's failed turn leaves in the history: the user's message, and each tool call with its answer.
 * Without them the model would not know what it has done, and would do it again. A summary that the turn has paid
 * for stays too.
 */
export function remainsOfTurn(state: State): Pick<UserMessage, "carried" | "summarised"> {
  const { attempts, failed } = state.walk();
  const tries = [...attempts, ...failed.values()].sort(
    (a, b) => Number(!a.started.converses) - Number(!b.started.converses),
  );
  const calls = tries.map(callsOf);
  const input = inputOf(state, tries[0]?.started.converses ? (calls[0] ?? []) : []);
  return {
    carried: [...(input ? [input] : []), ...calls.flatMap(exchangesIn)],
    summarised: summaryIn(calls[0] ?? []),
  };
}

function summaryIn(calls: CallRecord[]): UserMessage["summarised"] {
  const requests = calls.flatMap(({ started }) => (started?.name === "model" ? [Object(started.args)] : []));
  const request = requests.findLast(({ newSummary }) => newSummary);
  if (!request) return undefined;
  const { name, index, ...rest }: SummaryNote = request.newSummary;
  return { name, summary: { ...rest, message: request.messages[index] } };
}

/** The calls of a try and of those before it, each once, in the order that they were first made. */
function callsOf(attempt: Attempt): CallRecord[] {
  const tries: Attempt[] = [];
  for (let one: Attempt | undefined = attempt; one; one = one.earlier) tries.unshift(one);
  const byPlace = new Map<string | undefined, CallRecord>();
  for (const record of tries.flatMap(({ calls }) => [...calls.values()])) {
    const place = record.started?.place ?? record.started?.key;
    const earlier = byPlace.get(place);
    // A retry's copy of a result does not say whether the call had side effects, so the original is kept.
    if (!record.started || (record.ended?.reused && earlier)) continue;
    const effects = [...(earlier?.effects ?? []), ...(record.effects ?? [])];
    byPlace.set(place, record.started.name === "model" ? { ...record, effects } : record);
  }
  return [...byPlace.values()];
}

/** The message as the model was sent it, since `onEnter` may have changed it. */
function inputOf({ unanswered }: State, calls: CallRecord[]): Message | undefined {
  const requests = calls.filter(({ started }) => started?.name === "model" && !started.path?.includes("."));
  const sent = (Object(requests[0]?.started?.args).messages as Message[] | undefined)?.at(-1);
  const { content, attachments } = (sent?.role === "user" ? sent : unanswered) ?? {};
  if (content === undefined) return undefined;
  const fault = requests.at(-1)?.ended?.error?.fault;
  if (fault !== "context" && fault !== "refused") return { role: "user", content, attachments };
  const isCut = fault === "context" && content.length > KEPT_LENGTH;
  const kept = isCut ? `${content.slice(0, KEPT_LENGTH)}\n(The rest was too long for the model.)` : content;
  return {
    role: "user",
    content: attachments ? `${kept}\n(The model did not take what was attached.)` : kept,
  };
}

type Asked = ToolCall & Pick<Message, "verbatim">;

/** The tool calls that the model asked for, and any other call that had side effects. */
function exchangesIn(calls: CallRecord[], tryNumber: number): Message[] {
  const asked: Asked[] = [];
  return calls.flatMap((record, index): Message[] => {
    const { name = "", args = null, path, scope } = record.started ?? {};
    const id = `call_${scope}_${tryNumber}_${index}`;
    if (name === "model") {
      const { toolCalls = [], verbatim }: Partial<ModelReply> = Object(record.ended?.value);
      if (!path?.includes(".")) asked.push(...toolCalls.map((call) => ({ ...call, verbatim })));
      // A model has side effects of its own if it is a Flow.
      return (record.effects ?? []).flatMap(({ intent, end }, place) =>
        intent.type === "flow_acted" ? exchange(intent, `${id}_${place}`, answerOf(end, true)) : [],
      );
    }
    const place = asked.findIndex((call) => call.name === name && sameJson(call.args, args));
    if (place < 0 && !record.effects) return [];
    const [known] = place < 0 ? [] : asked.splice(place, 1);
    return exchange({ name, args }, id, answerOf(record.ended, record.effects !== undefined), known);
  });
}

function exchange(
  { name, args }: { name: string; args: Json },
  id: string,
  answer: string,
  { verbatim, ...asked }: Partial<Asked> = {},
): Message[] {
  const call = {
    name: name.replace(/[^\w-]/g, "_"),
    args: isObject(args) ? args : { args },
    ...asked,
    id: asked.id ?? id,
  };
  return [
    { role: "assistant", content: "", toolCalls: [call], verbatim },
    { role: "tool", content: answer, toolCall: { id: call.id, name: call.name } },
  ];
}

function answerOf(ended: CallEnding | undefined, hadEffects: boolean): string {
  if (!ended) return hadEffects ? "It was cut off, and may or may not have taken effect." : "It was cut off.";
  if (ended.error) return ended.error.code ? ended.error.message : `It failed: ${ended.error.message}`;
  const { value = "Done." } = ended;
  return isObject(value) && typeof value.kind === "string"
    ? asText(value.feedback ?? "Done.")
    : asText(value);
}
