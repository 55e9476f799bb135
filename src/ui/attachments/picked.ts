// What a person has dropped, pasted or picked, as the files and folders to read.
import type { FileSource, UnreadableFile } from "../../index";

/** More loose files than this at once are gathered in one folder. */
const MAX_LOOSE = 8;

/** A file or a folder, yet to be read. */
export interface Picked {
  name: string;
  source: FileSource;
  /** The encoding that the person has chosen for it, and the line by which they chose. */
  chosen?: { charset: string; oddLine: UnreadableFile["oddLine"] };
}

/** The files and folders of a drop or a paste. A browser gives them only while the event is being handled. */
export function pickedIn(transfer: DataTransfer | null): Picked[] {
  const folders: Picked[] = [];
  const files: File[] = [];
  for (const item of transfer?.items ?? []) {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    if (entry?.isDirectory) folders.push({ name: entry.name, source: entry as FileSystemDirectoryEntry });
    else if (file) files.push(file);
  }
  return [...folders, ...pickedFiles(files)];
}

export function pickedFiles(files: File[]): Picked[] {
  return files.length > MAX_LOOSE
    ? [gathered(files)]
    : files.map((file) => ({ name: file.name, source: file }));
}

/** The folder of these files, which are from an `<input webkitdirectory>`. */
export function pickedFolder(files: File[]): Picked[] {
  const [name] = files[0]?.webkitRelativePath.split("/") ?? [];
  if (name === undefined) return [];
  const source = files.map((file) => ({ path: file.webkitRelativePath.slice(name.length + 1), file }));
  return [{ name, source }];
}

/** Loose files as one folder. */
export function gathered(files: File[]): Picked {
  const paths = new Set<string>();
  return { name: "files", source: files.map((file) => ({ path: claimName(file.name, paths), file })) };
}

/** Adds a name to those that are taken, and gives it. If it was among them, "app.log" becomes "app (2).log". */
export function claimName(wanted: string, taken: Set<string>): string {
  // Two spellings of "é" are one path in the workspace.
  const given = wanted.normalize();
  let name = given;
  for (let copy = 2; taken.has(name); copy++) name = given.replace(/^.[^.]*|^/, `$& (${copy})`);
  taken.add(name);
  return name;
}

/** The files themselves, if there is no folder among them. */
export function looseFilesOf(picked: Picked[]): File[] | undefined {
  const sources = picked.map(({ source }) => source);
  return sources.every((source) => source instanceof File) ? sources : undefined;
}
