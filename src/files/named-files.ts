import { isObject, type Json, type JsonObject } from "../base/json";
import { isWithin, normalPath } from "./paths";
import type { RunFiles } from "./run-files";
import { cutLines, type LineRange } from "./text/lines";
import type { Workspace } from "./workspace";

/**
 * Code gives a sub-agent a file by its path, as in `{ part: { $file: "app.log", start: 1, end: 5000 } }`. A path may
 * later mean another file, so this turns each into a reference by id, or into its text if that is in memory anyway.
 */
export function referToFiles(inputs: JsonObject, workspace: Workspace, files: RunFiles): JsonObject {
  const convert = (value: Json): Json => (isNamedFile(value) ? referTo(value, workspace, files) : value);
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

function referTo({ $file, start, end }: NamedFile, workspace: Workspace, files: RunFiles): Json {
  if ([start, end].some((line) => line !== undefined && !(Number.isInteger(line) && line >= 1)))
    throw new Error(`The start and end for "${$file}" must be line numbers, from 1.`);
  const range = start || end ? { ...(start && { start }), ...(end && { end }) } : undefined;
  if (!range && !workspace.has($file)) return referToFolder($file, workspace, files);
  const file = workspace.file($file);
  if (file.string !== undefined) return range ? cutLines(file.string, 1, range) : file.string;
  if (range && (start ?? 1) > file.blocks.count)
    throw new Error(`"${file.path}" has only ${file.lines} lines.`);
  return { $file: files.inputOf(file.path)?.id ?? "", path: file.path, ...range };
}

function referToFolder(name: string, workspace: Workspace, files: RunFiles): Json {
  const path = normalPath(name);
  const paths = workspace.list(name);
  const input = files.inputOf(path);
  const isAsGiven =
    paths.every((one) => workspace.file(one) === input?.get(one)) &&
    !files.deleted.values().some((one) => isWithin(one, path));
  if (!input?.id || !isAsGiven)
    throw new Error(
      `"${name}" is not a folder as it was given. Name it in the query: sub-agents share the workspace.`,
    );
  return { $file: input.id, path };
}
