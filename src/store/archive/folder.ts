import { messageOf } from "../../base/errors";
import { openZip, type ZipEntry, ZipError } from "../../base/zip";
import { sha256 } from "../content";
import { isBlobPath } from "./archive-format";

/** Sizes are unpacked ones. Texts are read into memory and blobs are not, so blobs may be far larger. */
export interface FolderLimits {
  textBytes: number;
  blobBytes: number;
  files: number;
}

/** A run's blobs may have each of its files three times: as it was given, unpacked, and as text. */
export const ARCHIVE_LIMITS: FolderLimits = { textBytes: 2 ** 30, blobBytes: 2 ** 33, files: 60_000 };
/** Just under the longest string that browsers can make. */
const MAX_TEXT_BYTES = 511 * 2 ** 20;
const MAX_LINES = 5_000_000;

/** The files of a zip, by path. */
export class Folder {
  static async unzip(archive: Blob, limits = ARCHIVE_LIMITS): Promise<Folder> {
    const entries = await openZip(archive, {
      bytes: limits.textBytes + limits.blobBytes,
      files: limits.files,
    });
    // Entries for folders are left out, as is the folder of metadata that macOS adds.
    const files = entries.filter(({ path }) => !/(^|\/)(__MACOSX\/|$)/.test(path));
    const folder = new Folder(new Map(files.map((entry) => [entry.path, entry])));
    if (folder.size > limits.textBytes) throw overLimit("Its events and texts", limits.textBytes);
    return folder;
  }

  private constructor(private readonly files: Map<string, ZipEntry>) {}

  get paths(): string[] {
    return [...this.files.keys()];
  }

  /** The bytes of all its files but the blobs, unpacked. */
  get size(): number {
    return this.files.values().reduce((sum, { path, size }) => sum + (isBlobPath(path) ? 0 : size), 0);
  }

  has(path: string): boolean {
    return this.files.has(path);
  }

  /** The folders that hold a file of this name, the outermost first. */
  holding(name: string): string[] {
    const paths = this.paths.filter((path) => `/${path}`.endsWith(`/${name}`));
    return paths.map((path) => path.slice(0, -name.length)).sort((a, b) => a.length - b.length);
  }

  /** The outermost folder that holds a file of this name. Unpacking and zipping again may put folders around it. */
  around(name: string): Folder | undefined {
    const [prefix, ...others] = this.holding(name);
    if (prefix === undefined) return undefined;
    const beside = others.find((other) => !other.startsWith(prefix));
    if (beside) throw new Error(`It has a ${name} in both ${prefix} and ${beside}. Zip one at a time.`);
    const inside = [...this.files].filter(([path]) => path.startsWith(prefix));
    return new Folder(new Map(inside.map(([path, entry]) => [path.slice(prefix.length), entry])));
  }

  /** These of its files. */
  only(paths: string[]): Folder {
    return new Folder(new Map(paths.map((path) => [path, this.#entry(path)])));
  }

  /** A file that is not compressed is a slice of the zip, which the caller must check. */
  blob(path: string): Promise<Blob> {
    return this.#read(path, async (entry) => (await entry.slice()) ?? entry.blob());
  }

  async text(path: string): Promise<string> {
    if (this.#entry(path).size > MAX_TEXT_BYTES)
      throw new Error(`${path} has over ${MAX_TEXT_BYTES / 2 ** 20} MB, which is the limit.`);
    const bytes = await this.#read(path, (entry) => entry.bytes());
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replaceAll("\r\n", "\n");
    } catch {
      throw new Error(`${path} is not UTF-8 text. Save it again as UTF-8.`);
    }
  }

  /** The text of a file that must have this SHA-256. */
  async unaltered(path: string, hash: string): Promise<string> {
    // Editors add and drop line breaks at the end.
    const lines = (await this.text(path)).trimEnd();
    const text = lines && `${lines}\n`;
    if ((await sha256(text)) !== hash) throw new Error(`${path} was altered after the export.`);
    return text;
  }

  /** A file's JSON, as `read` takes it. An error names the file. */
  async json<T>(path: string, read: (value: unknown) => T): Promise<T> {
    const text = await this.text(path);
    return at(path, () => read(JSON.parse(text)));
  }

  #entry(path: string): ZipEntry {
    const entry = this.files.get(path);
    if (!entry) throw new Error(`${path} is missing.`);
    return entry;
  }

  #read<T>(path: string, read: (entry: ZipEntry) => Promise<T>): Promise<T> {
    return read(this.#entry(path)).catch((error) => {
      throw error instanceof ZipError ? new Error(error.message.replace(/^It/, () => path)) : error;
    });
  }
}

export function overLimit(what: string, bytes: number): Error {
  return new Error(`${what} unpack to over ${bytes / 2 ** 30} GB, which is the limit.`);
}

/** Has `read` take each line that is not blank. An error names the file and the line. */
export function jsonLines<T>(path: string, text: string, read: (line: string) => T): T[] {
  const lines = text.split("\n", MAX_LINES + 1);
  if (lines.length > MAX_LINES) throw new Error(`${path} has over ${MAX_LINES} lines, which is the limit.`);
  return lines.flatMap((line, index) =>
    line.trim() ? [at(`${path}, line ${index + 1}`, () => read(line))] : [],
  );
}

/** Gives what `read` does. An error names the place. */
export function at<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error).slice(0, 300)}`);
  }
}
