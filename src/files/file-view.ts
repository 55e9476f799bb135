import { formatBytes } from "../base/wording";
import type { Bytes, FileFacts, StoredFile } from "./contents";
import { describeFile } from "./describe";
import {
  type Block,
  blocksWith,
  type LineRange,
  type Lines,
  linesOfBlob,
  linesOfString,
  sizeOf,
} from "./text/lines";
import { batchesOf, RETURNED_BYTES, textsOf, withText } from "./text/text-thread";

/** The most of a stored file that is given as one string. */
export const MAX_TEXT_BYTES = 2 ** 26;

/** Finds an input's blobs by index. It is asked each time, since a store puts its own copies in their place. */
export type BlobAt = (index: number) => Blob;

type Source = string | { stored: StoredFile; blobAt: BlobAt; sheets?: number };

/** One file of a run, as its agents see it. Nothing is read until it is asked for, and then off the main thread. */
export class FileView {
  /** What it is to an agent. */
  readonly kind: FileFacts["kind"] = "text";
  /** For a PDF or a presentation: the line on which each page or slide begins. */
  declare readonly pageStarts?: number[];
  /** The pages, from 1, that show something and have no text. */
  declare readonly scans?: number[];
  /** For a sheet or a Parquet file. */
  declare readonly rows?: number;
  /** For a table whose format declares them. */
  declare readonly columns?: { name: string; type: string }[];
  /** For an image, in pixels. */
  declare readonly width?: number;
  declare readonly height?: number;
  /** What its reader has remarked. */
  declare readonly note?: string;
  readonly #source: Source;
  #linesOfString?: Lines;
  #original?: { whole: Blob; part: Blob };

  /** @internal */
  constructor(
    /** Where it is in the workspace. */
    readonly path: string,
    source: Source,
  ) {
    this.#source = source;
    if (typeof source === "string") return;
    const { kind, pageStarts, scans, rows, columns, width, height, note } = source.stored;
    this.kind = kind;
    // A repository has tens of thousands of texts, of which there is nothing more to say.
    if (kind !== "text" || note)
      Object.assign(this, { pageStarts, scans, rows, columns, width, height, note });
  }

  /** What it is and how large, in a phrase. */
  get about(): string {
    return describeFile(
      { ...this, lines: this.lines, size: this.size },
      typeof this.#source === "string" ? undefined : this.#source.sheets,
    );
  }

  /** In bytes, or for a text that was given or written as a string, in characters. */
  get size(): number {
    const source = this.#source;
    return typeof source === "string"
      ? source.length
      : ((source.stored.original ?? source.stored.text)?.size ?? 0);
  }

  /** How many lines its text has. */
  get lines(): number {
    return typeof this.#source === "string" ? this.blocks.count : (this.#source.stored.text?.lines ?? 0);
  }

  /** False for an image, and for a workbook, whose sheets are files of their own. */
  get hasText(): boolean {
    return typeof this.#source === "string" || this.#source.stored.text !== undefined;
  }

