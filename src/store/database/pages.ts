import { type Line, pagesOf } from "../../base/packing/lines";
import type { Span, Transaction } from "./database";

/** Adds lines to the end of a span. Each page is encoded in a task of its own, so the tab stays responsive. */
export async function appendLines(
  tx: Transaction<"readwrite">,
  span: Span,
  lines: Iterable<Line>,
): Promise<Span> {
  let { end } = span;
  for (const page of pagesOf(lines)) {
    await tx.objectStore("pages").put({ segment: span.segment, start: end, lines: page });
    end += page.length;
  }
  return { ...span, end };
}

/** Reads a span from line `from` on. That must be where a page begins, as the end of any earlier read is. */
export async function readLines(
  tx: Transaction<"readonly">,
  span: Span,
  from: number,
  take: (line: Line) => void,
): Promise<void> {
  if (from >= span.end) return;
  const range = IDBKeyRange.bound([span.segment, from], [span.segment, span.end], false, true);
  for await (const { value } of tx.objectStore("pages").iterate(range)) {
    for (const line of value.lines.slice(0, span.end - value.start)) take(line);
  }
}

/** Deletes a run, and those of its lines that no other run shares. */
export async function deleteRun(tx: Transaction<"readwrite">, id: string): Promise<void> {
  const row = await tx.objectStore("runs").get(id);
  await tx.objectStore("runs").delete(id);
  for (const segment of row?.segments ?? []) await trimSegment(tx, segment);
}

/** Frees the lines at the end of a segment that no run refers to. */
async function trimSegment(tx: Transaction<"readwrite">, segment: string): Promise<void> {
  const users = await tx.objectStore("runs").index("segments").getAll(segment);
  const spans = users.flatMap((row) => row.spans).filter((span) => span.segment === segment);
  const needed = spans.reduce((most, { end }) => Math.max(most, end), 0);
  const pages = tx.objectStore("pages");
  await pages.delete(IDBKeyRange.bound([segment, needed], [segment, Infinity]));
  const last = await pages.openCursor(IDBKeyRange.bound([segment, 0], [segment, needed]), "prev");
  if (last && last.value.start + last.value.lines.length > needed) {
    await last.update({ ...last.value, lines: last.value.lines.slice(0, needed - last.value.start) });
  }
}
