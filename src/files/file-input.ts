import { counted, formatBytes } from "../base/wording";
import type { Contents } from "./contents";
import { type BlobAt, FileView } from "./file-view";
import type { UnreadableFile } from "./reader";

/** A file or a folder that has been read. `readInput` gives one, and it can be an input of any number of runs. */
export class FileInput {
  /** All the files that it comes to: a folder's, or a file itself with its parts, such as a workbook's sheets. */
  readonly files: readonly FileView[];
  /** The files of a folder that could not be read, and why. */
  readonly unread: readonly { path: string; reason: string }[];
  /** From `readInput`, if some of those are not UTF-8: the first such line, to show in other encodings. */
  readonly oddLine?: UnreadableFile["oddLine"];
  #byPath?: Map<string, FileView>;

  /** @internal */
  constructor(
    /** Its path in the workspace. */
    readonly name: string,
    /** @internal */
    readonly contents: Contents,
    /** @internal */
    readonly blobAt: BlobAt,
    /** In a run: what its `{ $file: id }` has. */
    readonly id?: string,
  ) {
    const sheets = Map.groupBy(
      contents.files.filter(({ kind }) => kind === "sheet"),
      ({ path }) => path.slice(0, path.lastIndexOf("/")),
    );
    this.files = contents.files.map((stored) => {
      const count = stored.kind === "workbook" ? (sheets.get(stored.path)?.length ?? 0) : undefined;
      return new FileView(name + stored.path, { stored, blobAt, sheets: count });
    });
    this.unread = contents.folder?.unread.map(({ path, reason }) => ({ path: name + path, reason })) ?? [];
  }

  /** @internal */
  get(path: string): FileView | undefined {
    this.#byPath ??= new Map(this.files.map((file) => [file.path, file]));
    return this.#byPath.get(path);
  }

  /** It is a folder, a zip or a tar. */
  get isFolder(): boolean {
    return this.contents.folder !== undefined;
  }

  /** How many files and folders were left out, since they are `.git` or a `.gitignore` names them. */
  get leftOut(): number {
    return this.contents.folder?.leftOut ?? 0;
  }

  /** In bytes, unpacked. */
  get size(): number {
    return this.contents.files.reduce((sum, { original }) => sum + (original?.size ?? 0), 0);
  }

  /** What was found, in a phrase such as "PDF, 12 pages, 1.2 MB". */
  get about(): string {
    if (!this.isFolder) return this.files[0]?.about ?? "";
    const count = this.contents.files.filter(({ original }) => original).length;
    return [
      counted(count, "file"),
      formatBytes(this.size),
      this.unread.length > 0 && `${this.unread.length} unread`,
      this.leftOut > 0 && `${this.leftOut} left out`,
    ]
      .filter(Boolean)
      .join(", ");
  }
}
