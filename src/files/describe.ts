// Files in a few words, for people and for models. No description quotes what is in a file.
import { counted, formatBytes } from "../base/wording";
import type { FileFacts } from "./contents";

const NAMES: Record<FileFacts["kind"], string> = {
  text: "text",
  table: "table",
  workbook: "workbook",
  sheet: "sheet",
  parquet: "Parquet table",
  pdf: "PDF",
  document: "document",
  html: "HTML",
  readable: "the page’s readable text",
  image: "image",
};

const MAX_RUNS_LISTED = 12;

/** Such as "PDF, 12 pages, of which 3 and 4 are scans, 1.2 MB". */
export function describeFile(file: FileFacts & { lines: number; size: number }, sheets?: number): string {
  const { kind, pageStarts, scans = [], rows, columns, width, height, note, lines, size } = file;
  const extent =
    (sheets !== undefined && counted(sheets, "sheet")) ||
    (pageStarts && counted(pageStarts.length, kind === "pdf" ? "page" : "slide")) ||
    (rows !== undefined && counted(rows, "row")) ||
    (kind === "image" ? `${width} × ${height} pixels` : counted(lines, "line"));
  const parts = [
    NAMES[kind],
    extent,
    scans.length > 0 && describeScans(scans, pageStarts?.length),
    columns && counted(columns.length, "column"),
    formatBytes(size),
  ];
  return parts.filter(Boolean).join(", ") + (note ? `. ${note.replace(/\.$/, "")}` : "");
}

function describeScans(scans: readonly number[], pages?: number): string {
  if (scans.length === pages) return pages === 1 ? "a scan with no text" : "all scans with no text";
  return `of which ${listPages(scans)} ${scans.length === 1 ? "is a scan" : "are scans"} with no text`;
}

/** Such as "1, 3–5 and 9". */
export function listPages(pages: readonly number[]): string {
  const runs: [first: number, last: number][] = [];
  for (const page of pages) {
    const run = runs.at(-1);
    if (run?.[1] === page - 1) run[1] = page;
    else runs.push([page, page]);
  }
  const listed = runs
    .slice(0, MAX_RUNS_LISTED)
    .map(([first, last]) => (first === last ? first : `${first}–${last}`));
  if (runs.length > MAX_RUNS_LISTED) listed.push("more");
  return listed.join(", ").replace(/, ([^,]*)$/, " and $1");
}
