import { Thread } from "../../base/threads/thread";
import { isWithin } from "../paths";
import type { RunFiles } from "../run-files";
import type { Edit, Patcher } from "./patch.worker";

/**
 * What a run has changed in the files that it was given, in the form that `git apply` takes. Where all of it lies in
 * one folder, paths begin inside that. New files count only if they are in a folder that was given.
 */
export async function patchOf(files: RunFiles): Promise<string> {
  const folders = [...files.inputs.values()].filter(({ isFolder }) => isFolder).map(({ name }) => name);
  const paths = [...files.written.keys(), ...files.deleted]
    .filter((path) => {
      const original = files.originals.get(path);
      const text = files.written.get(path);
      if (original) return text === undefined || text !== original.string;
      return text !== undefined && folders.some((folder) => isWithin(path, folder));
    })
    .sort();
  if (paths.length === 0) return "";
  const root = folders.find((folder) => paths.every((path) => path.startsWith(`${folder}/`)));
  const edits = paths.map(
    (path): Edit => ({
      path: root ? path.slice(root.length + 1) : path,
      before: files.originals.get(path)?.string ?? files.originals.get(path)?.original,
      after: files.written.get(path),
    }),
  );
  const thread = new Thread<Patcher>((await import("./patch.worker?worker&inline")).default);
  return thread.call((patcher) => patcher.patch(edits)).finally(() => thread.end());
}
