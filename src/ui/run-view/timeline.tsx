import { ChevronLeft, ChevronRight, GitBranch } from "lucide-preact";
import type { JSX } from "preact";
import { Button, IconButton } from "../kit/controls";
import type { Session } from "../state/session";

/** Scrubbing only picks a view of the journal. No code runs. */
export function Timeline({ session }: { session: Session }): JSX.Element {
  const { cursor, bench } = session;
  const { steps, settings } = session.run.value;
  const step = cursor.value ?? steps;
  const goTo = (target: number): void => {
    cursor.value = target < steps ? target : undefined;
  };
  const branch = (): Promise<void> =>
    bench.attempt(() =>
      session.steer(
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
