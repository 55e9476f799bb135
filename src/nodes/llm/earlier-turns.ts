import { type Compaction, planCompaction } from "../../agent/prompt/compaction";
import { hashOf } from "../../base/hash";
import { type Message, type ModelReply, type Summary, TOOL_IMAGES } from "../../contracts/model";
import type { Transcript } from "../../contracts/node-context";

/** The calls for notes that are under way or done on each firing's transcript, by the hash of their request. */
const notesAsked = new WeakMap<object, Map<string, Promise<ModelReply>>>();

/** A conversation's earlier turns as the model is shown them: a summary of the older ones, and the rest in full. */
export class EarlierTurns {
  readonly #messages: readonly Message[];
  #summary?: Summary;

  constructor(private readonly transcript?: Transcript) {
    this.#messages = transcript?.messages ?? [];
    this.#summary = transcript?.summary;
  }

  get canShrink(): boolean {
    return this.#messages.length > (this.#summary?.covers ?? 0);
  }

  /** The earlier turns, and then this one's messages. */
  before(turn: readonly Message[]): Message[] {
    const later = [...this.#messages.slice(this.#summary?.covers), ...turn];
    // A parallel branch may have moved the messages since the summary, and a tool's answer cannot come first.
    while (this.#summary && later[0]?.role === "tool") later.shift();
    return this.#summary ? [this.#summary.message, ...later] : later;
  }

  plan(room: number, fixed: number): Compaction | undefined {
    const entries = this.#messages.map((message, at) => {
      const { role, content, toolCalls } = message;
      const asked = role === "user" && content !== TOOL_IMAGES ? content : undefined;
      return { at, message, asked, answered: role === "assistant" && !toolCalls ? content : undefined };
    });
    return planCompaction({ entries, earlier: this.#summary, room, fixed });
  }

  /** Loops that run side by side on one transcript, as the samples of an `llmCall` do, share one call for its notes. */
  notesFor(request: Message[], ask: () => Promise<ModelReply>): Promise<ModelReply> {
    const owner = this.transcript ?? this;
    const asked = notesAsked.get(owner) ?? new Map<string, Promise<ModelReply>>();
    const hash = hashOf(request);
    const notes = asked.get(hash) ?? ask();
    // A failed call is forgotten, since a hook may try again or choose another model.
    notes.catch(() => asked.delete(hash));
    notesAsked.set(owner, asked.set(hash, notes));
    return notes;
  }

  summarise(summary: Summary): void {
    this.#summary = summary;
    this.transcript?.summarise(summary);
  }
}
