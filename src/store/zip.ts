import { unzipSync, zipSync } from "fflate";
import { messageOf } from "../run/errors";
import { linesOf } from "../sandbox/text-lines";

const MAX_UNPACKED_BYTES = 2 ** 30;
const MAX_FILES = 60_000;

export function zip(files: Map<string, string>): Blob {
  const entries = Array.from(files, ([path, text]) => [path, new TextEncoder().encode(text)]);
  return new Blob([zipSync(Object.fromEntries(entries), { level: 1 })], { type: "application/zip" });
}

/** The text files of a zip, by path. */
export class Folder {
  static async unzip(archive: Blob): Promise<Folder> {
    const tooLarge = new Error(
      `It unpacks to over ${MAX_UNPACKED_BYTES / 2 ** 30} GB or ${MAX_FILES} files, which is the limit.`,
    );
    if (archive.size > MAX_UNPACKED_BYTES) throw tooLarge;
    const bytes = new Uint8Array(await archive.arrayBuffer());
    let [size, count] = [0, 0];
    try {
      // The first pass only reads the index, so that nothing is unpacked from an archive that is too large.
      unzipSync(bytes, {
        filter({ originalSize }) {
          size += originalSize;
          if (size > MAX_UNPACKED_BYTES || ++count > MAX_FILES) throw tooLarge;
          return false;
        },
      });
      const files = unzipSync(bytes, {
        filter: ({ name }) => /\.jsonl?$/.test(name) && !name.includes("__MACOSX"),
      });
      return new Folder(
        new Map(Object.entries(files).map(([path, data]) => [path.replaceAll("\\", "/"), data])),
      );
    } catch (error) {
      throw error === tooLarge
        ? error
        : new Error(`It is not a zip file, or is cut short (${messageOf(error)}).`);
    }
  }

  private constructor(private readonly files: Map<string, Uint8Array>) {}

  /** The folders that hold a file of this name, the outermost first. */
  holding(name: string): string[] {
    const paths = [...this.files.keys()].filter((path) => `/${path}`.endsWith(`/${name}`));
    return paths.map((path) => path.slice(0, -name.length)).sort((a, b) => a.length - b.length);
  }

  /** The folder around a file, however often it has been wrapped by zipping it again. */
  around(name: string): Folder | undefined {
    const [prefix] = this.holding(name);
    if (prefix === undefined) return undefined;
    const inside = [...this.files].filter(([path]) => path.startsWith(prefix));
    return new Folder(new Map(inside.map(([path, data]) => [path.slice(prefix.length), data])));
  }

  text(path: string): string {
    const data = this.files.get(path);
    if (!data) throw new Error(`${path} is missing.`);
    return at(path, () => new TextDecoder("utf-8", { fatal: true }).decode(data).replaceAll("\r\n", "\n"));
  }

  json<T>(path: string, read: (value: unknown) => T): T {
    const text = this.text(path);
    return at(path, () => read(JSON.parse(text)));
  }

  jsonLines<T>(path: string, read: (line: string) => T): T[] {
    return linesOf(this.text(path)).flatMap((line, index) =>
      line.trim() ? [at(`${path}, line ${index + 1}`, () => read(line))] : [],
    );
  }
}

function at<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`${place}: ${messageOf(error).slice(0, 300)}`);
  }
}
