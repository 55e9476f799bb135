import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunEvent } from "../index";
import { plural, preview } from "./format";

const MAX_SHOWN = 200;
const SHOWN_ELSEWHERE = ["launch_subagents", "setTimeout"];

/** The tool and model calls among one cell's events. */
export function CallList({ events }: { events: RunEvent[] }): JSX.Element | null {
  const [open, setOpen] = useState(false);
  const calls = events
    .filter((event) => event.type === "call_started")
    .filter(({ name }) => !SHOWN_ELSEWHERE.includes(name));
  if (calls.length === 0) return null;
  const results = new Map(
    events.filter((event) => event.type === "call_ended").map((event) => [event.call, event]),
  );
  return (
    <details class="calls" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {plural(calls.length, "call")}: {[...new Set(calls.map(({ name }) => name))].join(", ")}
      </summary>
      {open &&
        calls.slice(0, MAX_SHOWN).map(({ call, name, args }) => {
          const result = results.get(call);
          const outcome = result ? (result.error?.message ?? preview(result.value, 400)) : "no result";
          return (
            <pre
              key={call}
              data-failed={result?.error !== undefined}
            >{`${name}(${preview(args, 400)})\n→ ${outcome}`}</pre>
          );
        })}
      {open && calls.length > MAX_SHOWN && <p class="hint">Export the run to see the rest.</p>}
    </details>
  );
}
