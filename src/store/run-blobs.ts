// The blobs that a run's events need, which the store and archives keep with them.
import { RunFailure } from "../base/errors";
import type { RunEvent } from "../run/events/events";
import { blobKeysOf } from "../run/events/file-events";
import type { Journal } from "../run/journal";
import { slicesOf } from "./blob-hashes";

export function blobsOf({ blobs }: Journal, event: RunEvent): [key: string, blob: Blob][] {
  return blobKeysOf(event).map((key) => {
    const blob = blobs.get(key);
    if (!blob) throw new Error(`The journal lacks the blob "${key}".`);
    return [key, blob];
  });
}

/** Throws if a file of these events cannot be read. A browser refuses a File that has changed since it was picked. */
export async function checkReadable(journal: Journal, events: readonly RunEvent[]): Promise<void> {
  for (const event of events) {
    for (const [key, blob] of blobsOf(journal, event)) {
      try {
        if (blob.size === 0) await blob.arrayBuffer();
        for (const slice of slicesOf(blob)) await slice.slice(0, 1).arrayBuffer();
      } catch {
        throw new RunFailure(
          "STORAGE_FAILED",
          `"${pathOf(journal, key)}" can no longer be read. It was changed, moved or deleted on disk before it was stored, or the site's data was cleared. Give it to a new run; if it is still being written to, give a copy.`,
        );
      }
    }
  }
}

/** The path of the input that a blob belongs to. */
function pathOf({ events }: Journal, key: string): string {
  const files = events.flatMap((event) => ("inputFiles" in event && event.inputFiles) || []);
  return files.find(({ id }) => key.startsWith(`${id}/`))?.path ?? key;
}
