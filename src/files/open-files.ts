// Replaces references by what the files hold, for code outside a sandbox, such as a node that fills a template.
import type { Json } from "../base/json";
import { formatBytes } from "../base/wording";
import { dataUrlOf } from "./data-url";
import { type FileView, MAX_TEXT_BYTES } from "./file-view";
import { type Referent, replaceReferences } from "./references";
import type { RunFiles } from "./run-files";

/** A node in a loop opens the same file again and again, so the text of each is kept while there is room for it. */
const MAX_KEPT = 100;
const kept = new WeakMap<RunFiles, Map<FileView, Promise<string>>>();

export function referentsIn(value: Json, files: RunFiles): Referent[] {
  const referents: Referent[] = [];
  replaceReferences(value, files.inputs, (referent) => referents.push(referent));
  return referents;
}

const viewsOf = (referent: Referent): FileView[] =>
  "file" in referent ? [referent.file] : [...referent.files.values()];
const bytesOf = (files: Iterable<FileView>): number =>
  [...files].reduce((sum, file) => sum + file.textSize, 0);

/** Whether `openFiles` would take a value. */
export const fitsInMemory = (value: Json, files: RunFiles): boolean =>
  bytesOf(referentsIn(value, files).flatMap(viewsOf)) <= MAX_TEXT_BYTES;

/** A value with its text for each file, a data URL for each image, and an object of those for each folder or workbook. */
export async function openFiles(value: Json, files: RunFiles): Promise<Json> {
  const referents = referentsIn(value, files);
  const views = referents.flatMap(viewsOf);
  if (views.length === 0 && referents.length === 0) return value;
  if (!fitsInMemory(value, files))
    throw new Error(
      `"${referents[0]?.path}" comes to ${formatBytes(bytesOf(views))}, and a node takes at most ${formatBytes(MAX_TEXT_BYTES)} as text. Give it to an agent or a code node, which can search it.`,
    );
  const contents = new Map(
    await Promise.all(views.map(async (view) => [view, await contentOf(view, files)] as const)),
  );
  return replaceReferences(value, files.inputs, (referent) =>
    "file" in referent
      ? (contents.get(referent.file) ?? "")
      : Object.freeze(
          Object.fromEntries(
            referent.files.entries().map(([path, view]) => [path, contents.get(view) ?? ""]),
          ),
        ),
  );
}

function contentOf(view: FileView, files: RunFiles): Promise<string> {
  const cache = kept.get(files) ?? new Map<FileView, Promise<string>>();
  kept.set(files, cache);
  let content = cache.get(view);
  if (content) return content;
  content = view.kind === "image" ? view.picture().then(dataUrlOf) : view.text();
  if (cache.size >= MAX_KEPT || bytesOf(cache.keys()) > MAX_TEXT_BYTES) cache.clear();
  cache.set(view, content);
  content.catch(() => cache.delete(view));
  return content;
}
