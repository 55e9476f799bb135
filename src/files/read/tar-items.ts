// The files in a tar, as the items of a folder.
import { createTarDecoder, type TarHeader } from "modern-tar";
import { BlobPages } from "../../base/blob-pages";
import { itemsOf } from "../../base/chunks";
import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { bytesOf, type Chunk, type Content, SMALL_BYTES, sizeOf } from "./content";
import { MAX_FILES, tooManyFiles } from "./limits";
import { type Item, LINK, type Opened } from "./walk";

const CHUNK_BYTES = 2 ** 22;
/** How far before a file's bytes its header has its type. The decoder calls a sparse file, of type "S", a plain one. */
const TYPE_BEFORE = 512 - 156;
const SPARSE = "It is stored as a sparse file. Make the tar again without --sparse.";

/** Goes through a tar once, to find where its files lie. None is copied. */
export async function tarItems(tar: Content, advance: Advance): Promise<Item[]> {
  const pages = tar instanceof Blob && new BlobPages(tar);
  const read = async (start: number, size: number): Promise<Chunk> =>
    pages ? pages.read(start, size) : bytesOf(tar, start, start + size);
  const items: Item[] = [];
  let count = 0;
  for await (const { header, start } of entriesOf(tar, advance)) {
    if (++count > MAX_FILES) throw tooManyFiles();
    if (header.type === "directory") continue;
    const { size } = header;
    const open = async (): Promise<Opened> => {
      if (size > 0 && String.fromCharCode(...(await read(start - TYPE_BEFORE, 1))) === "S")
        throw new UnreadableFile("unknown", SPARSE);
      const content = pages && size >= SMALL_BYTES ? tar.slice(start, start + size) : await read(start, size);
      return { content, type: "" };
    };
    const path = header.pax?.["GNU.sparse.name"] ?? header.name;
    const reason = whyUnread(header);
    items.push(reason ? { path, reason } : { path, open });
  }
  return items;
}

/** The decoder gives no offsets. But it hands on views of the chunks that it was given, which show where they are from. */
async function* entriesOf(
  tar: Content,
  advance: Advance,
): AsyncGenerator<{ header: TarHeader; start: number }> {
  const offsets = new WeakMap<ArrayBufferLike, number>();
  let offset = 0;
  const chunks = new ReadableStream<Chunk>({
    async pull(controller) {
      if (offset === sizeOf(tar)) return controller.close();
      const chunk = await bytesOf(tar, offset, offset + CHUNK_BYTES);
      offsets.set(chunk.buffer, offset - chunk.byteOffset);
      offset += chunk.length;
      advance(chunk.length / sizeOf(tar));
      controller.enqueue(chunk);
    },
  });
  for await (const { header, body } of itemsOf(
    chunks.pipeThrough(createTarDecoder({ strict: true })),
    damaged,
  )) {
    let start = 0;
    for await (const view of itemsOf(body, damaged)) {
      start = (offsets.get(view.buffer) as number) + view.byteOffset;
      break;
    }
    yield { header, start };
  }
}

function whyUnread({ type, pax = {} }: TarHeader): string | undefined {
  if (type === "link" || type === "symlink") return LINK;
  if (type !== "file") return "It is a device or a pipe, and not a file.";
  return Object.keys(pax).some((key) => key.startsWith("GNU.sparse.")) ? SPARSE : undefined;
}

/** A DOMException means that the browser could not read the tar itself. */
const damaged = (error: unknown): unknown =>
  error instanceof DOMException
    ? error
    : new UnreadableFile(
        "damaged",
        "It is damaged or cut short, or is not a plain tar. Get it again, or unpack it and add the folder.",
      );
