// Scrolling through content that is taller than a browser lets an element be, which is 17 million pixels in Firefox.
//
// The element is made shorter than the content. A small move, as by a wheel, a finger or a key, takes the content
// just as far. A large one can only come from the scrollbar's thumb, and goes to the same share of the content.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const MAX_HEIGHT = 8_000_000;
/** Less than the thumb's smallest step, in pixels. */
const SMALL_MOVE = 3000;
/** This near either end, element and content move as one, so that small moves reach both ends at once. */
const MARGIN = 100_000;
/** After this long at rest, in milliseconds, the thumb is put back where the content is. */
const REST_MS = 200;

interface LongScroll {
  scroller: RefObject<HTMLDivElement | null>;
  /** The height to give the element inside the scroller. */
  height: number;
  /** The part of the content that is in sight, in pixels. */
  top: number;
  bottom: number;
  /** What is at `y` in the content belongs at `y - shift` in the element. */
  shift: number;
  onScroll(): void;
  scrollTo(top: number): void;
}

export function useLongScroll(contentHeight: number): LongScroll {
  const scroller = useRef<HTMLDivElement>(null);
  const [shown, show] = useState({ top: 0, scrollTop: 0, sight: 0 });
  const now = useRef(shown);
  const rest = useRef<ReturnType<typeof setTimeout>>(undefined);
  const height = Math.min(contentHeight, MAX_HEIGHT);
  const rangeOf = (whole: number): number => Math.max(0, whole - (scroller.current?.clientHeight ?? 0));

  function note(top: number): void {
    const { scrollTop = 0, clientHeight: sight = 0 } = scroller.current ?? {};
    now.current = { top: Math.max(0, Math.min(top, rangeOf(contentHeight))), scrollTop, sight };
    show(now.current);
  }
  function scrollTo(top: number): void {
    scroller.current?.scrollTo({ top: rescale(top, rangeOf(contentHeight), rangeOf(height)) });
    note(top);
  }
  function onScroll(): void {
    const scrollTop = scroller.current?.scrollTop ?? 0;
    const move = scrollTop - now.current.scrollTop;
    if (move === 0) return;
    const isNearEnd = Math.min(scrollTop, rangeOf(height) - scrollTop) < MARGIN / 2;
    clearTimeout(rest.current);
    if (isNearEnd || height === contentHeight || Math.abs(move) > SMALL_MOVE) {
      note(rescale(scrollTop, rangeOf(height), rangeOf(contentHeight)));
    } else {
      note(now.current.top + move);
      rest.current = setTimeout(() => scrollTo(now.current.top), REST_MS);
    }
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => note(now.current.top));
    if (scroller.current) observer.observe(scroller.current);
    return () => {
      observer.disconnect();
      clearTimeout(rest.current);
    };
  }, [contentHeight]);

  const { top, scrollTop, sight } = shown;
  return { scroller, height, top, bottom: top + sight, shift: top - scrollTop, onScroll, scrollTo };
}

/** The point of one range that stands for a point of another. */
function rescale(at: number, from: number, to: number): number {
  if (from === to || at <= MARGIN) return at;
  if (at >= from - MARGIN) return to - (from - at);
  return MARGIN + ((at - MARGIN) * (to - 2 * MARGIN)) / (from - 2 * MARGIN);
}
