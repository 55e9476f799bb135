import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The rows that are kept in the page above and below those in sight. */
const OVERSCAN = 8;

interface RowsProps<Item> {
  label: string;
  items: readonly Item[];
  height: number;
  /** An item to scroll into sight, each time that it is another. */
  current?: Item;
  keyOf(item: Item): string;
  children(item: Item): JSX.Element;
}

/** A scrolling list of rows of one height, of which only those in sight are in the page. */
export function Rows<Item>({ label, items, height, current, keyOf, children }: RowsProps<Item>): JSX.Element {
  const viewport = useRef<HTMLElement>(null);
  const [[first, last], setRange] = useState([0, 40]);
  function measure(): void {
    const { scrollTop = 0, clientHeight = 0 } = viewport.current ?? {};
    setRange([
      Math.max(0, Math.floor(scrollTop / height) - OVERSCAN),
      Math.ceil((scrollTop + clientHeight) / height) + OVERSCAN,
    ]);
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (viewport.current) observer.observe(viewport.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const list = viewport.current;
    const top = items.indexOf(current as Item) * height;
    if (list && top >= 0 && (top < list.scrollTop || top + height > list.scrollTop + list.clientHeight))
      list.scrollTop = top - list.clientHeight / 2;
  }, [current && keyOf(current)]);
  return (
    <nav ref={viewport} class="rows" aria-label={label} onScroll={measure}>
      <ul
        style={{
          height: `${items.length * height}px`,
          paddingTop: `${Math.min(first, items.length) * height}px`,
        }}
      >
        {items.slice(first, last).map((item) => (
          <li key={keyOf(item)} style={{ height: `${height}px` }}>
            {children(item)}
          </li>
        ))}
      </ul>
    </nav>
  );
}
