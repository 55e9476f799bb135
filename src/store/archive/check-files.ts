import type { Bytes, Contents, StoredText } from "../../files/contents";
import type { RunEvent } from "../../run/events/events";
import { blobKey, blobKeysOf } from "../../run/events/file-events";

/** Makes sure that the events from `from` on have their blobs, and refer to no byte beyond them. `sizes` is by key. */
export function checkFiles(events: RunEvent[], from: number, sizes: Map<string, number>): void {
  for (const [index, event] of events.slice(from).entries()) {
    const fault = (what: string): Error => new Error(`Event ${from + index}: ${what}`);
    const isRead = event.type === "file_read";
    // The count is looked at first, since the keys are made from it.
    if ((isRead && event.contents.blobs > sizes.size) || !blobKeysOf(event).every((key) => sizes.has(key)))
      throw fault("a file that it needs is missing.");
    if (isRead && !fits(event.contents, (blob) => sizes.get(blobKey(event.file, blob)) ?? 0))
      throw fault("it refers to bytes that its file does not have.");
  }
}

function fits({ blobs, files }: Contents, sizeOf: (blob: number) => number): boolean {
  const isInside = ({ blob, start, size }: Bytes): boolean => blob < blobs && start + size <= sizeOf(blob);
  return files.every(
    ({ original, text }) =>
      (!original || isInside(original)) && (!text || (isInside(text) && hasSoundLines(text))),
  );
}

/** Each line takes a byte at the least, and the marks rise. */
function hasSoundLines({ size, lines, marks = [] }: StoredText): boolean {
  return (
    lines <= size &&
    marks.every(([offset, line], index) => {
      const [lastOffset, lastLine] = marks[index - 1] ?? [0, 1];
      return offset > lastOffset && offset <= size && line > lastLine && line <= lines + 1;
    })
  );
}
