import type { JsonObject } from "../base/json";
import { FileView } from "./file-view";
import { pathOfInput } from "./paths";
import { referentsIn } from "./references";
import type { RunFiles } from "./run-files";
import type { LineRange } from "./text/lines";

/** How the workspace differs for an agent that a cell or a node has started. */
export interface OwnFiles {
  /** The strings that it was given. They are files for it alone, and hide any others of their paths. */
  strings: ReadonlyMap<string, FileView>;
  /** The files of which it was given only some lines. It searches just those, so that agents who share a file count no line twice. */
  ranges: ReadonlyMap<FileView, LineRange[]>;
}

export function ownFilesOf(inputs: JsonObject, files: RunFiles): OwnFiles {
  const strings = new Map<string, FileView>();
  for (const [name, value] of Object.entries(inputs))
    if (typeof value === "string") strings.set(pathOfInput(name), new FileView(pathOfInput(name), value));
  const ranges = new Map<FileView, LineRange[]>();
  for (const referent of referentsIn(inputs, files.inputs))
    if ("file" in referent)
      ranges.set(referent.file, [...(ranges.get(referent.file) ?? []), referent.range ?? {}]);
  return { strings, ranges };
}
