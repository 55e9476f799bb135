import { CircleDot } from "lucide-preact";
import type { JSX } from "preact";
import type { OpenRun } from "../../state/open-run";

/** Has the run pause before each firing of a node, or each cell of an agent. */
export function BreakpointButton({
  openRun: { breakpoints },
  id,
}: {
  openRun: OpenRun;
  id: string;
}): JSX.Element {
  const toggle = (): void => {
    breakpoints.value = breakpoints.value.symmetricDifference(new Set([id]));
  };
  return (
    <button
      type="button"
      class="quiet icon breakpoint"
      aria-label="Breakpoint"
      title="Breakpoint: pause before this runs"
      aria-pressed={breakpoints.value.has(id)}
      onClick={toggle}
    >
      <CircleDot size={16} />
    </button>
  );
}
