import type { Json, JsonObject } from "../../base/json";
import type { FileView } from "../../files/file-view";
import { filesOf, referentsIn, replaceReferences, standInFor } from "../../files/references";
import type { RunFiles } from "../../files/run-files";
import { blocksWith, type LineRange } from "../../files/text/lines";
import type { FileText, SandboxInputs } from "../../sandbox/runtime";

/** Inputs as code sees them. In the place of each file is null, with a note of where to read its text. */
export function sandboxInputs(given: JsonObject, files: RunFiles): SandboxInputs {
  const texts: FileText[] = [];
  const valueFor = (file: FileView, at: string[], lines?: LineRange): Json => {
    const standIn = lines ? undefined : standInFor(file);
    if (standIn) return standIn;
    const blocks = blocksWith(file.blocks, lines ?? {}).filter((block) => "blob" in block);
    const [first] = blocks;
    if (!first) return "";
    const { blob, start, line } = first;
    texts.push({
      at,
      path: file.path,
      blob,
      start,
      end: blocks.at(-1)?.end ?? start,
      lines: lines && { ...lines, first: line },
    });
    return null;
  };
  const inputs = replaceReferences(given, files.inputs, (referent, at) =>
    "file" in referent
      ? valueFor(referent.file, at, referent.range)
      : Object.fromEntries(
          referent.files.entries().map(([path, file]) => [path, valueFor(file, [...at, path])]),
        ),
  ) as JsonObject;
  return texts.length > 0 ? { inputs, texts } : { inputs };
}

/** Code sees only a description of an image. Where it hands that on, this puts the image in its place again. */
export function withFilesAgain(result: Json, given: JsonObject, files: RunFiles): Json {
  const references = new Map<Json | undefined, Json>();
  for (const referent of referentsIn(given, files.inputs))
    for (const file of filesOf(referent))
      references.set(standInFor(file), { $file: referent.input.id ?? "", path: file.path });
  references.delete(undefined);
  return references.size > 0
    ? JSON.parse(JSON.stringify(result), (_, part) => references.get(part) ?? part)
    : result;
}
