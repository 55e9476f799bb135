import { Check, X } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { DEFAULT_LIMITS, type Json, type TrailHop } from "../../../index";
import { Code } from "../../content/code";
import { Result } from "../../content/value";
import { Scroll } from "../../kit/controls";
import { Earlier, PAGE } from "../../kit/earlier";
import { asText, formatNumber, plural, preview } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";

/** A routed run's hops, each with the edge that it took and why, under what is left of its budgets. */
export function Trail({ openRun }: { openRun: OpenRun }): JSX.Element {
  const view = openRun.view.value;
  const { hops, data, budgetTokens, budgetActions, curNodeUrn } = useMemo(() => view.record, [view]);
  const { tokens = DEFAULT_LIMITS.tokens, actions } = view.settings.limits;
  const result = view.result();
  const [shown, setShown] = useState(PAGE);
  const first = Math.max(0, hops.length - shown);
  return (
    <Scroll>
      <div class="transcript">
        <div class="meters">
          <Meter label="Tokens" left={budgetTokens} of={tokens} />
          {actions && <Meter label="Actions" left={budgetActions ?? 0} of={actions} />}
        </div>
        <Earlier count={first} noun="hop" onShow={() => setShown(shown + PAGE)} />
        {hops.slice(first).map((hop, index) => (
          <Hop key={first + index} hop={hop} />
        ))}
        {result === undefined && curNodeUrn && <p class="meta">Next: {curNodeUrn}</p>}
        {Object.keys(data).length > 0 && (
          <article class="entry">
            <span class="meta">Extracted</span>
            <Code text={asText(data)} />
          </article>
        )}
        {result !== undefined && (
          <Result view={view} label={curNodeUrn ? `Result, written to ${curNodeUrn}` : "Result"} />
        )}
      </div>
    </Scroll>
  );
}

function Meter({ label, left, of }: { label: string; left: number; of: number }): JSX.Element {
  return (
    <label>
      <span>
        {label} <span class="meta">{`${formatNumber(left)} of ${formatNumber(of)} left`}</span>
      </span>
      <progress value={left} max={of} />
    </label>
  );
}

function Hop({
  hop: { node, edgeOut, tried = [], tokensSpent, startedAt, finishedAt, toolCalls = [], logs = [] },
}: {
  hop: TrailHop;
}): JSX.Element {
  const why = (saw?: Record<string, Json>): string =>
    saw
      ? Object.entries(saw)
          .map(([path, value]) => `${path.replace("message.data.", "")} was ${preview(value, 60)}`)
          .join(", ")
      : "it has no condition";
  return (
    <article class="entry output hop">
      <h3>
        {node} <span class="meta">{`${plural(tokensSpent, "token")} · ${finishedAt - startedAt} ms`}</span>
      </h3>
      {toolCalls.length > 0 && (
        <p class="meta">
          Called {toolCalls.map(({ name, ok }) => (ok ? name : `${name} (refused)`)).join(", ")}
        </p>
      )}
      {logs.length > 0 && <pre>{logs.join("\n")}</pre>}
      {tried.map(({ edge, name, target, saw }, index) => {
        const isTaken = edgeOut !== null && index === tried.length - 1;
        return (
          <p key={edge} class="edge" data-taken={isTaken}>
            {isTaken ? <Check size={14} aria-label="Taken" /> : <X size={14} aria-label="Not taken" />}
            <span>
              <code>{name}</code> to {target}: {why(saw)}
            </span>
          </p>
        );
      })}
      {edgeOut === null && <p class="meta">No edge fired, so this is a last hop.</p>}
    </article>
  );
}
