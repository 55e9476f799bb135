import { nearest } from "../base/wording";
import { FileView } from "./file-view";
import type { OwnFiles } from "./own-files";
import { isWithin, normalPath } from "./paths";
import { changed, type FileChange, type RunFiles } from "./run-files";
import type { GrepOptions, GrepResult, Passage, Searched, SearchOptions } from "./text/finding";
import type { LineRange } from "./text/lines";

/** A run's files as one call sees them: its inputs and what it has written, under the call's own changes. */
export class Workspace {
  /** @internal */
  readonly changes: FileChange[] = [];
  /** @internal All that the call has been given of the files' texts. */
  readonly textsRead: unknown[] = [];
  /** The run's version of each file that the call has looked at. */
  readonly #seen = new Map<string, FileView | undefined>();
  /** The texts of input files that `text` has fetched. */
  readonly #loaded = new Map<FileView, string>();

  /** @internal */
  constructor(
    private readonly files: RunFiles,
    private readonly own?: OwnFiles,
  ) {}

  /** @internal Whether another call has changed a file since this one read it. */
  get isStale(): boolean {
    return this.#seen.entries().some(([path, file]) => this.#base(path) !== file);
  }

  /** The paths of all files, or of those in a folder. */
  paths(folder = ""): string[] {
    const paths = new Set([...this.files.paths(), ...(this.own?.strings.keys() ?? [])]);
    for (const { op, path } of this.changes) op === "delete" ? paths.delete(path) : paths.add(path);
    const wanted = normalPath(folder);
    return [...paths].filter((path) => isWithin(path, wanted)).sort();
  }

  /** Whether there is a file at this path. */
  has(path: string): boolean {
    return this.#find(this.#resolve(path)) !== undefined;
  }

  /** A file of any size and kind. Throws if there is none. */
  file(path: string): FileView {
    const file = this.#find(this.#resolve(path));
    if (!file) throw this.#missing(path, "file");
    return file;
  }

  /** The text of a file that was written, or given as a string. One that was given as a File needs `text`. */
  read(path: string): string {
    const file = this.file(path);
    const text = file.string ?? this.#loaded.get(file);
    if (text === undefined) throw new Error(`"${path}" is not in memory. Await files.text(path) first.`);
    return this.#given(text);
  }

  /** The text of any file of up to 64 MB. After it, `read`, `append` and `replace` work on that file too. */
  async text(path: string): Promise<string> {
    const file = this.file(path);
    const text = this.#loaded.get(file) ?? (await file.text());
    this.#loaded.set(file, text);
    return this.#given(text);
  }

  /** Some lines of a file of any size, as one text. They count from 1, and `end` is included. */
  async readLines(path: string, range: LineRange = {}): Promise<string> {
    return this.#given((await this.file(path).excerpt(range)) ?? "");
  }

  /** Finds lines by a regular expression, in files of any size. */
  async grep(pattern: string, options: GrepOptions = {}): Promise<GrepResult> {
    const { grep } = await import("./text/finding");
    return this.#given(await grep(this.#searched(options.path), pattern, options));
  }

  /** The passages that best fit some words, the best first. */
  async search(words: string, options: SearchOptions = {}): Promise<Passage[]> {
    const { search } = await import("./text/finding");
    return this.#given(await search(this.#searched(options.path), words, options));
  }

  /** Creates or overwrites a file. An input's original stays as it is. */
  write(path: string, text: string): void {
    this.#stage({ op: "write", path, text });
  }

  /** Adds to the end of a file, which it creates if need be. */
  append(path: string, text: string): void {
    this.#stage({ op: "append", path, text });
  }

  /** Replaces every occurrence of `old`. */
  replace(path: string, old: string, text: string): void {
    this.#stage({ op: "replace", path, old, text });
  }

  /** Takes a file out of the workspace. */
  delete(path: string): void {
    this.#stage({ op: "delete", path: this.file(path).path });
  }

