import type { JSX } from "preact";
import { plural } from "./format";

/** How many entries of a long list are shown at first, and added at a time. */
export const PAGE = 60;

/** The button above a list of which only the end is shown. `count` is the number of entries left out. */
export function Earlier({
  count,
  noun,
  onShow,
}: {
  count: number;
  noun: string;
  onShow(): void;
}): JSX.Element | null {
  if (count <= 0) return null;
  return (
    <button type="button" onClick={onShow}>
      Show earlier ({plural(count, noun)})
    </button>
  );
}
