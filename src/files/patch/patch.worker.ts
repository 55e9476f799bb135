import { expose } from "comlink";
import { diffArrays, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";

/** One file before and after. A new one has no `before`, and a deleted one no `after`. */
export interface Edit {
  path: string;
  before?: string | Blob;
  after?: string;
}

/** Finding the shortest diff takes the square of its length. Past this many lines, the whole file is replaced. */
const MAX_EDITS = 4000;
const BOM = "\ufeff";
const LINE_END = /(\r\n?|\n)$/;

const patcher = {
  async patch(edits: Edit[]): Promise<string> {
    let patch = "";
    for (const { path, before, after } of edits) {
      if (!(before instanceof Blob)) patch += patchFor(path, before, after);
      else {
        const saved = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await before.arrayBuffer());
        patch += patchFor(path, saved, after && savedLike(saved, after));
      }
    }
    return patch;
  },
};

function patchFor(path: string, before: string | undefined, after: string | undefined): string {
  if (before === after) return "";
  const isCreate = before === undefined;
  const isDelete = after === undefined;
  return formatPatch({
    isGit: true,
    isCreate,
    isDelete,
    oldFileName: isCreate ? "/dev/null" : `a/${path}`,
    newFileName: isDelete ? "/dev/null" : `b/${path}`,
    oldHeader: undefined,
    newHeader: undefined,
    hunks: hunksBetween(before ?? "", after ?? ""),
  });
}

function hunksBetween(before: string, after: string): StructuredPatchHunk[] {
  const options = { context: 3, maxEditLength: MAX_EDITS };
  return structuredPatch("", "", before, after, "", "", options)?.hunks ?? [wholeHunk(before, after)];
}

function wholeHunk(before: string, after: string): StructuredPatchHunk {
  const [removed = [], added = []] = [before, after].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const marked = (sign: string) => (line: string) =>
    line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\ No newline at end of file"];
  const lines = [...removed.flatMap(marked("-")), ...added.flatMap(marked("+"))];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

/**
 * Agents see a file with no BOM and with "\n" for every line end. This gives an edited text those of the file again, so
 * that the patch touches only the lines that were changed.
 */
function savedLike(saved: string, edited: string): string {
  const bom = saved.startsWith(BOM) ? BOM : "";
  if (!saved.includes("\r")) return bom + edited;
  const linesOf = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
  const seen = (line: string): string => line.replace(LINE_END, "\n");
  const old = linesOf(saved.slice(bom.length));
  const lines = linesOf(edited).map(seen);
  const usualEnd = /\r?\n/.exec(saved)?.[0] ?? "\r";
  const changes = diffArrays(old.map(seen), lines, { maxEditLength: MAX_EDITS }) ?? [
    { added: true, removed: false, value: lines },
  ];
  let text = bom;
  let at = 0;
  for (const { added, removed, value } of changes) {
    if (added) text += value.join("").replaceAll("\n", usualEnd);
    else {
      if (!removed) text += old.slice(at, at + value.length).join("");
      at += value.length;
    }
  }
  return text;
}

export type Patcher = typeof patcher;

expose(patcher);
