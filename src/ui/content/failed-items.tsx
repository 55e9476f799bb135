import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Run } from "../../index";
import { formatNumber, plural } from "../kit/format";
import { ITEM_NOUNS } from "../run-view/parts/progress";

const MAX_SHOWN = 100;

/** Lists, beside an answer, what failed on the way to it. Messages in `shown` are on screen already, and are left out. */
export function FailedItems({ view, shown = [] }: { view: Run; shown?: string[] }): JSX.Element | null {
  const items = useMemo(() => view.failedItems.filter(({ message }) => !shown.includes(message)), [view]);
  if (items.length === 0) return null;
  const counts = Array.from(
    Map.groupBy(items, ({ kind }) => kind),
    ([kind, { length }]) => plural(length, ...ITEM_NOUNS[kind]),
  );
  return (
    <details class="callout failed-items" data-tone="asking" part="failed">
      <summary>{`${counts.join(" and ")} failed, so this may be incomplete`}</summary>
      <ul>
        {items.slice(0, MAX_SHOWN).map(({ kind, ownerId, index, message }, place) => (
          <li key={place}>
            <span class="meta">
              {kind === "node"
                ? `${ownerId}:`
                : `${ownerId}, ${ITEM_NOUNS[kind][0]} ${formatNumber(index + 1)}:`}
            </span>{" "}
            {message}
          </li>
        ))}
      </ul>
      {items.length > MAX_SHOWN && <p class="meta">and {formatNumber(items.length - MAX_SHOWN)} more</p>}
    </details>
  );
}
