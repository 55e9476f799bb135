import { ENVELOPE, Packer } from "./packing";

/** No line or page is much longer than this, so that none takes long to write or read. */
const PAGE_LENGTH = 2 ** 21;
const PAGE_LINES = 1000;

/**
 * How values of any size go to disk or to a worker without a long task. An item is a line of JSON. A large
 * value is written once, in pieces, just before the first item that refers to it. So any prefix of the
 * items is a prefix of their lines.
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
    page = [];
    length = 0;
  }
  if (page.length > 0) yield page;
}

/** Turns items into lines and back, in order. */
export class LineCodec<Item> {
  #packer = new Packer();
  /** How many lines and large values there were after each item. */
  #marks: { lines: number; texts: number }[] = [];
  #lines = 0;
  #partial = "";

  get items(): number {
    return this.#marks.length;
  }

  get lines(): number {
    return this.#lines;
  }

  *encode(items: Iterable<Item>): Generator<Line> {
    for (const item of items) yield* this.#encode(item);
  }

  #encode(item: Item): Line[] {
    const { texts } = this.#packer;
    const known = texts.length;
    const json = this.#packer.pack(item, ENVELOPE);
    const lines: Line[] = [...texts.slice(known).flatMap(piecesOf), json];
    this.#lines += lines.length;
    this.#mark();
    return lines;
  }

  decode(line: Line): Item | undefined {
    this.#lines++;
    if (typeof line === "string") {
      this.#mark();
      return this.#packer.unpack(line) as unknown as Item;
    }
    this.#partial += line.piece;
    if (!line.last) return undefined;
    this.#packer.add(this.#partial);
    this.#partial = "";
    return undefined;
  }

  /** How many lines the first items take. */
  linesOf(items: number): number {
    return this.#marks[items - 1]?.lines ?? 0;
  }

  /** How many items the first lines hold. */
  itemsIn(lines: number): number {
    return this.#marks.findLastIndex((mark) => mark.lines <= lines) + 1;
  }

  /** A codec that has seen only the first items. */
  upTo(items: number): LineCodec<Item> {
    const { lines = 0, texts = 0 } = this.#marks[items - 1] ?? {};
    const codec = new LineCodec<Item>();
    codec.#packer = new Packer(this.#packer.texts.slice(0, texts));
    codec.#marks = this.#marks.slice(0, items);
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
