import type { JSX } from "preact";
import type { Tone } from "../../content/status";
import type { OpenRun } from "../../state/open-run";

/** When something ran, as a bar on the run's clock. Bars above one another ran in parallel. */
export function Span({
  openRun,
  span: [from, to],
  tone,
}: {
  openRun: OpenRun;
  span: [number, number];
  tone: Tone;
}): JSX.Element {
  const total = openRun.duration.value || 1;
  const end = tone === "busy" ? (openRun.view.value.events.at(-1)?.elapsed ?? to) : to;
  return (
    <span class="span" data-tone={tone}>
      <span style={{ left: `${(100 * from) / total}%`, width: `${(100 * (end - from)) / total}%` }} />
    </span>
  );
}
