import * as v from "valibot";
import { hashSlices } from "../content";
import { blobName, blobPath, type HashedBlob, textPath } from "./archive-format";
import { parse } from "./check-events";
import { at, type Folder } from "./folder";

/** The long texts and the blobs of an archive or a backup. Each is read and checked once, however many runs use it. */
export class ArchiveContent {
  readonly #texts = new Map<string, Promise<string>>();
  readonly #blobs = new Map<string, Promise<Omit<HashedBlob, "key">>>();

  constructor(private readonly folder: Folder) {}

  text(hash: string): Promise<string> {
    return once(this.#texts, hash, async () => {
      const path = textPath(hash);
      const json = await this.folder.unaltered(path, hash);
      return at(path, () => parse(v.string(), JSON.parse(json)));
    });
  }

  async blobs(names: [key: string, name: string][]): Promise<HashedBlob[]> {
    const blobs: HashedBlob[] = [];
    for (const [key, name] of names) blobs.push({ key, ...(await this.#blob(name)) });
    return blobs;
  }

  #blob(name: string): Promise<Omit<HashedBlob, "key">> {
    return once(this.#blobs, name, async () => {
      const path = blobPath(name);
      const blob = await this.folder.blob(path);
      const hashes = await hashSlices(blob);
      if ((await blobName(hashes)) !== name)
        throw new Error(`${path} is damaged, or was altered after the export.`);
      return { blob, hashes };
    });
  }
}

function once<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
