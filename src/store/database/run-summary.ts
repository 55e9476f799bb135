import type { Usage } from "../../contracts/model";
import type { RunEvent } from "../../run/events/events";
import type { Journal, Origin } from "../../run/journal";
import type { Status } from "../../run/state/state";

const MAX_TITLE_LENGTH = 200;

/** What a store can tell of a run without reading its events. */
export interface RunSummary {
  /** The id that `store.load` takes. */
  id: string;
  /** The start of its task, or its graph's name, unless it has been renamed. */
  title: string;
  /** Its status when it was last written. */
  status: Status;
  /** How many steps it has taken. */
  steps: number;
  /** The tokens that it has used. */
  usage: Usage;
  /** When it was first saved, in milliseconds since 1970. */
  createdAt: number;
  /** When its events were last written. */
  updatedAt: number;
  /** For a branch: the run and the step that it began from. */
  origin?: Origin;
}

/** A journal's summary as of now. */
export function summaryOf({ id, origin, events, state }: Journal): RunSummary {
  const { status, steps, usage } = state.snapshot;
  const now = Date.now();
  return { id, title: titleOf(events[0]), status, steps, usage, createdAt: now, updatedAt: now, origin };
}

function titleOf(first?: RunEvent): string {
  const name =
    first?.type === "user_query" ? first.content : first?.type === "graph_started" && first.graph.name;
  return typeof name === "string" && name ? name.slice(0, MAX_TITLE_LENGTH) : "Untitled graph";
}