  /** @internal Whether a change to this file must begin from the text of an input. */
  isUnedited(path: string): boolean {
    const file = this.#resolve(path);
    return (
      this.#base(file) !== undefined &&
      !this.files.written.has(file) &&
      !this.changes.some((one) => one.path === file)
    );
  }

  /** @internal Like `paths`, but it throws for a folder that is not there. */
  list(folder = ""): string[] {
    const paths = this.paths(folder);
    if (paths.length === 0 && normalPath(folder)) throw this.#missing(folder, "file or folder");
    return paths;
  }

  /** Inputs' paths have "é" as one character, and a model may write it as two. */
  #resolve(given: string): string {
    const path = normalPath(given);
    return !this.#base(path) && this.#base(path.normalize()) ? path.normalize() : path;
  }

  #base(path: string): FileView | undefined {
    return this.own?.strings.get(path) ?? this.files.get(path);
  }

  #find(path: string): FileView | undefined {
    const base = this.#base(path);
    if (!this.#seen.has(path)) this.#seen.set(path, base);
    const changes = this.changes.filter((change) => change.path === path);
    if (changes.length === 0) return base;
    const text = changes.reduce(changed, base?.string);
    return text === undefined ? undefined : new FileView(path, text);
  }

  #searched(folder = ""): Searched {
    const wanted = normalPath(folder);
    const paths = this.list(folder);
    // A page's readable text lies beside it, and not below it.
    if (this.files.get(`${wanted}.md`)?.kind === "readable") paths.push(`${wanted}.md`);
    const unread = [...this.files.unread].filter(([path]) => isWithin(path, wanted));
    const files = paths.flatMap((path) => this.#find(path) ?? []);
    // A sub-agent is often given a part of the run's own string, whose lines it would otherwise find twice.
    const isOthers = (file: FileView): boolean =>
      file.string !== undefined && this.files.originals.get(file.path) === file;
    return {
      files: this.own && !wanted ? files.filter((file) => !isOthers(file)) : files,
      unread,
      ranges: this.own?.ranges,
    };
  }

  /** An input file whose path this is, if one leaves out the name of its folder. */
  #inFolder(path: string): string | undefined {
    const folders = this.files.inputs.values().filter(({ isFolder }) => isFolder);
    return folders
      .map(({ name }) => `${name}/${path}`)
      .find((whole) => path.includes("/") && this.files.originals.has(whole));
  }

  #missing(path: string, noun: string): Error {
    const wanted = normalPath(path);
    const reason = this.files.unread.get(wanted);
    if (reason) return new Error(`"${path}" was not read. ${reason}`);
    if (noun === "file" && this.paths(wanted).length > 0)
      return new Error(`"${path}" is a folder. See ls({ path: "${path}" }).`);
    const paths = this.paths();
    const meant =
      paths.find((other) => other.endsWith(`/${wanted}`)) ?? nearest(wanted, paths.slice(0, 2000));
    return new Error(`There is no ${noun} "${path}".${meant ? ` Did you mean "${meant}"?` : ""}`);
  }

  #given<Value>(value: Value): Value {
    this.textsRead.push(value);
    return value;
  }

  #stage(change: FileChange): void {
    const path = this.#resolve(change.path);
    if (!path) throw new Error("A file needs a name.");
    if (this.own?.strings.has(path))
      throw new Error(`"${path}" is one of your INPUTS, which no other agent sees. Write to another path.`);
    if (this.#base(path)?.isPlain === false || (this.files.unread.has(path) && this.files.inputOf(path)))
      throw new Error(
        `"${path}" is not plain text in UTF-8, so it cannot be changed. Write to another path.`,
      );
    const meant = this.#base(path) ? undefined : this.#inFolder(path);
    if (meant)
      throw new Error(
        `There is no file "${path}", but there is "${meant}". Give that whole path, or choose another name.`,
      );
    // The journal's changes are made to texts in memory, so an input's first edit begins with a copy of its text.
    if ((change.op === "append" || change.op === "replace") && this.isUnedited(path))
      this.changes.push({ op: "write", path, text: this.read(path) });
    this.changes.push({ ...change, path });
  }
}
