// The files and folders that a run is given. Their bytes are not in the journal's events, but in its `blobs`.
import * as v from "valibot";
import { contents } from "../../files/contents";
import { count, eventOf, type Infer, maybe, text } from "./event-fields";

const inputFile = v.object({
  /** The inputs have `{ $file: id }` in its place. */
  id: text,
  /** Where it is in the workspace. */
  path: text,
  /** Its own name and media type, which say how to read it. */
  name: text,
  type: text,
  size: count,
});
/** A file or a folder among a run's inputs. */
export type InputFile = Infer<typeof inputFile>;

/** A field of the events that bring inputs from outside the run. */
export const inputFiles = maybe(v.array(inputFile));

export const fileRead = eventOf("file_read", { file: text, contents });
/** The input file with this id has been read. Nothing else happens in a run while one has not. */
export type FileRead = Infer<typeof fileRead>;

/** The key of one of an input file's blobs in the journal. The first is the file as it was given. */
export const blobKey = (file: string, index = 0): string => `${file}/${index}`;

/** The keys of the blobs that an event needs, and that must be stored and exported with it. */
export function blobKeysOf(event: FileRead | { type: string; inputFiles?: InputFile[] }): string[] {
  if ("contents" in event && event.type === "file_read")
    return Array.from({ length: event.contents.blobs }, (_, index) => blobKey(event.file, index));
  return "inputFiles" in event ? (event.inputFiles ?? []).map(({ id }) => blobKey(id)) : [];
}
