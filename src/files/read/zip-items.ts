// The files in a zip, as the items of a folder.

import { itemsOf } from "../../base/chunks";
import { openZip, type ZipEntry, ZipError } from "../../base/zip";
import { MAX_RUN_BYTES } from "../contents";
import { UnreadableFile } from "../reader";
import type { Advance } from "./advance";
import { blobOf, type Chunk, type Content } from "./content";
import { MAX_FILES, tooManyBytes, tooManyFiles } from "./limits";
import { headOf } from "./naming";
import { collect, HELD_BYTES } from "./spool";
import { type Item, LINK } from "./walk";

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

/** Whether it is a run's archive or a backup, which its name need not show. */
export async function isSavedRun(items: Item[]): Promise<boolean> {
  const index = items.find(({ path }) => path === "manifest.json" || path === "backup.json");
  if (!index || !("open" in index) || (index.size ?? 0) > HELD_BYTES) return false;
  const head = await index
    .open(() => {})
    .then(
      ({ content }) => headOf(content),
      () => "",
    );
  return /^\{\s*("format":\s*"tabloom-run"|"version":\d+,"runs":\[)/.test(head);
}
