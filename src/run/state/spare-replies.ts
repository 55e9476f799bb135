import type { LlmOutput } from "../events/agent-events";
import type { RunEvent } from "../events/events";
import type { HistorySummarised, SpareReply } from "../events/run-events";
import type { CallEnded } from "../events/scope-events";

/** An event that may hold a model's reply. */
export type Replied = LlmOutput | CallEnded | HistorySummarised;

export function isReplied(event: RunEvent): event is Replied {
  return event.type === "llm_output" || event.type === "call_ended" || event.type === "history_summarised";
}

/** The replies that a run has been offered and has not taken yet, by the hash of their request. */
export class SpareReplies {
  readonly #byHash = new Map<string, SpareReply[]>();

  /** A cell that is rolled back returns the replies that it took to the front, where they were. */
  add(replies: readonly SpareReply[]): void {
    for (const [hash, alike] of Map.groupBy(replies, ({ hash }) => hash))
      this.#byHash.set(hash, [...alike, ...(this.#byHash.get(hash) ?? [])]);
  }

  /** The earliest reply to this request. Agents that ask alike each get their own, whichever asks first. */
  find(hash: string, agentId: string, callId: string): SpareReply | undefined {
    const alike = this.#byHash.get(hash)?.filter((spare) => (spare.callId ?? callId) === callId);
    return alike?.find((spare) => spare.agentId === agentId) ?? alike?.[0];
  }

  /** Removes the reply that an event has taken, if it has taken one. */
  strike(event: Replied): void {
    const alike = event.reused && this.#byHash.get(event.hash ?? "");
    if (!alike) return;
    const { text } = replyIn(event);
    const isTaken = ({ reply, callId }: SpareReply): boolean => reply.text === text && !callId;
    const own = alike.findIndex((spare) => spare.agentId === event.agentId && isTaken(spare));
    alike.splice(own < 0 ? Math.max(0, alike.findIndex(isTaken)) : own, 1);
  }
}

/** The reply that an agent's turn, a summary, a cell's query or a node's model call has ended with. */
export function replyIn(event: Replied): SpareReply["reply"] {
  const model = event.model ?? "";
  if (event.type === "history_summarised") return { model, text: event.reply ?? "" };
  const { reasoning } = event;
  if (event.type === "llm_output")
    return { model, reasoning, text: event.reply, truncated: event.flaw === "reply_cut_short" || undefined };
  const text = event.reply ?? (event.error ? "" : event.value);
  if (typeof text === "string")
    return { model, reasoning, text, truncated: event.error?.fault === "truncated" || undefined };
  const { usage: _, cachedTokens: __, reused: ___, ...reply } = Object(event.value);
  return { ...reply, model };
}
