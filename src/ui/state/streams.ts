import { signal } from "@preact/signals";
import type { Update } from "../../index";

/** What a model has sent so far of one reply. */
export interface Stream {
  callId: string;
  /** The agent or node that asks. */
  agentId: string;
  text: string;
  reasoning: string;
}

/** The replies that one run's models are sending. The journal gets a reply only once it is complete. */
export class Streams {
  /** What views read. It changes only in `publish`, so that a token does not cause a redraw by itself. */
  readonly shown = signal<Stream[]>([]);
  /** By agent or node, and then by call. */
  readonly #streams = new Map<string, Map<string, Stream>>();

  constructor(private readonly runId: string) {}

  /** Takes in an update of a Flow, which may be about any of its runs. Tells whether this run's views should be redrawn. */
  take(update: Update): boolean {
    if (update.type === "event") {
      if (update.run.id !== this.runId) return false;
      // The next step of an agent or a node has the reply that it was streaming.
      const { event } = update;
      if ("seq" in event) this.#streams.delete(event.agentId);
      else if ("nodeId" in event) this.#streams.delete(event.nodeId);
      return true;
    }
    if (update.type === "reading") return false;
    const { runId, agentId, callId, isQuery } = update;
    if (runId !== this.runId || (isQuery && "text" in update)) return false;
    const calls = this.#streams.get(agentId) ?? new Map<string, Stream>();
    this.#streams.set(agentId, calls);
    if ("text" in update) {
      const stream = calls.get(callId) ?? { callId, agentId, text: "", reasoning: "" };
      const field = update.type === "token" ? "text" : "reasoning";
      calls.set(callId, { ...stream, [field]: stream[field] + update.text });
    } else calls.delete(callId);
    return true;
  }

  publish(): void {
    this.shown.value = [...this.#streams.values().flatMap((calls) => calls.values())];
  }

  clear(): void {
    this.#streams.clear();
  }
}
