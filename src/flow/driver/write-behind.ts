import type { RunEvent } from "../../run/events/events";
import type { JournalWriter } from "../../store/database/journal-writer";

/** The least time from one write to the next. */
const GAP_MS = 25;
/** The same for results that come in a burst. Any other result is written at once. */
const BURST_GAP_MS = 10;
/** Results this close together come from no real model, or would wait for the write under way in any case. */
const BURST_MS = 2;

/** Commits behind the running work. A write costs as much as dozens of steps, so events go in groups. */
export class WriteBehind {
  #resultAt = -Infinity;
  #dueAt = Infinity;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly writer: JournalWriter,
    private readonly onError: (error: unknown) => void,
  ) {}

  follow(events: readonly RunEvent[]): void {
    const dueAt = this.writer.askedAt + (events.some(isPaidFor) ? this.#gapForResult() : GAP_MS);
    if (dueAt >= this.#dueAt) return;
    const wait = dueAt - performance.now();
    if (wait <= 0) return void this.#write();
    this.stop();
    this.#dueAt = dueAt;
    this.#timer = setTimeout(() => this.#write(), wait);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
  }

  #gapForResult(): number {
    const before = this.#resultAt;
    this.#resultAt = performance.now();
    // A hidden tab's timers may be a minute late.
    return this.#resultAt - before < BURST_MS && !document.hidden ? BURST_GAP_MS : 0;
  }

  #write(): void {
    this.stop();
    this.writer.commit().catch(this.onError);
  }
}

/** What came from a model, a tool or a person cannot be had again for nothing, so it does not wait for a group. */
function isPaidFor(event: RunEvent): boolean {
  if (event.type === "node_ended") return event.sideEffect === true;
  return (
    event.type === "llm_output" ||
    event.type === "call_ended" ||
    event.type === "call_answered" ||
    event.type === "tokens_spent"
  );
}
