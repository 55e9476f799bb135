import { proxy } from "comlink";
import { type Contents, MAX_RUN_BYTES, type StoredFile } from "../contents";
import {
  type FileSource,
  type Reader,
  type ReaderContext,
  type ReadOptions,
  UnreadableFile,
} from "../reader";
import { BUILT_IN_READERS } from "./built-in-readers";
import { folderHost } from "./folder-source";
import type { Found, Host } from "./found";
import { tooManyBytes } from "./limits";
import { claims, endingOf, GZIP, headOf, isText, kindOfText, type Label, TAR, ZIP } from "./naming";
import { isFetchFailure, noReader, refusalOf, unreadable } from "./refusal";
import { runReaders } from "./run-readers";
import { snapshotOf } from "./snapshot";
import { inTextWorker, inUnpackWorker } from "./workers";

export interface ReadSource {
  contents: Contents;
  /** The first is the file as it was given, or empty for a folder. */
  blobs: Blob[];
  /** From the first file of a folder that is unread since it is not UTF-8. */
  oddLine?: UnreadableFile["oddLine"];
}

/** Reads a file or a folder, off the main thread. Rejects with an `UnreadableFile`, or with the signal's reason. */
export async function readSource(
  source: FileSource,
  {
    name,
    charset,
    readers = [],
    signal = new AbortController().signal,
    onProgress,
  }: ReadOptions & { name: string },
): Promise<ReadSource> {
  const label = {
    name: source instanceof File && endingOf(source.name) ? source.name : name,
    type: source instanceof Blob ? source.type : charset ? `text/plain;charset=${charset}` : "",
  };
  let done = 0;
  const progress = (share: number): void => {
    if (share > done && done < 1 && !signal.aborted) {
      done = Math.min(share, 1);
      onProgress?.(done);
    }
  };
  try {
    signal.throwIfAborted();
    if (source instanceof Blob && source.size > MAX_RUN_BYTES) throw tooManyBytes();
    const context = { signal, progress };
    const kept = source instanceof File ? await snapshotOf(source, signal) : source;
    const read =
      kept instanceof Blob && (await isPlain(kept, label, readers))
        ? await readPlain(kept, label, context)
        : await readAny(kept, label, readers, context);
    progress(1);
    return read;
  } catch (error) {
    signal.throwIfAborted();
    throw isFetchFailure(error) ? noReader(label.name) : unreadable(label.name, refusalOf(error));
  }
}

/** Whether it is a text that needs no reader and no unpacking. */
async function isPlain(file: Blob, label: Label, readers: readonly Reader[]): Promise<boolean> {
  const isClaimed = [...readers, ...BUILT_IN_READERS, GZIP, ZIP, TAR].some((claim) => claims(claim, label));
  return !isClaimed && isText(await headOf(file));
}

async function readPlain(file: Blob, label: Label, context: ReaderContext): Promise<ReadSource> {
  const { blobs, ...text } = await inTextWorker("file", file, context);
  return {
    contents: { blobs: 1 + blobs.length, files: [{ kind: kindOfText(label), path: "", ...text }] },
    blobs: [file, ...blobs],
  };
}

async function readAny(
  source: FileSource,
  label: Label,
  usersReaders: readonly Reader[],
  { signal, progress }: ReaderContext,
): Promise<ReadSource> {
  const file = source instanceof Blob ? source : undefined;
  const readers = [...usersReaders, ...BUILT_IN_READERS];
  const found: Found[] = [];
  const host: Host = {
    ...folderHost(source instanceof Blob ? [] : source),
    task: () => ({
      file,
      label,
      readers: readers.map(({ extensions, types }, index) => ({
        extensions,
        types,
        isUsers: index < usersReaders.length,
      })),
    }),
    receive: (batch) => void found.push(...batch),
  };
  let unpacked = 0;
  const { isFolder, leftOut, ...made } = await inUnpackWorker("unpack", proxy(host), {
    signal,
    progress(share) {
      unpacked = share;
      progress(share);
    },
  });
  const blobs = [file ?? new Blob(), ...made.blobs];
  const { files, unread } = await runReaders(found, blobs, readers, {
    signal,
    progress: (share) => progress(unpacked + share * (1 - unpacked)),
  });

  // An archive in which nothing can be read, such as one with a password, is refused as a single file is.
  const [first] = unread;
  if (file && first && files.length === 0) {
    const { fault, message, oddLine } = first.refusal;
    const where = isFolder ? `It has no file that can be read. "${first.path.slice(1)}": ` : "";
    throw new UnreadableFile(fault, where + message, oddLine);
  }
  const used = unread.length > 0 ? withoutUnused(blobs, files) : blobs;
  const folder = { unread: unread.map(({ path, refusal }) => ({ path, reason: refusal.message })), leftOut };
  const oddLine = unread.find(({ refusal }) => refusal.oddLine)?.refusal.oddLine;
  return { contents: { blobs: used.length, files, ...(isFolder && { folder }) }, blobs: used, oddLine };
}

/** Drops the blobs of files that a reader has refused, and gives the others their new numbers in `files`. */
function withoutUnused(blobs: Blob[], files: StoredFile[]): Blob[] {
  const numbers = new Map([[0, 0]]);
  for (const { original, text } of files) {
    for (const bytes of [original, text]) {
      if (!bytes) continue;
      if (!numbers.has(bytes.blob)) numbers.set(bytes.blob, numbers.size);
      bytes.blob = numbers.get(bytes.blob) as number;
    }
  }
  return Array.from(numbers.keys(), (index) => blobs[index] as Blob);
}
