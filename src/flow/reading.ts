// Reading the Files and Blobs among a run's inputs, which comes before all else that the run does.
import { type GivenFile, type GivenInputs, handOver } from "../agent/given-inputs";
import { messageOf, RunFailure } from "../base/errors";
import { formatBytes } from "../base/wording";
import { MAX_RUN_BYTES } from "../files/contents";
import type { FileInput } from "../files/file-input";
import { readInput } from "../files/read-input";
import { UnreadableFile } from "../files/reader";
import { FILE_IS_GONE } from "../files/text/lines";
import { blobKey, type InputFile } from "../run/events/file-events";
import type { State } from "../run/state/state";
import type { DriverHandle } from "./driver/task";
import type { Host } from "./host";

/** Throws if these files would take a run past the most that it may have. */
export function checkRoom({ files }: State, more: Iterable<GivenFile>): void {
  const size = [...files.inputs.values(), ...more].reduce((sum, file) => sum + file.size, 0);
  if (size <= MAX_RUN_BYTES) return;
  const message = `The run's files would come to ${formatBytes(size)}, and the limit is ${formatBytes(MAX_RUN_BYTES)}. Give only those that it needs.`;
  throw new UnreadableFile("too large", message);
}

/** Reads the files that a run has started with, and records what they hold. One that cannot be read fails the run. */
export async function readStartingFiles(host: Host, driver: DriverHandle, isStored: boolean): Promise<void> {
  const { journal, halt } = driver;
  for (const file of [...journal.state.filesToRead.values()]) {
    try {
      const input = await read(host, journal.id, file, journal.blobs.get(blobKey(file.id)) as Blob, halt);
      if (halt.aborted) return;
      checkRoom(journal.state, [input]);
      const kept = journal.blobs.get(blobKey(file.id)) as Blob;
      const events = handOver(journal, new Map([[file.id, input]]));
      // A store has the given file already, or is writing it.
      if (isStored) journal.blobs.set(blobKey(file.id), kept);
      driver.append(events);
    } catch (error) {
      if (halt.aborted) return;
      throw new RunFailure("FILE_UNREADABLE", messageOf(error));
    }
  }
}

/** Reads the files of a follow-up before the run hears of it, so that one which cannot be read leaves the run as it was. */
export async function readFollowUpFiles(
  host: Host,
  runId: string,
  { fields, files }: GivenInputs,
  signal?: AbortSignal,
): Promise<void> {
  for (const file of fields.inputFiles ?? []) {
    const given = files.get(file.id);
    if (given instanceof Blob) files.set(file.id, await read(host, runId, file, given, signal));
    else if (given) await checkStillThere(given);
  }
}

async function checkStillThere({ name, contents, blobAt }: FileInput): Promise<void> {
  for (let index = 0; index < contents.blobs; index++)
    await blobAt(index)
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new UnreadableFile("damaged", `"${name}" cannot be read. ${FILE_IS_GONE}`);
      });
}

function read(
  { readers, updates }: Host,
  runId: string,
  { path, name, type }: InputFile,
  blob: Blob,
  signal?: AbortSignal,
): Promise<FileInput> {
  const onProgress = (share: number): void => updates.emit({ type: "reading", runId, path, share });
  return readInput(new File([blob], name || path, { type }), { name: path, readers, signal, onProgress });
}
