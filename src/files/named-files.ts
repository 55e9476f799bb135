import { isObject, type Json, type JsonObject } from "../base/json";
import { isWithin, normalPath } from "./paths";
import type { RunFiles } from "./run-files";
import { cutLines, type LineRange } from "./text/lines";
import { Workspace } from "./workspace";

/**
 * Code gives a sub-agent a file by its path, as in `{ part: { $file: "app.log", start: 1, end: 5000 } }`. A path may
 * later mean another file, so this turns each into a reference by id, or into its text if that is in memory anyway.
 */
export function referToFiles(inputs: JsonObject, files: RunFiles): JsonObject {
  const convert = (value: Json): Json => (isNamedFile(value) ? referTo(value, files) : value);
  const entries = Object.entries(inputs).map(([name, value]) => [
    name,
    Array.isArray(value) && value.some(isNamedFile) ? value.map(convert) : convert(value),
  ]);
  return Object.fromEntries(entries);
}

type NamedFile = { $file: string } & LineRange;

function isNamedFile(value: unknown): value is NamedFile {
  return (
    isObject(value) &&
    typeof value.$file === "string" &&
    Object.keys(value).every((key) => /^(\$file|start|end)$/.test(key))
  );
}

function referTo({ $file, start, end }: NamedFile, files: RunFiles): Json {
  if ([start, end].some((line) => line !== undefined && !(Number.isInteger(line) && line >= 1)))
    throw new Error(`The start and end for "${$file}" must be line numbers, from 1.`);
  const path = normalPath($file);
  const workspace = new Workspace(files);
  const range = start || end ? { ...(start && { start }), ...(end && { end }) } : undefined;
  const file = range ? workspace.file(path) : files.get(path);
  if (file?.string !== undefined) return range ? cutLines(file.string, 1, range) : file.string;
  if (range && (start ?? 1) > (file?.blocks.count ?? 0))
    throw new Error(`"${path}" has only ${file?.lines} lines.`);
  const input = files.inputOf(path);
  const isEdited = [...files.written.keys(), ...files.deleted].some((other) => isWithin(other, path));
  if (workspace.list(path).length === 0 || !input?.id || isEdited)
    throw new Error(
      `"${$file}" is not a folder as it was given. Name it in the query: sub-agents share the workspace.`,
    );
  return { $file: input.id, path, ...range };
}
