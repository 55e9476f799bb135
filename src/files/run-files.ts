import type { Json, JsonObject } from "../base/json";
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
  /** The files as they were given, by path. They never change. */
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

  /** Takes a message's inputs. Those that are files follow once they have been read. */
  addValues(inputs: JsonObject, fileIds: ReadonlySet<unknown>): void {
    const isFile = (value: Json): boolean => fileIds.has(Object(value).$file);
    for (const [name, value] of Object.entries(inputs)) {
      const path = pathOfInput(name);
      if (typeof value === "string") this.originals.set(path, new FileView(path, value));
      else if (
        typeof value === "object" &&
        value &&
        !isFile(value) &&
        !(fileIds.size > 0 && Object.values(value).some(isFile))
      )
        this.unread.set(path, "It is JSON in INPUTS, and no file.");
    }
  }

  addInput(id: string, input: FileInput): void {
    this.inputs.set(id, input);
    for (const file of input.files) this.originals.set(file.path, file);
    for (const { path, reason } of input.unread) this.unread.set(path, reason);
  }

  /** Makes way for a follow-up's input of this name, which takes the place of what is there. */
  clear(name: string): void {
    const place = pathOfInput(name);
    // What the run has written into a folder of its own stays, although an input now has that name.
    const wasGiven = this.originals.keys().some((path) => isWithin(path, place));
    if (this.originals.get(`${place}.md`)?.kind === "readable") this.originals.delete(`${place}.md`);
    for (const paths of [this.originals, this.unread, this.written, this.deleted, this.#views])
      for (const path of paths.keys())
        if (wasGiven ? isWithin(path, place) : path === place) paths.delete(path);
  }
}
