// The files in a zip or a tar, as the items of a folder.
import { createTarDecoder, type TarHeader } from "modern-tar";
import { BlobPages } from "../../base/blob-pages";
import { openZip, type ZipEntry, ZipError } from "../../base/zip";
import { MAX_RUN_BYTES } from "../contents";
import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { blobOf, type Chunk, type Content, itemsOf, sizeOf } from "./content";
import { MAX_FILES, tooManyBytes, tooManyFiles } from "./limits";
import { collect, HELD_BYTES, Spool } from "./spool";
import { type FileItem, type Item, LINK } from "./walk";

/** Of all that a zip lists. Only the files that are read count towards a run's own limit. */
const MAX_LISTED_BYTES = 4 * MAX_RUN_BYTES;

export async function zipItems(zip: Content): Promise<Item[]> {
  const entries = await openZip(blobOf(zip), { bytes: MAX_LISTED_BYTES, files: MAX_FILES }).catch((error) => {
    if (!(error instanceof ZipError) || error.fault !== "too large") throw asUnreadable(error);
    throw error.message.includes("files") ? tooManyFiles() : tooManyBytes();
  });
  return entries.map((entry) => {
    const { path, size, isLink } = entry;
    if (isLink) return { path, reason: LINK };
    return { path, size, open: async (advance) => ({ content: await unzipped(entry, advance), type: "" }) };
  });
}

async function unzipped(entry: ZipEntry, advance: Advance): Promise<Content> {
  async function* chunks(): AsyncGenerator<Chunk> {
    for await (const chunk of itemsOf(entry.stream())) {
      advance(chunk.length / entry.size);
      yield chunk;
    }
  }
  try {
    return await (entry.size <= HELD_BYTES ? entry.bytes() : collect(chunks()));
  } catch (error) {
    throw asUnreadable(error);
  }
}

const asUnreadable = (error: unknown): unknown =>
  error instanceof ZipError ? new UnreadableFile(error.fault, error.message) : error;

/** A tar can only be read from front to back, so its files are first copied to where they can be read in any order. */
export async function tarItems(tar: Content, advance: Advance): Promise<Item[]> {
  const spool = new Spool();
  const items: Item[] = [];
  let pages: BlobPages;
  const decoder = createTarDecoder({ strict: true });
  const progress = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      advance(chunk.length / sizeOf(tar));
      controller.enqueue(chunk);
    },
  });
  try {
    for await (const { header, body } of itemsOf(
      blobOf(tar).stream().pipeThrough(progress).pipeThrough(decoder),
      damagedTar,
    )) {
      const [start, size] = [spool.size, header.size];
      for await (const chunk of itemsOf(body, damagedTar)) await spool.write(chunk as Chunk);
      if (header.type === "directory") continue;
      const open = async (): ReturnType<FileItem["open"]> => ({
        content: size <= HELD_BYTES ? await pages.read(start, size) : pages.blob.slice(start, start + size),
        type: "",
      });
      const reason = whyUnread(header);
      if (items.push({ path: header.name, ...(reason ? { reason } : { open }) }) > MAX_FILES)
        throw tooManyFiles();
    }
    pages = new BlobPages(await spool.close());
    return items;
  } finally {
    spool.discard();
  }
}

function whyUnread({ type, pax = {} }: TarHeader): string | undefined {
  if (type === "link" || type === "symlink") return LINK;
  if (type !== "file") return "It is a device or a pipe, and not a file.";
  const isSparse = Object.keys(pax).some((key) => key.startsWith("GNU.sparse."));
  return isSparse ? "It is stored as a sparse file. Make the tar again without --sparse." : undefined;
}

const damagedTar = (): UnreadableFile =>
  new UnreadableFile("damaged", "It is not a tar file, or is damaged or cut short. Get it again.");
