// One pass over a text's bytes, which counts its lines, marks where its blocks begin, and checks that it is UTF-8.
import { withCommas } from "../../base/wording";
import { BLOCK_BYTES, type StoredText } from "../contents";
import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { type Chunk, type Content, chunksOf, sizeOf } from "./content";
import { MAX_LINE_BYTES } from "./limits";

const LF = 10;
const CR = 13;
const BOM = [0xef, 0xbb, 0xbf];

export interface LineIndex extends Pick<StoredText, "lines" | "marks"> {
  /** Where the first bytes are that are not UTF-8. */
  odd?: { line: number; offset: number };
}

/** Unless it is `lenient`, it stops at the first odd bytes. */
export async function indexLines(content: Content, lenient: boolean, advance: Advance): Promise<LineIndex> {
  const size = sizeOf(content);
  const marks: [number, number][] = [];
  let odd: LineIndex["odd"];
  let offset = 0;
  let line = 1;
  let isLineOpen = false;
  for await (const block of blocksOf(content, advance)) {
    if (offset > 0 && !isLineOpen) marks.push([offset, line]);
    const { breaks, isValid } = scan(block);
    if (!isValid && !odd) {
      const at = firstOddByte(block);
      odd = { line: line + scan(block.subarray(0, at)).breaks, offset: offset + at };
      if (!lenient) break;
    }
    const lineEnd = isLineOpen ? offset + (breaks > 0 ? block.findIndex(isBreak) : block.length) : 0;
    if (lineEnd - (marks.at(-1)?.[0] ?? 0) > MAX_LINE_BYTES) throw tooLong(line);
    const isBare = size === BOM.length && BOM.every((byte, index) => block[index] === byte);
    isLineOpen = !isBare && !isBreak(block.at(-1));
    offset += block.length;
    line += breaks;
  }
  return { lines: isLineOpen ? line : line - 1, ...(marks.length > 0 && { marks }), ...(odd && { odd }) };
}

export const isBreak = (byte?: number): boolean => byte === LF || byte === CR;

const tooLong = (line: number): UnreadableFile =>
  new UnreadableFile(
    "too large",
    `Its line ${withCommas(line)} is over ${MAX_LINE_BYTES / 2 ** 20} MB long, which is the limit. Break it into lines: JSON, for one, as JSON Lines.`,
  );

/** Whole lines, or whole characters of a line that is longer than a block. Each is overwritten by the next. */
async function* blocksOf(content: Content, advance: Advance): AsyncGenerator<Chunk> {
  const buffer = new Uint8Array(Math.min(sizeOf(content), BLOCK_BYTES));
  let filled = 0;
  for await (const chunk of chunksOf(content, advance)) {
    for (let taken = 0; taken < chunk.length; ) {
      if (filled === buffer.length) {
        const end = endOfBlock(buffer);
        yield buffer.subarray(0, end);
        buffer.copyWithin(0, end);
        filled -= end;
      }
      const piece = chunk.subarray(taken, taken + buffer.length - filled);
      buffer.set(piece, filled);
      filled += piece.length;
      taken += piece.length;
    }
  }
  if (filled > 0) yield buffer.subarray(0, filled);
}

function endOfBlock(bytes: Chunk): number {
  // A CR in the last place may be half of a CRLF.
  const afterBreak = bytes.lastIndexOf(LF) + 1 || bytes.lastIndexOf(CR, -2) + 1;
  if (afterBreak > 0) return afterBreak;
  let end = bytes.length - 1;
  while (end > bytes.length - 4 && (bytes[end] as number) >> 6 === 0b10) end--;
  return end;
}

const strict = new TextDecoder("utf-8", { fatal: true });
const toCheck = new Int32Array(BLOCK_BYTES / 4);
const TOP_BITS = 0x80808080 | 0;
/** Taking this from a word sets a top bit if any of its bytes is CR or lower. */
const ABOVE_CR = 0x0e0e0e0e;

/**
 * Goes through a block four bytes at a time. Decoding is several times slower than that, so the decoder is given only
 * what is not ASCII, each stretch with the word after it.
 */
function scan(block: Chunk): { breaks: number; isValid: boolean } {
  const words = new Int32Array(block.buffer, 0, block.length >> 2);
  let breaks = 0;
  let kept = 0;
  let before = 0;
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as number;
    if (((word - ABOVE_CR) | word | before) & TOP_BITS) {
      if ((word | before) & TOP_BITS) toCheck[kept++] = word;
      breaks += breaksIn(block, 4 * index, 4 * index + 4);
    }
    before = word;
  }
  breaks += breaksIn(block, words.byteLength, block.length);
  const rest = block.subarray(words.byteLength);
  const checked = new Uint8Array(toCheck.buffer, 0, 4 * kept + rest.length);
  checked.set(rest, 4 * kept);
  try {
    strict.decode(checked);
    return { breaks, isValid: true };
  } catch {
    return { breaks, isValid: false };
  }
}

function breaksIn(bytes: Chunk, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++)
    if (bytes[at] === LF || (bytes[at] === CR && bytes[at + 1] !== LF)) count++;
  return count;
}

/** Where a block begins to differ from what decoding and encoding make of it. */
function firstOddByte(block: Chunk): number {
  const mended = new TextEncoder().encode(new TextDecoder("utf-8", { ignoreBOM: true }).decode(block));
  const at = block.findIndex((byte, index) => byte !== mended[index]);
  return at < 0 ? block.length : at;
}
