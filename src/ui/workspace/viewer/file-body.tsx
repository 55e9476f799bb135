import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { FileView } from "../../../index";
import { IconButton, Tabs } from "../../kit/controls";
import { formatNumber, plural } from "../../kit/format";
import { Lines } from "./lines";
import { Picture } from "./picture";
import type { Place } from "./place";

interface Props {
  file: FileView;
  place: Place;
  /** Goes to another place in the file, such as "#L120". */
  onGo(fragment: string): void;
}

/** One file, as the agent sees it. */
export function FileBody(props: Props): JSX.Element {
  const { file, place } = props;
  const missing = missingIn(file, place);
  const shown = missing ? { ...props, place: { path: place.path } } : props;
  return (
    <>
      {missing && (
        <p class="callout" data-tone="bad" role="alert">
          {missing}
        </p>
      )}
      {file.kind === "image" ? (
        <Picture file={file} />
      ) : file.kind === "pdf" ? (
        <Pages {...shown} />
      ) : (
        <Text {...shown} />
      )}
    </>
  );
}

function missingIn({ lines: count, pageStarts = [] }: FileView, { lines, page }: Place): string | undefined {
  if (page !== undefined && !pageStarts[page - 1])
    return `There is no page ${formatNumber(page)}. The file has ${plural(pageStarts.length, "page")}.`;
  if (lines && (lines.start < 1 || lines.start > count))
    return `There is no line ${formatNumber(lines.start)}. The file has ${plural(count, "line")}.`;
  return undefined;
}

function Text({ file, place, onGo }: Props): JSX.Element {
  const marked = useMemo(() => {
    const start = place.page && file.pageStarts?.[place.page - 1];
    return start ? { start, end: start } : place.lines;
  }, [place]);
  if (file.lines === 0) return <p class="blank">This file has no text.</p>;
  return (
    <>
      <div class="bar">
        <GoToLine onGo={onGo} />
        {file.pageStarts && <GoToPage onGo={onGo} />}
      </div>
      <Lines file={file} marked={marked} />
    </>
  );
}

const WAYS = ["Text", "Picture"] as const;

/** A PDF, a page at a time. A scan opens as a picture, since it has no text. */
function Pages({ file, place, onGo }: Props): JSX.Element {
  const { pageStarts = [], scans = [] } = file;
  const [chosen, choose] = useState<(typeof WAYS)[number]>();
  const page = place.page ?? (file.pageOf(place.lines?.start ?? 1) || 1);
  const lastPage = (place.lines && file.pageOf(place.lines.end)) || page;
  const isScan = scans.includes(page);
  const way = chosen ?? (isScan ? "Picture" : "Text");
  return (
    <>
      <div class="bar">
        <IconButton
          label="Previous page"
          icon={ChevronLeft}
          disabled={page === 1}
          onClick={() => onGo(`#page=${page - 1}`)}
        />
        <span aria-live="polite">
          Page {formatNumber(page)} of {formatNumber(pageStarts.length)}
        </span>
        <IconButton
          label="Next page"
          icon={ChevronRight}
          disabled={page >= pageStarts.length}
          onClick={() => onGo(`#page=${page + 1}`)}
        />
        <GoToPage onGo={onGo} />
        <div class="bar">
          <Tabs names={WAYS} current={way} onPick={choose} />
        </div>
        {isScan && <span class="meta tag">A scan, with no text</span>}
      </div>
      {way === "Picture" ? (
        <Picture key={page} file={file} page={page} />
      ) : (
        <Lines
          key={page}
          file={file}
          first={pageStarts[page - 1]}
          last={(pageStarts[lastPage] ?? file.lines + 1) - 1}
          marked={place.lines}
        />
      )}
    </>
  );
}

function GoToLine({ onGo }: Pick<Props, "onGo">): JSX.Element {
  return <GoTo label="Go to line" onNumbers={(start, end = start) => onGo(`#L${start}-L${end}`)} />;
}

function GoToPage({ onGo }: Pick<Props, "onGo">): JSX.Element {
  return <GoTo label="Go to page" onNumbers={(page) => onGo(`#page=${page}`)} />;
}

/** A box that takes a number, or a range such as "1,200-1,204". */
function GoTo({
  label,
  onNumbers,
}: {
  label: string;
  onNumbers(first: string, second?: string): void;
}): JSX.Element {
  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const [first, second] = event.currentTarget.value.replace(/[,.\s]/g, "").match(/\d+/g) ?? [];
    if (first) onNumbers(first, second);
  }
  return <input aria-label={label} placeholder={label} enterkeyhint="go" onKeyDown={onKeyDown} />;
}
