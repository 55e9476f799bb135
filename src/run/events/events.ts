import { AGENT_EVENTS } from "./agent-events";
import type { Infer } from "./event-fields";
import { GRAPH_EVENTS } from "./graph-events";
import { RUN_EVENTS } from "./run-events";
import { SCOPE_EVENTS } from "./scope-events";

export const EVENTS = [...AGENT_EVENTS, ...GRAPH_EVENTS, ...SCOPE_EVENTS, ...RUN_EVENTS];

/** Any event of a journal. Tell them apart by `type`. */
export type RunEvent = Infer<(typeof EVENTS)[number]>;

/** An event before the journal has stamped it. */
export type Draft<Event = RunEvent> = Event extends RunEvent
  ? Omit<Event, "id" | "at" | "elapsed" | "seq">
  : never;

/** For the end of a switch over events: the compiler refuses it while some type has no case. */
export function unhandled(event: never): never {
  throw new Error(`There is no event of the type "${(event as RunEvent).type}".`);
}

/** An event's id is its place in the journal, as in `e12`. */
export const indexOfEvent = (id: string): number => Number(id.slice(1));
