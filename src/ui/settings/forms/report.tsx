import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Tone } from "../../content/status";

/**
 * For buttons whose work takes a while, such as "Test". `attempt(work)` gives a click handler, and `report` shows
 * "Working…" and then the text that the work resolves to, or its error.
 */
export function useReport(): [
  report: JSX.Element | undefined,
  attempt: (work: () => Promise<string>) => () => void,
] {
  const [outcome, setOutcome] = useState<[Tone, string]>();
  const attempt = (work: () => Promise<string>) => (): void => {
    setOutcome(["idle", "Working…"]);
    work().then(
      (text) => setOutcome(["good", text]),
      (error: Error) => setOutcome(["bad", error.message]),
    );
  };
  const report = outcome && (
    <p class="callout" data-tone={outcome[0]} role={outcome[0] === "bad" ? "alert" : "status"}>
      {outcome[1]}
    </p>
  );
  return [report, attempt];
}
