// Replaces references by what the files hold, for code outside a sandbox, such as a node that fills a template.
import type { Json } from "../base/json";
import { formatBytes } from "../base/wording";
import { dataUrlOf } from "./data-url";
import { type FileView, MAX_TEXT_BYTES } from "./file-view";
import { filesOf, type Referent, referentsIn, replaceReferences } from "./references";
import type { RunFiles } from "./run-files";
import { textsOf } from "./text/text-thread";

interface Opened {
  content: Promise<Json>;
  bytes: number;
}

/** Node after node opens the same file, so each run keeps what it has opened lately, the least recently used first. */
const kept = new WeakMap<RunFiles, Map<string, Opened>>();
const MAX_KEPT = { bytes: 2 * MAX_TEXT_BYTES, count: 100 };

const bytesOf = (referents: Referent[]): number =>
  referents.flatMap(filesOf).reduce((sum, { textSize }) => sum + textSize, 0);

/** How much `openFiles` would read. */
export const bytesIn = (value: Json, files: RunFiles): number => bytesOf(referentsIn(value, files.inputs));

/** A value with its text for each file, a data URL for each image, and an object of those for each folder or workbook. */
export async function openFiles(value: Json, files: RunFiles): Promise<Json> {
  const referents = referentsIn(value, files.inputs);
  const bytes = bytesOf(referents);
  if (bytes > MAX_TEXT_BYTES)
    throw new Error(
      `"${referents[0]?.path}" comes to ${formatBytes(bytes)}, and a node takes at most ${formatBytes(MAX_TEXT_BYTES)} as text. Give it to an agent or a code node, which can search it.`,
    );
  const contents = (await Promise.all(referents.map((referent) => openOnce(referent, files)))).values();
  return replaceReferences(value, files.inputs, () => contents.next().value ?? null);
}

function openOnce(referent: Referent, files: RunFiles): Promise<Json> {
  const cache = kept.get(files) ?? new Map<string, Opened>();
  kept.set(files, cache);
  const key = `${referent.input.id}/${referent.path}`;
  const opened = cache.get(key) ?? { content: contentOf(referent), bytes: bytesOf([referent]) };
  cache.delete(key);
  let total = cache.values().reduce((sum, { bytes }) => sum + bytes, opened.bytes);
  for (const [oldest, { bytes }] of cache) {
    if (total <= MAX_KEPT.bytes && cache.size < MAX_KEPT.count) break;
    cache.delete(oldest);
    total -= bytes;
  }
  cache.set(key, opened);
  opened.content.catch(() => cache.delete(key));
  return opened.content;
}

async function contentOf(referent: Referent): Promise<Json> {
  const views = filesOf(referent);
  const texts = await textsOf(views.map((view) => (view.hasText ? view.blocks.blocks : [])));
  const contentAt = (view: FileView, index: number) =>
    view.kind === "image" ? view.picture().then(dataUrlOf) : (texts[index] ?? "");
  const contents = await Promise.all(views.map(contentAt));
  if ("file" in referent) return contents[0] ?? "";
  return Object.freeze(
    Object.fromEntries(referent.files.keys().map((path, index) => [path, contents[index] ?? ""])),
  );
}
