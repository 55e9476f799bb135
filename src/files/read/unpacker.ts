import { MAX_RUN_BYTES } from "../contents";
import { UnreadableFile } from "../reader";
import { type Advance, partOf } from "./advance";
import { type Chunk, type Content, sizeOf } from "./content";
import { formatOf, gunzipped, type ReaderClaim } from "./format";
import type { Found } from "./found";
import { checkUnpackedSize, gunzip } from "./gzip";
import { allowance, MAX_DEPTH, MAX_FILES, OverLimit, tooManyBytes, tooManyFiles } from "./limits";
import { type Label, parameterOf } from "./naming";
import { refusalOf } from "./refusal";
import type { Shelf } from "./shelf";
import { collect } from "./spool";
import { tarItems } from "./tar-items";
import { shelveText, type TextFile } from "./text";
import { type Item, type Opened, select } from "./walk";
import { savedRun } from "./ways-out";
import { isSavedRun, zipItems } from "./zip-items";

/** Where a file or a folder is in the input. */
interface Place {
  path: string;
  /** How many archives are around it. */
  depth: number;
  /** The type of the archive around it. If that names an encoding, it is for the files that are not UTF-8. */
  outerType?: string;
  isUnpacked?: true;
}

/** How many of a folder's files are being opened at once. */
const OPENED_AHEAD = 32;

/** Takes one input apart, down to its texts and the files that are left for readers. */
export class Unpacker {
  readonly found: Found[] = [];
  leftOut = 0;
  isFolder = false;
  readonly #countUnpacked = allowance(MAX_RUN_BYTES, tooManyBytes);
  readonly #countKept = allowance(MAX_RUN_BYTES, tooManyBytes);
  readonly #countFiles = allowance(MAX_FILES, tooManyFiles);

  constructor(
    private readonly shelf: Shelf,
    private readonly readers: ReaderClaim[],
  ) {}

  /** A file that is left for a reader does not advance. */
  async file(content: Content, label: Label, place: Place, advance: Advance): Promise<void> {
    const { path } = place;
    const format = await formatOf(content, label, this.readers);
    const half = partOf(advance, 0.5);
    switch (format.is) {
      case "gzip": {
        const inner: Place = { ...deeper(place), isUnpacked: true };
        await checkUnpackedSize(content, half);
        const unpacked = await collect(this.#counted(gunzip(content, half)));
        return this.file(unpacked, gunzipped(label), inner, half);
      }
      case "zip":
      case "tar": {
        // An archive that is the input itself stands for a folder, to which a patch can be applied.
        const inner: Place = {
          ...deeper(place),
          outerType: label.type || place.outerType,
          isUnpacked: path !== "" || undefined,
        };
        if (format.is === "tar") return this.folder(await tarItems(content, half), inner, half);
        const items = await zipItems(content);
        if (path === "" && (await isSavedRun(items))) throw savedRun();
        return this.folder(items, inner, advance);
      }
      case "for a reader":
        this.#countKept(sizeOf(content));
        this.found.push({
          path,
          reader: format.reader,
          label: format.label,
          original: await this.shelf.put(content),
        });
        return;
      default: {
        const text = await this.#text(content, label.type, place, format.is === "html" ? half : advance);
        const note = [format.note, text.note].join(" ").trim();
        const file = {
          kind: format.is,
          path,
          ...text,
          ...(note && { note }),
          ...(place.isUnpacked && { isUnpacked: place.isUnpacked }),
        };
        this.found.push(
          format.is === "html"
            ? { path, reader: format.reader, label, original: text.original, source: file }
            : file,
        );
      }
    }
  }

  async folder(items: Item[], place: Place, advance: Advance): Promise<void> {
    const isArchive = place.depth > 0;
    const count = (): void => {
      this.#countFiles(1);
      advance(0);
    };
    const { files, unread, leftOut } = await select(items, { dropsTop: isArchive, count });
    for (const { size = 0 } of files) this.#countUnpacked(size);
    this.isFolder = true;
    this.leftOut += leftOut;
    for (const { path, reason } of unread)
      this.found.push({ path: place.path + path, refusal: { fault: "unknown", message: reason } });

    const step = partOf(advance, 1 / files.length);
    const opening: Promise<Opened>[] = [];
    for (const [index, file] of files.entries()) {
      const unpacking = file.size ? 0.5 : 0;
      for (const next of files.slice(index + opening.length, index + (isArchive ? 1 : OPENED_AHEAD))) {
        opening.push(next.open(partOf(step, unpacking)));
        // A failure is dealt with when the file's turn comes.
        opening.at(-1)?.catch(() => {});
      }
      const path = place.path + file.path;
      try {
        const { content, type } = await (opening.shift() as Promise<Opened>);
        const name = path.slice(path.lastIndexOf("/") + 1);
        await this.file(content, { name, type }, { ...place, path }, partOf(step, 1 - unpacking));
      } catch (error) {
        if (error instanceof OverLimit) throw error;
        this.found.push({ path, refusal: refusalOf(error) });
      }
      // An empty or unread file has no share, but shows that the work goes on.
      advance(0);
    }
  }

  async #text(
    content: Content,
    type: string,
    { outerType = "" }: Place,
    advance: Advance,
  ): Promise<TextFile> {
    this.#countKept(sizeOf(content));
    try {
      return await shelveText(content, type, this.shelf, advance);
    } catch (error) {
      if (refusalOf(error).fault !== "encoding" || !parameterOf(outerType, "charset")) throw error;
      return shelveText(content, outerType, this.shelf, partOf(advance, 0));
    }
  }

  async *#counted(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    for await (const chunk of chunks) {
      this.#countUnpacked(chunk.length);
      yield chunk;
    }
  }
}

function deeper(place: Place): Place {
  if (place.depth < MAX_DEPTH) return { ...place, depth: place.depth + 1 };
  throw new UnreadableFile(
    "too large",
    `It has archives inside each other more than ${MAX_DEPTH} deep, which is the limit. Unpack the outer ones.`,
  );
}