  /** The file as it was given, once unpacked. For a part of another file, such as a sheet, it is the text. */
  get original(): Blob | undefined {
    const source = this.#source;
    if (typeof source === "string") return new Blob([source]);
    const bytes = source.stored.original ?? source.stored.text;
    if (!bytes) return undefined;
    const whole = source.blobAt(bytes.blob);
    // It stays the same Blob, by which a PDF is kept open from one page to the next.
    if (this.#original?.whole !== whole)
      this.#original = { whole, part: whole.slice(bytes.start, bytes.start + bytes.size) };
    return this.#original.part;
  }

  /** Its whole text, with "\n" for every line end. Past 64 MB it rejects. */
  async text(): Promise<string> {
    if (typeof this.#source === "string") return this.#source;
    const [text = ""] = await textsOf([this.#checked(this.blocks.blocks)]);
    return text;
  }

  /** Some of its lines, counted from 1 and with `end` included, each cut to `maxLineLength` if that is given. */
  async readLines({
    maxLineLength,
    ...range
  }: LineRange & { maxLineLength?: number } = {}): Promise<string[]> {
    return (await this.excerpt(range, maxLineLength))?.split("\n") ?? [];
  }

  /** An image, or a page of a PDF, as a model is shown it. */
  async picture(page?: number, signal?: AbortSignal): Promise<Blob> {
    this.checkPicture(page);
    const { pictureOf } = await import("./readers/picture");
    return pictureOf(this.original as Blob, { page: this.kind === "pdf" ? (page ?? 1) : undefined, signal });
  }

  /** The page or slide that a line is on. */
  pageOf(line: number): number | undefined {
    return this.pageStarts && this.pageStarts.findLastIndex((start) => start <= line) + 1;
  }

  /** @internal Throws unless there is such a picture. */
  checkPicture(page?: number): void {
    const { path, kind, pageStarts = [] } = this;
    if (kind === "image") return;
    if (kind !== "pdf") throw new Error(`"${path}" is neither an image nor a PDF. Read its text.`);
    if (pageStarts[(page ?? 1) - 1] === undefined || (page === undefined && pageStarts.length > 1))
      throw new Error(`Name one of the pages 1 to ${pageStarts.length}, as in "${path}#page=1".`);
  }

  /** @internal Some lines as one text, or nothing if it has none of them. */
  async excerpt(
    { start = 1, end = Infinity }: LineRange,
    maxLineLength?: number,
  ): Promise<string | undefined> {
    const range = { start: Math.max(1, start), end: Math.min(end, this.blocks.count) };
    if (range.start > range.end) return undefined;
    let text: string | undefined;
    const blocks = blocksWith(this.blocks, range);
    for (const batch of batchesOf(
      maxLineLength === undefined ? this.#checked(blocks) : blocks,
      RETURNED_BYTES,
    )) {
      const part = await withText(batch, (worker) => worker.lines(batch, range, maxLineLength));
      text = text === undefined ? part : `${text}\n${part}`;
    }
    return text;
  }

  /** @internal The bytes of its text, or of an image. */
  get textSize(): number {
    return (typeof this.#source === "object" && this.#source.stored.text?.size) || this.size;
  }

  /** @internal Its text, if that is in memory. */
  get string(): string | undefined {
    return typeof this.#source === "string" ? this.#source : undefined;
  }

  /** @internal Whether its text is the file itself, and was not made from it, so that an edit means something. */
  get isPlain(): boolean {
    if (typeof this.#source === "string") return true;
    const { text, original, isUnpacked } = this.#source.stored;
    const placeOf = (bytes?: Bytes): string => `${bytes?.blob}:${bytes?.start}:${bytes?.size}`;
    return !isUnpacked && text !== undefined && placeOf(text) === placeOf(original);
  }

  /** @internal Throws if it has no text. */
  get blocks(): Lines {
    const source = this.#source;
    if (typeof source === "string") {
      this.#linesOfString ??= linesOfString(source);
      return this.#linesOfString;
    }
    const { text } = source.stored;
    if (text) return linesOfBlob(source.blobAt(text.blob), text);
    const advice =
      this.kind === "image"
        ? "Give it to llm_query among its images."
        : `Its sheets are under "${this.path}/".`;
    throw new Error(`"${this.path}" has no text of its own. ${advice}`);
  }

  /** Throws if these are too much to give as one string. */
  #checked(blocks: Block[]): Block[] {
    const bytes = blocks.reduce((sum, block) => sum + sizeOf(block), 0);
    if (bytes > MAX_TEXT_BYTES && this.string === undefined)
      throw new Error(
        `That is ${formatBytes(bytes)} of "${this.path}", and at most ${formatBytes(MAX_TEXT_BYTES)} can be read at once. Use grep, or read_lines with fewer lines.`,
      );
    return blocks;
  }
}
