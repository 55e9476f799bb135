import { counted, formatBytes } from "../../base/wording";
import type { FileView } from "../../files/file-view";

const MAX_LINES = 50;

type Entry = [path: string, file: FileView];

/** A line for each file. Where that would be too many, the deepest folders get one line each, and then the next deepest. */
export function treeOf(files: ReadonlyMap<string, FileView>): string[] {
  const groupedAt = (depth: number): Map<string, Entry[]> =>
    Map.groupBy(files, ([path]) => {
      const parts = path.split("/");
      return parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : path;
    });
  let groups = groupedAt(1);
  for (let depth = 2; groups.keys().some((path) => path.endsWith("/")); depth++) {
    const deeper = groupedAt(depth);
    if (deeper.size > MAX_LINES) break;
    groups = deeper;
  }
  const lines = Array.from(
    groups.entries().take(MAX_LINES),
    ([path, group]) => `${JSON.stringify(path)}: ${describe(path, group)}`,
  );
  return groups.size > MAX_LINES ? [...lines, `and ${groups.size - MAX_LINES} more: see ls()`] : lines;
}

function describe(path: string, group: Entry[]): string {
  if (!path.endsWith("/")) return group[0]?.[1].about ?? "";
  const size = group.reduce((sum, [, file]) => sum + file.size, 0);
  const scanned = group.filter(([, { scans }]) => scans?.length).length;
  return `${counted(group.length, "file")}, ${formatBytes(size)}${scanned > 0 ? `, ${scanned} with scans` : ""}`;
}
