import { messageOf } from "../../base/errors";
import { unzip, type ZipEntry, type ZipLimits, zip } from "./zip";

export const ARCHIVE_LIMITS: ZipLimits = { bytes: 2 ** 30, files: 60_000 };
/** Just under the longest string that browsers can make. */
const MAX_TEXT_BYTES = 511 * 2 ** 20;
const MAX_LINES = 5_000_000;

/** The files of a zip, by path. */
export class Folder {
  static async unzip(archive: Blob, limits = ARCHIVE_LIMITS): Promise<Folder> {
    const entries = await unzip(archive, limits);
    // Entries for folders are left out, as is the folder of metadata that macOS adds.
    const files = entries.filter(({ path }) => !/(^|\/)(__MACOSX\/|$)/.test(path));
    return new Folder(new Map(files.map((entry) => [entry.path, entry])));
  }

  private constructor(private readonly files: Map<string, ZipEntry>) {}

  get paths(): string[] {
    return [...this.files.keys()];
  }

  /** The bytes of all its files, unpacked. */
  get size(): number {
    return this.files.values().reduce((sum, { size }) => sum + size, 0);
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

  /** These of its files, as a zip of their own. */
  zipOf(paths: string[]): Blob {
    return zip(
      paths.map((path): [string, Uint8Array] => [path, this.bytes(path)]),
      0,
    );
  }

  bytes(path: string): Uint8Array<ArrayBuffer> {
    const entry = this.files.get(path);
    if (!entry) throw new Error(`${path} is missing.`);
    return entry.read();
  }

  text(path: string): string {
    if ((this.files.get(path)?.size ?? 0) > MAX_TEXT_BYTES)
      throw new Error(`${path} has over ${MAX_TEXT_BYTES / 2 ** 20} MB, which is the limit.`);
    const bytes = this.bytes(path);
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replaceAll("\r\n", "\n");
    } catch {
      throw new Error(`${path} is not UTF-8 text. Save it again as UTF-8.`);
    }
  }

  /** A file's JSON, as `read` takes it. An error names the file. */
  json<T>(path: string, read: (value: unknown) => T): T {
    const text = this.text(path);
    return at(path, () => read(JSON.parse(text)));
  }
}

/** Has `read` take each line that is not blank. An error names the file and the line. */
export function jsonLines<T>(path: string, text: string, read: (line: string) => T): T[] {
  const lines = text.split("\n", MAX_LINES + 1);
  if (lines.length > MAX_LINES) throw new Error(`${path} has over ${MAX_LINES} lines, which is the limit.`);
  return lines.flatMap((line, index) =>
    line.trim() ? [at(`${path}, line ${index + 1}`, () => read(line))] : [],
  );
}

function at<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error).slice(0, 300)}`);
  }
}
