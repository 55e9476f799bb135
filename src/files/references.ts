// How a file is a value. In inputs and on wires it is a small reference, which is replaced by what the file holds only
// where that is needed: in a sandbox when code touches it, and before a node that works on text fires.
import { isObject, type Json, type JsonObject } from "../base/json";
import type { FileInput } from "./file-input";
import type { FileView } from "./file-view";
import { isWithin } from "./paths";
import type { LineRange } from "./text/lines";

/** An input file or folder, by its id. With `path` it is a file or folder inside that, and with a range, some lines. */
export type FileReference = { $file: string; path?: string } & LineRange;

/** One file, or the files of a folder or the sheets of a workbook by their paths from there. */
export type Referent = { input: FileInput; path: string } & (
  | { file: FileView; range?: LineRange }
  | { files: Map<string, FileView> }
);

/** What a value refers to, if it is a reference to one of these inputs. */
export function referentOf(value: unknown, inputs: ReadonlyMap<string, FileInput>): Referent | undefined {
  const input = isObject(value) && typeof value.$file === "string" ? inputs.get(value.$file) : undefined;
  if (!input) return undefined;
  const { path = input.name, start, end } = value as FileReference;
  const file = input.get(path);
  if (file && file.kind !== "workbook")
    return { input, path, file, range: start || end ? { start, end } : undefined };
  // A page's readable text would make a folder seem to have more files than it does.
  const own = input.files.filter(
    (one) => isWithin(one.path, path) && one.kind !== "workbook" && one.kind !== "readable",
  );
  return { input, path, files: new Map(own.map((one) => [one.path.slice(path.length + 1), one])) };
}

export const filesOf = (referent: Referent): FileView[] =>
  "file" in referent ? [referent.file] : [...referent.files.values()];

/** The files of a folder that could not be read. */
export const unreadOf = ({ input, path }: Referent): FileInput["unread"] =>
  input.unread.filter((file) => isWithin(file.path, path));

/** Frozen values that are known to have no reference. A large input is thus gone through once, and not for every node. */
const plain = new WeakSet<object>();
const MAX_NOTED_DEPTH = 2;

function hasReference(value: Json, depth: number): value is Json[] | JsonObject {
  if (typeof value !== "object" || value === null || plain.has(value)) return false;
  if ("$file" in value || Object.values(value).some((part) => hasReference(part, depth + 1))) return true;
  if (depth <= MAX_NOTED_DEPTH && Object.isFrozen(value)) plain.add(value);
  return false;
}

/** A value with each reference in it replaced. `at` has the keys that lead there. What has no reference is not copied. */
export function replaceReferences(
  value: Json,
  inputs: ReadonlyMap<string, FileInput>,
  replace: (referent: Referent, at: string[]) => Json,
  at: string[] = [],
): Json {
  if (inputs.size === 0 || !hasReference(value, at.length)) return value;
  const referent = referentOf(value, inputs);
  if (referent) return replace(referent, at);
  const replaced = (part: Json, key: string | number): Json =>
    replaceReferences(part, inputs, replace, [...at, String(key)]);
  return Array.isArray(value)
    ? value.map(replaced)
    : Object.fromEntries(Object.entries(value).map(([key, part]) => [key, replaced(part, key)]));
}

export function referentsIn(value: Json, inputs: ReadonlyMap<string, FileInput>): Referent[] {
  const referents: Referent[] = [];
  replaceReferences(value, inputs, (referent) => referents.push(referent));
  return referents;
}

/** What stands for a file whose text is not its value, or nothing if its text is. */
export function standInFor({ path, kind, about, columns = [] }: FileView): string | undefined {
  if (kind !== "image" && kind !== "parquet") return undefined;
  const listed = columns.map(({ name, type }) => `${JSON.stringify(name)} ${type}`).join(", ");
  return `${path}: ${about}${listed && `. Columns: ${listed}`}`;
}

/** Whether a value has the form of a reference, for code that does not know the run's inputs. */
export function looksLikeReference(value: Json): boolean {
  return isObject(value) && /^[0-9a-f]{20}$/.test(String(value.$file));
}
