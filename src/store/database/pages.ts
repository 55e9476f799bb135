import type { Line } from "../../base/packing/lines";
import { type Page, type RunRow, rangeOf, type Span, type Transaction } from "./database";
import { freeUses, getPiece } from "./pieces";

/** The row goes with the first page. Each further page is written in a task of its own, so the tab stays responsive. */
export async function putRun(tx: Transaction<"readwrite">, row: RunRow, pages: Page[]): Promise<void> {
  const putPages = async (): Promise<void> => {
    for (const page of pages) await tx.objectStore("pages").put(page);
  };
  await Promise.all([tx.objectStore("runs").put(row), putPages()]);
}

/** The span must start where a page does, as the end of any earlier read is. */
export async function readLines(
  tx: Transaction<"readonly">,
  span: Span,
  take: (line: Line) => void,
): Promise<void> {
  for await (const { value } of tx.objectStore("pages").iterate(rangeOf(span))) {
    for (const line of value.lines.slice(0, span.end - value.start)) {
      const isApart = typeof line === "object" && "hash" in line;
      take(isApart ? { piece: (await getPiece(tx, line.hash)) as string, last: line.last } : line);
    }
  }
}

/** Deletes a run, and those of its lines and pieces that no other run shares. */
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
  const rest = { segment, start: needed, end: Infinity };
  await pages.delete(rangeOf(rest));
  await freeUses(tx, rest);
  const last = await pages.openCursor(IDBKeyRange.bound([segment, 0], [segment, needed]), "prev");
  if (last && last.value.start + last.value.lines.length > needed) {
    await last.update({ ...last.value, lines: last.value.lines.slice(0, needed - last.value.start) });
  }
}
