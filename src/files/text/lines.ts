// A text of any size as blocks of whole lines, of which only a few are ever in memory.
import { BLOCK_BYTES, type StoredText } from "../contents";

/** Some whole lines: a piece of a string, or a stretch of a blob of UTF-8. */
export type Block = {
  /** The number of its first line, from 1. */
  line: number;
  /** Where only some of its lines count: how many to skip before `line`, and how many to take. */
  part?: { skip: number; take: number };
} & ({ text: string } | { blob: Blob; start: number; end: number });

export interface Lines {
  count: number;
  blocks: Block[];
}

/** Some lines of a text, counted from 1. `end` is included. */
export interface LineRange {
  start?: number;
  end?: number;
}

export function linesOfBlob(blob: Blob, { start, size, lines, marks = [] }: StoredText): Lines {
  const blocks = [[0, 1] as const, ...marks].map(([offset, line], index) => ({
    line,
    blob,
    start: start + offset,
    end: start + (marks[index]?.[0] ?? size),
  }));
  return { count: lines, blocks };
}

export function linesOfString(whole: string): Lines {
  const blocks: Block[] = [];
  let count = 0;
  for (let start = 0; start < whole.length; ) {
    const end = whole.indexOf("\n", start + BLOCK_BYTES) + 1 || whole.length;
    const text = whole.slice(start, end);
    blocks.push({ line: count + 1, text });
    count += breaksIn(text) + (text.endsWith("\n") ? 0 : 1);
    start = end;
  }
  return { count, blocks };
}

/** In bytes, or for a piece of a string, in characters. */
export const sizeOf = (block: Block): number =>
  "text" in block ? block.text.length : block.end - block.start;

/** What is said when the browser no longer gives a file's bytes. */
export const FILE_IS_GONE = "The file has changed or been removed since it was given. Give it again.";

/** How many line breaks a text has, from one offset up to another. */
export function breaksIn(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** The blocks that have any of these lines. */
export function blocksWith({ blocks }: Lines, { start = 1, end = Infinity }: LineRange): Block[] {
  return blocks.filter(({ line }, index) => line <= end && (blocks[index + 1]?.line ?? Infinity) > start);
}

/** The blocks with just these lines. */
export function blocksOfRange(lines: Lines, { start = 1, end = Infinity }: LineRange): Block[] {
  return blocksWith(lines, { start, end }).map((block) => {
    const line = Math.max(block.line, start);
    return { ...block, line, part: { skip: line - block.line, take: end + 1 - line } };
  });
}

const decoder = new TextDecoder();

/** Stored text as agents see it: with no BOM, and with "\n" for every kind of line end. */
export function decode(bytes: AllowSharedBufferSource): string {
  const text = decoder.decode(bytes);
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** Some lines of a text whose first line has the number `first`, with no line break after the last. */
export function cutLines(text: string, first: number, { start = 1, end = Infinity }: LineRange): string {
  const skip = (from: number, lines: number): number => {
    let at = from;
    for (let left = lines; left > 0 && at < text.length; left--)
      at = text.indexOf("\n", at) + 1 || text.length;
    return at;
  };
  const from = skip(0, start - first);
  const cut = text.slice(from, skip(from, end + 1 - Math.max(start, first)));
  return cut.endsWith("\n") ? cut.slice(0, -1) : cut;
}
