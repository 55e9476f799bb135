// A PDF has no lines or spaces, only pieces of text at places. This puts them in the order in which one reads them.

/** Some text on a page, on which y goes up. */
export interface Piece {
  text: string;
  x: number;
  y: number;
  /** The direction in which it runs, in radians. */
  angle: number;
  length: number;
  /** Of its font. Distances below are multiples of this. */
  size: number;
}

/** A piece on a page that has been turned so that it runs to the right, and y goes down. */
interface Span {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

/** Spans on one baseline, which is that of the longest. */
interface Line extends Omit<Span, "text"> {
  spans: Span[];
}

const WORD_GAP = 0.15;
const CELL_GAP = 1.2;
const PARAGRAPH_GAP = 1.7;
const MIN_PROSE_WIDTH = 10;
/** Tables are lined up with spaces, on at most about this many characters. */
const MAX_COLUMNS = 240;

/** The text of a page. What runs in another direction than most, such as a note up the margin, comes last. */
export function layOut(pieces: Piece[]): string {
  // Directions are rounded widely, since the text of a recognised scan is a little askew.
  const directions = Map.groupBy(pieces, ({ angle }) => (Math.round((angle / Math.PI) * 8) + 16) % 16);
  return Array.from(directions.values(), (group) => textOf(inReadingOrder(linesOf(spansOf(group)))))
    .sort((a, b) => b.length - a.length)
    .join("\n\n")
    .trimEnd();
}

function spansOf(pieces: Piece[]): Span[] {
  const angle = pieces.map(({ angle }) => angle).sort((a, b) => a - b)[pieces.length >> 1] ?? 0;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const spans: Span[] = [];
  for (const { text, x, y, length, size } of pieces) {
    const left = x * cos + y * sin;
    const last = spans.at(-1);
    if (text.trim()) spans.push({ text, left, right: left + length, y: x * sin - y * cos, size: size || 1 });
    else if (text && last && !RIGHT_TO_LEFT.test(last.text)) last.text += " ";
  }
  return spans;
}

/** Gathers the spans that follow each other on one baseline. */
function linesOf(spans: Span[]): Line[] {
  const groups: { spans: Span[]; longest: Span }[] = [];
  for (const span of spans) {
    const group = groups.at(-1);
    if (group && isLevel(group.longest, span)) {
      group.spans.push(span);
      if (widthOf(span) > widthOf(group.longest)) group.longest = span;
    } else groups.push({ spans: [span], longest: span });
  }
  return groups.map(({ spans, longest: { y, size } }) => ({
    spans: spans.sort((a, b) => a.left - b.left),
    left: leftOf(spans),
    right: rightOf(spans),
    y,
    size,
  }));
}

const widthOf = ({ left, right }: Span | Line): number => right - left;
const leftOf = (all: (Span | Line)[]): number =>
  all.reduce((least, { left }) => Math.min(least, left), Infinity);
const rightOf = (all: (Span | Line)[]): number =>
  all.reduce((most, { right }) => Math.max(most, right), -Infinity);
const isLevel = (a: Span | Line, b: Span | Line): boolean =>
  Math.abs(a.y - b.y) < 0.6 * Math.min(Math.max(a.size, b.size), 1.5 * Math.min(a.size, b.size));
const hasCells = ({ spans, size }: Line): boolean =>
  spans.some((span, index) => span.left - (spans[index - 1]?.right ?? Infinity) > CELL_GAP * size);

/**
 * A page with columns keeps the order in which it was written, since programs write a column at a time. Any other is
 * read from top to bottom, which joins a table's cells into rows and a form's values to their labels.
 */
function inReadingOrder(lines: Line[]): Line[] {
  if (hasColumns(lines)) return lines;
  return linesOf(lines.toSorted((a, b) => a.y - b.y).flatMap(({ spans }) => spans));
}

/** Whether two paragraphs stand side by side. */
function hasColumns(lines: Line[]): boolean {
  const paragraphs: Line[][] = [];
  for (const line of lines.filter((line) => widthOf(line) > MIN_PROSE_WIDTH * line.size && !hasCells(line))) {
    const above = paragraphs.at(-1)?.at(-1);
    const goesOn = above && line.y > above.y && line.y < above.y + 2.5 * line.size && overlap(above, line);
    if (goesOn) paragraphs.at(-1)?.push(line);
    else paragraphs.push([line]);
  }
  const prose = paragraphs
    .filter(({ length }) => length > 1)
    .flat()
    .sort((a, b) => a.y - b.y);
  return prose.some((line, index) => {
    const next = prose[index + 1];
    return next && next.y - line.y < line.size && !overlap(line, next);
  });
}

const overlap = (a: Line, b: Line): boolean => a.left < b.right && b.left < a.right;

function textOf(lines: Line[]): string {
  const spans = lines.flatMap(({ spans }) => spans);
  const margin = leftOf(lines);
  const letterWidths = spans.map((span) => widthOf(span) / span.text.length).sort((a, b) => a - b);
  const column = Math.max(letterWidths[spans.length >> 2] ?? 0, (rightOf(lines) - margin) / MAX_COLUMNS) || 1;
  const isRow = lines.map(hasCells);
  return lines
    .map((line, index) => {
      const drop = line.y - (lines[index - 1]?.y ?? line.y);
      const isInTable = isRow[index - 1] || isRow[index] || isRow[index + 1];
      const text = line.spans.some(({ text }) => RIGHT_TO_LEFT.test(text))
        ? inBothDirections(line)
        : leftToRight(line, (x) => (isInTable ? Math.round((x - margin) / column) : 0));
      return drop > PARAGRAPH_GAP * line.size || drop < -line.size ? `\n${text}` : text;
    })
    .join("\n");
}

/** A cell begins at its own column, so that an empty one before it does not move it under another heading. */
function leftToRight({ spans, size }: Line, columnAt: (x: number) => number): string {
  let text = "";
  let last: Span | undefined;
  for (const span of spans) {
    if (!last) text = " ".repeat(columnAt(span.left));
    // Some programs make text bold by printing it twice.
    else if (span.text.trim() === last.text.trim() && span.left - last.left < widthOf(last) / 4) continue;
    else if (span.left - last.right > CELL_GAP * size)
      text = `${text.trimEnd()}  `.padEnd(columnAt(span.left));
    else if (span.left - last.right > WORD_GAP * size && !text.endsWith(" ")) text += " ";
    else if (isExponent(last, span)) text += "^";
    text += text.endsWith(" ") ? span.text.trimStart() : span.text;
    last = span;
  }
  return text.trimEnd();
}

/** Without a sign between them, a power or a footnote's number would read as more digits. */
const isExponent = (base: Span, next: Span): boolean =>
  /\d$/.test(base.text) && /^[-−+]?(\d|$)/.test(next.text) && base.y - next.y > 0.2 * base.size;

export const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

/** pdf.js has put the letters of each span in order. This orders the spans of a line that has Arabic or Hebrew. */
function inBothDirections({ spans, size }: Line): string {
  const parts = spans.flatMap(({ text, left }, index) => {
    const gap = left - (spans[index - 1]?.right ?? Infinity);
    return gap > WORD_GAP * size ? [gap > CELL_GAP * size ? "\t" : " ", text] : [text];
  });
  const count = (letters: RegExp): number => parts.join("").split(letters).length;
  const isMostlyLeftward = 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/u);
  const ordered = isMostlyLeftward ? parts.toReversed() : parts;
  // A stretch that runs against the rest of the line is turned round, with the spaces and signs inside it.
  const kinds = ordered.map((text) => {
    if (text === "\t") return "with";
    if (!/[\p{L}\p{N}]/u.test(text)) return "neutral";
    return RIGHT_TO_LEFT.test(text) === isMostlyLeftward ? "with" : "against";
  });
  for (let start = kinds.indexOf("against"); start >= 0; ) {
    const stop = kinds.indexOf("with", start);
    const end = kinds.lastIndexOf("against", stop) + 1;
    ordered.splice(start, end - start, ...ordered.slice(start, end).reverse());
    start = kinds.indexOf("against", end);
  }
  return ordered
    .join("")
    .replace(/\s+/g, (gap) => (gap.includes("\t") ? "  " : " "))
    .trim();
}
