import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FileView } from "../../../index";
import { Scroll } from "../../kit/controls";
import { formatNumber } from "../../kit/format";
import { useLongScroll } from "./long-scroll";
import type { Place } from "./place";

/** In pixels. The style sheet has it too. */
const LINE_HEIGHT = 20;
const MAX_LINE_LENGTH = 2000;
/** The lines that are in the page begin and end at multiples of this, a little beyond those in sight. */
const STEP = 20;
/** Prose of up to this many lines is all in the page, so that its paragraphs can wrap. */
const MAX_WRAPPED = 1000;
/** How many lines are left in sight above the one that is gone to. */
const LEAD = 3;

interface Props {
  file: FileView;
  /** The lines to show, by default all. */
  first?: number;
  last?: number;
  /** The lines to mark. They are scrolled to each time that this is another object. */
  marked?: Place["lines"];
}

/** A text of any size, with the numbers of its lines. */
export function Lines({ file, first = 1, last = file.lines, marked }: Props): JSX.Element {
  const count = last - first + 1;
  const wraps = (file.kind === "document" || file.kind === "readable") && count <= MAX_WRAPPED;
  const { scroller, height, top, bottom, shift, onScroll, scrollTo } = useLongScroll(count * LINE_HEIGHT);
  const stepAt = (y: number): number => Math.floor(y / LINE_HEIGHT / STEP) * STEP;
  const start = wraps ? first : first + Math.max(0, stepAt(top) - STEP);
  const end = wraps ? last : Math.min(last, first + stepAt(bottom) + 2 * STEP);
  const read = useLines(file, start, end);
  useLayoutEffect(() => {
    if (!marked) return;
    if (wraps) scroller.current?.querySelector("[data-marked]")?.scrollIntoView({ block: "center" });
    else scrollTo((marked.start - first - LEAD) * LINE_HEIGHT);
  }, [marked, wraps && read]);
  useLayoutEffect(() => {
    if (marked) scroller.current?.focus({ preventScroll: true });
  }, [marked]);

  if (read instanceof Error) return <Unshown error={read} />;
  const numbers = Array.from({ length: end - start + 1 }, (_, index) => start + index);
  const place = { height: `${height}px`, "--top": `${(start - first) * LINE_HEIGHT - shift}px` };
  return (
    <Scroll
      scroller={scroller}
      autofocus
      role="group"
      aria-label="The file's text"
      onScroll={wraps ? undefined : onScroll}
    >
      <div class="lines" data-wraps={wraps} style={{ ...(!wraps && place), "--digits": String(last).length }}>
        <div>
          {numbers.map((number) => (
            <Line
              key={number}
              number={number}
              text={read.lines[number - read.start] ?? ""}
              isMarked={marked !== undefined && number >= marked.start && number <= marked.end}
            />
          ))}
        </div>
      </div>
    </Scroll>
  );
}

function Line({ number, text, isMarked }: { number: number; text: string; isMarked: boolean }): JSX.Element {
  const Text = isMarked ? "mark" : "span";
  return (
    <div class="line" data-line={number} data-marked={isMarked || undefined}>
      {text.length > MAX_LINE_LENGTH && (
        <span class="tag">First {formatNumber(MAX_LINE_LENGTH)} characters</span>
      )}
      <Text>{text.slice(0, MAX_LINE_LENGTH)}</Text>
    </div>
  );
}

export function Unshown({ error }: { error: Error }): JSX.Element {
  return (
    <p class="callout" data-tone="bad" role="alert">
      This could not be shown. {error.message}
    </p>
  );
}

interface Read {
  start: number;
  lines: string[];
}

/** The lines that were read last. One read is under way at a time, so those that were scrolled past are never made. */
function useLines(file: FileView, start: number, end: number): Read | Error {
  const [read, setRead] = useState<Read | Error>({ start, lines: [] });
  const reading = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    let isWanted = end >= start;
    reading.current = reading.current
      .then(async () => {
        if (!isWanted) return;
        setRead({ start, lines: await file.readLines({ start, end, maxLineLength: MAX_LINE_LENGTH + 1 }) });
      })
      .catch(setRead);
    return () => {
      isWanted = false;
    };
  }, [file, start, end]);
  return read;
}
