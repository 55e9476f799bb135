import type { JSX } from "preact";
import type { Session } from "../../state/session";
import type { Tone } from "./status";

/** When something ran, as a bar on the run's clock. Bars above one another ran in parallel. */
export function Span({
  session,
  span: [from, to],
  tone,
}: {
  session: Session;
  span: [number, number];
  tone: Tone;
}): JSX.Element {
  const total = session.duration.value || 1;
  const end = tone === "busy" ? (session.view.value.events.at(-1)?.elapsed ?? to) : to;
  return (
    <span class="span" data-tone={tone}>
      <span style={{ left: `${(100 * from) / total}%`, width: `${(100 * (end - from)) / total}%` }} />
    </span>
  );
}
