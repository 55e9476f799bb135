import type { JsonObject } from "../base/json";
import type { FileInput } from "./file-input";
import { FileView } from "./file-view";
import { isWithin, pathOfInput } from "./paths";

/** A change to one file, as the journal records it. */
export type FileChange =
  | { op: "write" | "append"; path: string; text: string }
  | { op: "replace"; path: string; text: string; old: string }
  | { op: "delete"; path: string };

/** A file's text after a change. It has none once it is deleted. */
export function changed(content: string | undefined, change: FileChange): string | undefined {
  if (change.op === "delete") return undefined;
  if (change.op === "replace") return (content ?? "").replaceAll(change.old, () => change.text);
  return change.op === "append" ? (content ?? "") + change.text : change.text;
}

/** The workspace as a run's events have left it: the files that it was given, under what it has written. */
export class RunFiles {
  /** The files and folders that have been read, by id, also those that a later one of the same name has replaced. */
  readonly inputs = new Map<string, FileInput>();
  /** The files as they were given, by path. An edit leaves them as they are. */
  readonly originals = new Map<string, FileView>();
  /** What was given and is no file here, with the reason, by path. */
  readonly unread = new Map<string, string>();
  /** The text of each file that has been written, by path. */
  readonly written = new Map<string, string>();
  /** The originals that have been deleted. */
  readonly deleted = new Set<string>();
  /** A view counts its lines once, so it is kept for as long as the text stays. */
  readonly #views = new Map<string, FileView>();

  paths(): string[] {
    const kept = this.originals.keys().filter((path) => !this.deleted.has(path));
    return [...new Set([...kept, ...this.written.keys()])].sort();
  }

  get(path: string): FileView | undefined {
    const text = this.written.get(path);
    if (text === undefined) return this.deleted.has(path) ? undefined : this.originals.get(path);
    const view = this.#views.get(path) ?? new FileView(path, text);
    this.#views.set(path, view);
    return view;
  }

  changes(): Map<string, "added" | "edited" | "deleted"> {
    const changes = new Map<string, "added" | "edited" | "deleted">();
    for (const [path, text] of this.written) {
      const original = this.originals.get(path);
      if (original?.string !== text) changes.set(path, original ? "edited" : "added");
    }
    for (const path of this.deleted) if (this.originals.has(path)) changes.set(path, "deleted");
    return changes;
  }

  /** The input that a path has come from. */
  inputOf(path: string): FileInput | undefined {
    return [...this.inputs.values()].findLast(({ name }) => isWithin(path, name) || path === `${name}.md`);
  }

  apply(change: FileChange): void {
    const { path } = change;
    const text = changed(this.written.get(path), change);
    this.#views.delete(path);
    this.#dropReadable(path);
    if (text === undefined) {
      this.written.delete(path);
      this.deleted.add(path);
    } else {
      this.written.set(path, text);
      this.deleted.delete(path);
    }
  }

  /** Takes the `files` that a run starts with. */
  seed(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) {
      this.originals.set(path, new FileView(path, text));
      this.written.set(path, text);
    }
  }

  /** Takes a message's inputs, each in the place of any earlier one of its name. Its files, at `filePaths`, follow once they are read. */
  addValues(inputs: JsonObject, filePaths: readonly string[]): void {
    const isFirst = this.originals.size + this.unread.size + this.written.size === 0;
    const exact = new Set(filePaths);
    for (const [name, value] of Object.entries(inputs)) {
      const path = pathOfInput(name);
      const isFile =
        typeof value === "string" ||
        exact.has(path) ||
        (typeof value === "object" && filePaths.some((one) => isWithin(one, path)));
      if (!isFirst) this.#clear(path, isFile);
      if (typeof value === "string") this.originals.set(path, new FileView(path, value));
      else if (!isFile && typeof value === "object" && value)
        this.unread.set(path, "It is JSON in INPUTS, and no file.");
    }
  }

  addInput(id: string, input: FileInput): void {
    this.inputs.set(id, input);
    for (const file of input.files) this.originals.set(file.path, file);
    for (const { path, reason } of input.unread) this.unread.set(path, reason);
  }

  /** Forgets the input at a path. What the run has written there goes only if a file replaces it, or replaces what it was an edit of. */
  #clear(place: string, isForFile: boolean): void {
    const isThere = (path: string): boolean => isWithin(path, place);
    const wasGiven = this.originals.keys().some(isThere);
    const isReplaced = (path: string): boolean => isForFile && (wasGiven ? isThere(path) : path === place);
    this.#dropReadable(place);
    for (const paths of [this.written, this.deleted, this.#views])
      for (const path of paths.keys()) if (isReplaced(path)) paths.delete(path);
    for (const paths of [this.originals, this.unread])
      for (const path of paths.keys()) if (isThere(path) && !this.written.has(path)) paths.delete(path);
  }

  /** A page's readable text is out of date once the page has changed. */
  #dropReadable(page: string): void {
    if (this.originals.get(`${page}.md`)?.kind === "readable") this.originals.delete(`${page}.md`);
  }
}
