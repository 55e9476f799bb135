import * as v from "valibot";
import { text } from "../../base/options";
import { maybe, startFields } from "../../run/events/event-fields";
import type { RunEvent } from "../../run/events/events";
import { EVENTS } from "../../run/events/events";
import { routing } from "../../run/events/graph-events";

const EventSchema = v.variant("type", EVENTS);
/** Readers look for these fields on events of any type, so they must be sound also where they do not belong. */
const OnAnyEvent = v.object({
  ...startFields,
  ...routing.entries,
  walk: maybe(text),
  scope: maybe(text),
  nodeId: maybe(text),
});

/** Throws an error that names the first field at fault. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const { issues, output } = v.safeParse(schema, value, { abortEarly: true });
  if (!issues) return output;
  const path = v.getDotPath(issues[0]);
  throw new Error(`${path ? `"${path}" is wrong. ` : ""}${issues[0].message.slice(0, 200)}.`);
}

/** Makes sure that events from outside have the shapes, and the numbering, that the engine relies on. */
export function checkEvents(events: unknown[]): RunEvent[] {
  const lengths = new Map<string, number>();
  let elapsed = 0;
  for (const [place, unchecked] of events.entries()) {
    const fault = (what: string): Error => new Error(`Event ${place}: ${what}`);
    const event = unchecked as RunEvent;
    try {
      parse(EventSchema, event);
      parse(OnAnyEvent, event);
    } catch (error) {
      throw fault((error as Error).message);
    }
    if (event.id !== `e${place}`) throw fault("it is out of place.");
    // A clock that ran backwards would add to every time limit.
    event.elapsed = elapsed = Math.max(elapsed, event.elapsed);
    if (!("seq" in event)) continue;
    if (event.seq !== (lengths.get(event.agentId) ?? 0))
      throw fault(`it is out of order for "${event.agentId}".`);
    lengths.set(event.agentId, event.seq + 1);
  }
  const [first] = events as RunEvent[];
  if (!first || !("settings" in first)) throw new Error("It does not begin with the start of a run.");
  // Whoever started the run in another store has no say over this one's private memories, nor over its tools.
  for (const event of events as RunEvent[]) {
    if ("settings" in event) delete event.settings?.asSelf;
    if (event.type === "call_answered" && event.answer === true) event.imported = true;
  }
  return events as RunEvent[];
}
