import type { Draft, RunEvent } from "../run/events";
import type { Journal } from "../run/journal";
import type { Slots } from "./slots";

/** One transition under way, with what the driver lends it. It holds a slot. */
export interface Task {
  readonly journal: Journal;
  readonly slots: Slots;
  /** Aborts when the run stops, when an injection overtakes the transition, and when it ends. */
  readonly signal: AbortSignal;
  /** Throws once the task has been aborted, so that nothing late reaches the journal. */
  append(drafts: Draft[]): void;
  /** Resolves once every event so far is on disk. */
  commit(): Promise<void>;
  /** Ends the run over an error that arose beside the task's own chain of calls. */
  fail(error: unknown): void;
  /** Called when someone else adds an event that concerns this task. */
  onEvent?(): void;
}

/** The things in a run that move, each under a key. The driver knows no more of them than this. */
export interface Work {
  /** Those that can move now. */
  ready(): Iterable<string>;
  /** Makes one transition, if the thing can still move. */
  perform(key: string, task: Task): Promise<void>;
  /** Those that need not wait for the next round once this one has moved. */
  successors(key: string): Iterable<string>;
  /** Whom an event from outside concerns, and whether it overtakes their transition. */
  affectedBy(event: RunEvent): { key: string; overtaken: boolean } | undefined;
  /** The events that close the transitions under way when the run stops. */
  interruptions(reason: string): Draft[];
}
