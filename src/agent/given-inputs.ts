// Turns the inputs that a user gives into what the journal keeps: JSON with a reference in the place of each file,
// and the files' bytes beside it.
import { invalid, messageOf } from "../base/errors";
import { newId } from "../base/hash";
import { isObject, type JsonObject } from "../base/json";
import { toJson } from "../base/packing/packing";
import { FileInput } from "../files/file-input";
import { pathOfInput } from "../files/paths";
import type { Draft } from "../run/events/events";
import { blobKey, type FileRead, type InputFile } from "../run/events/file-events";
import type { Journal } from "../run/journal";

/** A file as a value of `inputs`. */
export type GivenFile = Blob | FileInput;

/** Named values, or a list of files, which go by their own names. A value may be a file, or a list or an object of files. */
export type Inputs = Record<string, unknown> | readonly GivenFile[] | FileList;

export interface GivenInputs {
  /** The fields of the event that brings them. */
  fields: { inputs: JsonObject; inputFiles?: InputFile[] };
  /** By id. */
  files: Map<string, GivenFile>;
}

const isFile = (value: unknown): value is GivenFile => value instanceof Blob || value instanceof FileInput;
const listOf = (value: unknown): unknown[] | undefined =>
  Array.isArray(value)
    ? value
    : Object(value)[Symbol.toStringTag] === "FileList"
      ? [...(value as FileList)]
      : undefined;

export function takeInputs(given: unknown = {}): GivenInputs {
  const inputFiles: InputFile[] = [];
  const files = new Map<string, GivenFile>();
  const taken = new Set<string>();
  const free = (wanted: string): string => {
    let path = wanted;
    for (let copy = 2; taken.has(path); copy++) path = wanted.replace(/(\.[^./]*)?$/, ` (${copy})$1`);
    taken.add(path);
    return path;
  };
  const refer = (value: unknown, path: string): unknown => {
    if (!isFile(value)) return value;
    const id = newId();
    const type = value instanceof Blob ? value.type : "";
    inputFiles.push({ id, path: free(pathOfInput(path)), name: nameOf(value), type, size: value.size });
    files.set(id, value);
    return { $file: id };
  };
  const withReferences = (value: unknown, name: string): unknown => {
    const list = listOf(value);
    if (list?.some(isFile)) return list.map((item, index) => refer(item, `${name}/${nameOf(item) || index}`));
    if (list || isFile(value) || !isObject(value) || !Object.values(value).some(isFile))
      return refer(value, name);
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, refer(item, `${name}/${key}`)]),
    );
  };

  const list = listOf(given);
  if (isFile(given) || (list ? !list.every(isFile) : !isObject(given)))
    throw invalid("The inputs must be an object of named values, or a list of files.");
  const entries = list
    ? list.map((file) => [free(pathOfInput(nameOf(file) || "input")), file] as const)
    : Object.entries(given as object);
  taken.clear();
  const inputs = copyInputs(
    Object.fromEntries(entries.map(([name, value]) => [name, withReferences(value, name)])),
  );
  return { fields: { inputs, inputFiles: files.size > 0 ? inputFiles : undefined }, files };
}

function nameOf(file: unknown): string {
  return file instanceof File || file instanceof FileInput ? file.name : "";
}

/** Puts the files' bytes in a journal, and gives the events for those that have been read already. */
export function handOver(journal: Journal, files: GivenInputs["files"]): Draft<FileRead>[] {
  return [...files].flatMap(([id, file]) => {
    if (file instanceof Blob) {
      journal.blobs.set(blobKey(id), file);
      return [];
    }
    for (let index = 0; index < file.contents.blobs; index++)
      journal.blobs.set(blobKey(id, index), file.blobAt(index));
    return { type: "file_read", file: id, contents: file.contents };
  });
}

/** A copy of some inputs that are JSON, as all are that one part of a run gives another. */
export function copyInputs(inputs: unknown = {}): JsonObject {
  if (!isObject(inputs)) throw invalid("The inputs must be an object of named values.");
  try {
    return toJson(inputs) as JsonObject;
  } catch (error) {
    const advice = "A file may be an input of a run, or an item or a field of one.";
    throw invalid(`The inputs must be JSON or files. ${messageOf(error)} ${advice}`);
  }
}
