import type { RunEvent } from "../run/events";
import { Packer } from "../sandbox/packing";

/** No line or page is much longer than this, so that none takes long to write or read. */
const PAGE_LENGTH = 2 ** 21;
const PAGE_LINES = 1000;

/**
 * On disk a run is a list of lines. An event is a string of JSON. A large value is written once, in
 * pieces, just before the first event that refers to it. So any prefix of a run is a prefix of its lines.
 */
export type Line = string | { piece: string; last: boolean };

export function* pagesOf(lines: Iterable<Line>): Generator<Line[], undefined> {
  let page: Line[] = [];
  let length = 0;
  for (const line of lines) {
    page.push(line);
    length += typeof line === "string" ? line.length : line.piece.length;
    if (length < PAGE_LENGTH && page.length < PAGE_LINES) continue;
    yield page;
    [page, length] = [[], 0];
  }
  if (page.length > 0) yield page;
}

/** Turns one run's events into lines and back, in order. */
export class LineCodec {
  #packer = new Packer();
  /** How many lines and large values there were after each event. */
  #marks: { lines: number; texts: number }[] = [];
  #lines = 0;
  #partial = "";

  get events(): number {
    return this.#marks.length;
  }

  get lines(): number {
    return this.#lines;
  }

  *encode(events: Iterable<RunEvent>): Generator<Line> {
    for (const event of events) yield* this.#encode(event);
  }

  #encode(event: RunEvent): Line[] {
    const { texts } = this.#packer;
    const known = texts.length;
    const json = this.#packer.pack(event);
    const lines: Line[] = [...texts.slice(known).flatMap(piecesOf), json];
    this.#lines += lines.length;
    this.#mark();
    return lines;
  }

  decode(line: Line): RunEvent | undefined {
    this.#lines++;
    if (typeof line === "string") {
      this.#mark();
      return this.#packer.unpack(line) as unknown as RunEvent;
    }
    this.#partial += line.piece;
    if (!line.last) return undefined;
    this.#packer.add(this.#partial);
    this.#partial = "";
    return undefined;
  }

  /** A codec that has seen only the first events. */
  upTo(events: number): LineCodec {
    const { lines = 0, texts = 0 } = this.#marks[events - 1] ?? {};
    const codec = new LineCodec();
    codec.#packer = new Packer(this.#packer.texts.slice(0, texts));
    codec.#marks = this.#marks.slice(0, events);
    codec.#lines = lines;
    return codec;
  }

  #mark(): void {
    this.#marks.push({ lines: this.#lines, texts: this.#packer.texts.length });
  }
}

function piecesOf(text: string): Line[] {
  const count = Math.ceil(text.length / PAGE_LENGTH);
  return Array.from({ length: count }, (_, index) => ({
    piece: text.slice(index * PAGE_LENGTH, (index + 1) * PAGE_LENGTH),
    last: index === count - 1,
  }));
}
