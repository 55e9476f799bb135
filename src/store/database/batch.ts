// Works out all that a commit will write. A transaction ends as soon as it waits for anything but the database,
// so the hashing must be done before it begins.
import { Pacer } from "../../base/async";
import { type Line, type LineCodec, pagesOf } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import { hashesOf, slicesOf } from "../blob-hashes";
import { LONG_TEXT, sha256 } from "../content";
import { blobsOf } from "../run-blobs";
import type { Page, Piece, Span, StoredLine, Use } from "./database";

export interface Batch {
  /** The span that was given, with the new lines at its end. */
  span: Span;
  pages: Page[];
  uses: Use[];
  /** By hash. The store may have some already. */
  pieces: Map<string, Piece>;
}

/** The batch that adds to a span the events that the codec has not seen yet. */
export async function prepare(journal: Journal, codec: LineCodec<RunEvent>, span: Span): Promise<Batch> {
  const { segment } = span;
  const batch: Batch = { span: { ...span }, pages: [], uses: [], pieces: new Map() };
  const first = codec.items;
  const events = journal.events.slice(first);
  const pacer = new Pacer();
  for (const page of pagesOf(codec.encode(events))) {
    const start = batch.span.end;
    const lines: StoredLine[] = page;
    for (const [index, line] of page.entries()) {
      if (!isLong(line)) continue;
      const hash = await hashOfText(line.piece);
      lines[index] = { hash, last: line.last };
      batch.pieces.set(hash, line.piece);
      batch.uses.push({ segment, line: start + index, hashes: [hash] });
    }
    batch.pages.push({ segment, start, lines });
    batch.span.end += lines.length;
    await pacer.breathe();
  }
  for (const [index, event] of events.entries()) {
    const blobs: Use["blobs"] = [];
    for (const [key, blob] of blobsOf(journal, event)) {
      const hashes = await hashesOf(blob);
      const slices = slicesOf(blob);
      for (const hash of hashes) {
        batch.pieces.set(hash, slices.next().value as Blob);
        await pacer.breathe();
      }
      blobs.push([key, hashes]);
    }
    if (blobs.length === 0) continue;
    const line = codec.linesOf(first + index + 1) - 1;
    batch.uses.push({ segment, line, hashes: blobs.flatMap(([, hashes]) => hashes), blobs });
  }
  return batch;
}

function isLong(line: Line): line is Exclude<Line, string> {
  return typeof line === "object" && line.piece.length >= LONG_TEXT;
}

/** A prefix tells a text from a blob of the same bytes. UTF-8 cannot hold a lone surrogate, but JSON escapes one. */
async function hashOfText(text: string): Promise<string> {
  return text.isWellFormed() ? `text:${await sha256(text)}` : `json:${await sha256(JSON.stringify(text))}`;
}
