import { ChevronLeft, ChevronRight, GitBranch } from "lucide-preact";
import type { JSX } from "preact";
import { Button, IconButton } from "../kit/controls";
import type { OpenRun } from "../state/open-run";

/** Scrubbing only picks a view of the journal. No code runs. */
export function Timeline({ openRun }: { openRun: OpenRun }): JSX.Element {
  const { frontend } = openRun;
  const { cursor } = openRun.selection;
  const { steps, settings } = openRun.run.value;
  const step = cursor.value ?? steps;
  const goTo = (target: number): void => {
    cursor.value = target < steps ? target : undefined;
  };
  const branch = (): Promise<void> =>
    frontend.attempt(() =>
      openRun.steer(
        (view) => view,
        () => {},
      ),
    );
  return (
    <div class="timeline" part="timeline" data-past={cursor.value !== undefined}>
      <IconButton
        label="Previous step"
        icon={ChevronLeft}
        disabled={step === 0}
        onClick={() => goTo(step - 1)}
      />
      <input
        type="range"
        aria-label="Timeline"
        min={0}
        max={steps}
        value={step}
        onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
      />
      <IconButton
        label="Next step"
        icon={ChevronRight}
        disabled={step === steps}
        onClick={() => goTo(step + 1)}
      />
      <span class="meta">
        Step {step} of {steps}
      </span>
      {!settings.recordedBy && (
        <Button
          label="Branch from here"
          icon={GitBranch}
          disabled={cursor.value === undefined}
          onClick={branch}
        />
      )}
    </div>
  );
}
