import type { JSX } from "preact";
import type { RunEvent } from "../../index";
import { Fold } from "../kit/controls";
import { plural, preview } from "../kit/format";

const MAX_SHOWN = 200;
const SHOWN_ELSEWHERE = ["launch_subagents", "setTimeout"];

/** The tool and model calls among one cell's events. */
export function CallList({ events }: { events: RunEvent[] }): JSX.Element | null {
  const calls = events
    .filter((event) => event.type === "call_started")
    .filter(({ name }) => !SHOWN_ELSEWHERE.includes(name));
  if (calls.length === 0) return null;
  const results = new Map(
    events.filter((event) => event.type === "call_ended").map((event) => [event.call, event]),
  );
  return (
    <Fold
      label={`${plural(calls.length, "call")}: ${[...new Set(calls.map(({ name }) => name))].join(", ")}`}
    >
      {() => (
        <>
          {calls.slice(0, MAX_SHOWN).map(({ call, name, args }) => {
            const result = results.get(call);
            const outcome = result ? (result.error?.message ?? preview(result.value, 400)) : "no result";
            return (
              <pre
                key={call}
                data-failed={result?.error !== undefined}
              >{`${name}(${preview(args, 400)})\n→ ${outcome}`}</pre>
            );
          })}
          {calls.length > MAX_SHOWN && (
            <p class="hint">The Queries tab has every query. Export the run to see other calls.</p>
          )}
        </>
      )}
    </Fold>
  );
}
