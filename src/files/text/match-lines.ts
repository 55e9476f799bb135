// The worker's side of `grep`.

import { linePattern } from "./line-pattern";
import { type Block, breaksIn } from "./lines";
import { readBlocks } from "./read-blocks";

/** A block of the file with this index. */
export type FileBlock = Block & { file: number };

export interface LineQuery {
  pattern: string;
  flags: string;
  /** How many lines to give before and after each match, as far as its block has them. */
  context: number;
  /** It stops once it has this many lines, or this many characters. */
  room: { lines: number; characters: number };
}

export interface FoundLine {
  file: number;
  line: number;
  text: string;
  before: string[];
  after: string[];
  /** The characters of all those. */
  length: number;
}

/** A line that is longer, as in a minified file, is cut to this much around its match. */
const MAX_LINE_LENGTH = 2 ** 20;

export async function findLines(
  blocks: FileBlock[],
  { pattern, flags, context, room }: LineQuery,
): Promise<FoundLine[]> {
  const regex = new RegExp(pattern, flags);
  const lines = linePattern(regex);
  const found: FoundLine[] = [];
  let characters = 0;
  for await (const [{ file, line: first }, whole] of readBlocks(blocks)) {
    const block = withLineEnd(whole);
    let line = first;
    let counted = 0;
    while (lines.test(block)) {
      const end = lines.lastIndex - 1;
      const start = startOfLine(block, end);
      line += breaksIn(block, counted, start);
      counted = start;
      const text = aroundMatch(block.slice(start, end), regex);
      const { before, after } = linesAround(block, start, end, context);
      const length = [text, ...before, ...after].reduce((sum, one) => sum + one.length, 0);
      found.push({ file, line, text, before, after, length });
      characters += length;
      if (found.length >= room.lines || characters >= room.characters) return found;
    }
  }
  return found;
}

/** How many lines match in each block. */
export async function countLines(blocks: FileBlock[], pattern: string, flags: string): Promise<number[]> {
  const lines = linePattern(new RegExp(pattern, flags));
  const counts: number[] = [];
  for await (const [, text] of readBlocks(blocks)) {
    const block = withLineEnd(text);
    let count = 0;
    while (lines.test(block)) count++;
    counts.push(count);
  }
  return counts;
}

const withLineEnd = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** The start of the line that ends at this offset. */
const startOfLine = (text: string, end: number): number =>
  end > 0 ? text.lastIndexOf("\n", end - 1) + 1 : 0;

function aroundMatch(line: string, regex: RegExp): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const from = Math.max(0, line.search(regex) - MAX_LINE_LENGTH / 2);
  const to = from + MAX_LINE_LENGTH;
  return (from > 0 ? "…" : "") + line.slice(from, to) + (to < line.length ? "…" : "");
}

function linesAround(
  text: string,
  start: number,
  end: number,
  count: number,
): Pick<FoundLine, "before" | "after"> {
  const line = (from: number, to: number): string => aroundMatch(text.slice(from, to), /^/);
  const before: string[] = [];
  for (let to = start - 1; to >= 0 && before.length < count; ) {
    const from = startOfLine(text, to);
    before.unshift(line(from, to));
    to = from - 1;
  }
  const after: string[] = [];
  for (let from = end + 1; from < text.length && after.length < count; ) {
    const to = text.indexOf("\n", from);
    after.push(line(from, to));
    from = to + 1;
  }
  return { before, after };
}
