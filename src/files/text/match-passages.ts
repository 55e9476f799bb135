// The worker's side of `search`. It builds no index, so a text of any size takes the same memory.
import { stemmer } from "stemmer";
import { breaksIn } from "./lines";
import type { FileBlock } from "./match-lines";
import { bestOf, type Candidate, type Corpus } from "./ranking";
import { readBlocks } from "./read-blocks";

/** A passage ends with the line that takes it past `USUAL_LENGTH`. One long line is cut at a space, by `MAX_LENGTH`. */
const USUAL_LENGTH = 600;
const MAX_LENGTH = 1500;
const MAX_WORDS = 32;
const PAGE_START = /\n(?=\[(page|slide) \d+\])/;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** The best passages of these blocks, with the figures that rank them among those of other blocks. */
export async function findPassages(
  blocks: FileBlock[],
  query: string,
  limit: number,
): Promise<Corpus & { best: Candidate[] }> {
  const words = patternsOf(query);
  const corpus: Corpus = { passages: 0, characters: 0, having: words.map(() => 0) };
  const candidates: Candidate[] = [];
  for await (const [{ file, line: first }, block] of readBlocks(blocks)) {
    let start = first;
    for (const text of passagesOf(block)) {
      const folded = fold(text);
      const counts = words.map((word) => folded.match(word)?.length ?? 0);
      const end = start + breaksIn(text, 0, text.length - 1);
      corpus.passages++;
      corpus.characters += text.length;
      if (counts.some(Boolean)) {
        corpus.having = corpus.having.map((count, word) => count + (counts[word] ? 1 : 0));
        candidates.push({ file, start, end, text: text.trimEnd(), counts });
      }
      start = text.endsWith("\n") ? end + 1 : end;
    }
  }
  return { ...corpus, best: bestOf(candidates, corpus, limit) };
}

/** In lower case, and without the accents of Latin and Greek letters. */
function fold(text: string): string {
  const lower = text.toLowerCase();
  return /[^\0-\x7f]/.test(lower) ? lower.normalize("NFKD").replace(/[\u0300-\u036f]/g, "") : lower;
}

/** A pattern for each word of the query, which finds its other forms too: "terminated" finds "termination". */
function patternsOf(query: string): RegExp[] {
  const segments = new Intl.Segmenter("en", { granularity: "word" }).segment(query);
  const words = Array.from(segments).flatMap(({ segment, isWordLike }) => (isWordLike ? fold(segment) : []));
  if (words.length === 0) throw new Error("search takes some words. For signs and patterns, use grep.");
  const sources = new Set(words.map(sourceFor));
  return Array.from(sources.values().take(MAX_WORDS), (source) => new RegExp(source, "gu"));
}

function sourceFor(word: string): string {
  const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  if (UNSPACED.test(word)) return literal(word);
  // The stem of "policy" is "polici", with which only some of its forms begin.
  const stem = stemmer(word).replace(/(?<=.{4})[ie]$/, "");
  const isWhole = stem.length < 4 || /\d/.test(word);
  const body = isWhole ? `(?:${literal(word)}|${literal(stem)}s?)(?![\\p{L}\\p{N}])` : literal(stem);
  return `(?<![\\p{L}\\p{N}])${body}`;
}

/** The text in pieces, none of which runs over the start of a page. */
function* passagesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const ahead = text.slice(start, start + MAX_LENGTH);
    const cut = ahead.length < MAX_LENGTH ? ahead.length : ahead.lastIndexOf(" ") + 1 || MAX_LENGTH;
    const usual = ahead.indexOf("\n", USUAL_LENGTH) + 1 || cut;
    const length = Math.min(usual, ahead.search(PAGE_START) + 1 || usual);
    yield ahead.slice(0, length);
    start += length;
  }
}
