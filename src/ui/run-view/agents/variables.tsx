import { RotateCw } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Variable } from "../../../index";
import { Button, Scroll } from "../../kit/controls";
import type { OpenRun } from "../../state/open-run";

/** Reading variables replays the agent's cells, so it happens when asked for, never while scrubbing. */
export function Variables({ openRun, agentId }: { openRun: OpenRun; agentId: string }): JSX.Element {
  const view = openRun.view.value;
  const [asked, setAsked] = useState(view);
  const [answer, setAnswer] = useState<Variable[] | Error>();
  useEffect(() => {
    const controller = new AbortController();
    const settle = (outcome: Variable[] | Error): void => {
      if (!controller.signal.aborted) setAnswer(outcome);
    };
    setAnswer(undefined);
    openRun.frontend.flowFor(asked).variables(asked, agentId, controller).then(settle, settle);
    return () => controller.abort();
  }, [asked]);
  return (
    <Scroll>
      <div class="sheet">
        <header>
          <span class="meta">As they were at step {asked.steps}</span>
          {asked.steps !== view.steps && (
            <Button label={`Read at step ${view.steps}`} icon={RotateCw} onClick={() => setAsked(view)} />
          )}
        </header>
        {!answer && <p class="activity">Replaying the cells…</p>}
        {answer instanceof Error && (
          <p class="callout" data-tone="bad">
            {answer.message}
          </p>
        )}
        {Array.isArray(answer) && answer.length === 0 && (
          <p class="hint">The agent has declared nothing yet.</p>
        )}
        {Array.isArray(answer) && (
          <dl class="variables">
            {answer.map(({ name, type, preview }) => (
              <div key={name}>
                <dt>
                  <code>{name}</code> {type !== preview && <span class="meta">{type}</span>}
                </dt>
                <dd>
                  <pre>{preview}</pre>
                </dd>
              </div>
            ))}
          </dl>
        )}
      </div>
    </Scroll>
  );
}
