// The worker's side of `grep`.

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
  const found: FoundLine[] = [];
  let characters = 0;
  for await (const [{ file, line: first }, block] of readBlocks(blocks)) {
    let line = first;
    let counted = 0;
    for (const [start, end] of matchingLines(block, regex)) {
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
  const regex = new RegExp(pattern, flags);
  const counts: number[] = [];
  for await (const [, block] of readBlocks(blocks))
    counts.push(matchingLines(block, regex).reduce((count) => count + 1, 0));
  return counts;
}

/** The start and end of each line that matches. Where it can, one search over the whole text skips those that do not. */
function* matchingLines(text: string, regex: RegExp): Generator<[start: number, end: number]> {
  const skipper = skipperFor(regex);
  for (let start = 0; start < text.length; ) {
    if (skipper) {
      skipper.lastIndex = start;
      const index = skipper.exec(text)?.index;
      if (index === undefined) return;
      if (index > start) start = text.lastIndexOf("\n", index - 1) + 1;
      if (start === text.length) return;
    }
    const end = endOfLine(text, start);
    if (regex.test(text.slice(start, end))) yield [start, end];
    start = end + 1;
  }
}

const ESCAPE_OR_CLASS = /\\.|\[(?:\\.|[^\]\\])*\]/g;
const WITHOUT_LINE_BREAK: Record<string, string> = {
  "\\s": "[^\\S\\n]",
  "\\W": "[^\\w\\n]",
  "\\D": "[^\\d\\n]",
};

/**
 * The pattern for use on many lines at once, made so that it cannot run past a line's end. There is none for a pattern
 * with a negative lookaround or inline flags, or one that may match a line break in a rarer way.
 */
function skipperFor({ source, flags }: RegExp): RegExp | undefined {
  let isSafe = !/\(\?(<?!|[a-z-])/.test(source);
  const bounded = source.replace(ESCAPE_OR_CLASS, (token) => {
    // A whole range, so that a "-" after it stays a plain character.
    if (token.startsWith("[^")) return `[^\\n-\\n${token.slice(2)}`;
    isSafe &&= token in WITHOUT_LINE_BREAK || !/\\[sDWPpnxuc0]/.test(token);
    return WITHOUT_LINE_BREAK[token] ?? token;
  });
  return isSafe ? new RegExp(bounded, `${flags}gm`) : undefined;
}

function endOfLine(text: string, start: number): number {
  const end = text.indexOf("\n", start);
  return end < 0 ? text.length : end;
}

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
    const from = to > 0 ? text.lastIndexOf("\n", to - 1) + 1 : 0;
    before.unshift(line(from, to));
    to = from - 1;
  }
  const after: string[] = [];
  for (let from = end + 1; from < text.length && after.length < count; ) {
    const to = endOfLine(text, from);
    after.push(line(from, to));
    from = to + 1;
  }
  return { before, after };
}
