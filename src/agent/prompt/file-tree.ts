import { counted, formatBytes } from "../../base/wording";
import type { FileView } from "../../files/file-view";

const MAX_LINES = 50;

type Entry = [path: string, file: FileView];

/** A line for each file. Where that would be too many, the deepest folders get one line each, and then the next deepest. */
export function treeOf(files: ReadonlyMap<string, FileView>): string[] {
  let groups = groupedAt(files, 1);
  for (let depth = 2; groups.size <= MAX_LINES && groups.keys().some((path) => path.endsWith("/")); depth++) {
    const deeper = groupedAt(files, depth);
    if (deeper.size > MAX_LINES) break;
    groups = deeper;
  }
  const lines = Array.from(
    groups.entries().take(MAX_LINES),
    ([path, group]) => `${JSON.stringify(path)}: ${describe(path, group)}`,
  );
  return groups.size > MAX_LINES ? [...lines, `and ${groups.size - MAX_LINES} more: see ls()`] : lines;
}

/** Each file is a group of its own, unless it lies below so many folders. */
function groupedAt(files: ReadonlyMap<string, FileView>, depth: number): Map<string, Entry[]> {
  const folders = new RegExp(`^(?:[^/]*/){${depth}}`);
  return Map.groupBy(files, ([path]) => folders.exec(path)?.[0] ?? path);
}

function describe(path: string, group: Entry[]): string {
  if (!path.endsWith("/")) return group[0]?.[1].about ?? "";
  const size = group.reduce((sum, [, file]) => sum + file.size, 0);
  const scanned = group.filter(([, { scans }]) => scans?.length).length;
  return `${counted(group.length, "file")}, ${formatBytes(size)}${scanned > 0 ? `, ${scanned} with scans` : ""}`;
}
