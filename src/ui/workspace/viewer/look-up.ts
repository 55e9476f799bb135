import type { FileInput, FileView } from "../../../index";
import type { Workspace } from "../viewing";

/** What the viewer shows for a path. */
export interface Found {
  /** The folder among the inputs that the path is, or lies in. */
  folder?: FileInput;
  /** The file whose content is shown. For a workbook, that is its first sheet. */
  file?: FileView;
  /** That file, or the workbook or HTML page that it was made from. */
  whole?: FileView;
  /** The paths of the whole's parts, by their names. */
  parts: Map<string, string>;
}

export function lookUp(workspace: Workspace, path: string): Found {
  const input = workspace.inputFiles.findLast(({ name }) => `${path}/`.startsWith(`${name}/`));
  const named = workspace.file(path);
  const whole = (named && workspace.file(pathOfWhole(named))) ?? named;
  const parts = new Map<string, string>();
  if (whole?.kind === "html" && workspace.file(`${whole.path}.md`)?.kind === "readable")
    parts.set("Source", whole.path).set("Readable text", `${whole.path}.md`);
  if (whole?.kind === "workbook")
    for (const sheet of input?.files ?? [])
      if (sheet.path.startsWith(`${whole.path}/`))
        parts.set(sheet.path.slice(whole.path.length + 1), sheet.path);
  const [first = path] = named?.kind === "workbook" ? parts.values() : [];
  return { folder: input?.isFolder ? input : undefined, file: workspace.file(first), whole, parts };
}

function pathOfWhole({ kind, path }: FileView): string {
  if (kind === "sheet") return path.slice(0, path.lastIndexOf("/"));
  return kind === "readable" ? path.slice(0, -".md".length) : path;
}
