import * as v from "valibot";
import { hashesOf } from "../content";
import { blobName, blobPath, type HashedBlob, textPath } from "./archive-format";
import { parse } from "./check-events";
import { at, type Folder } from "./folder";

/** The long texts and the blobs of an archive or a backup. Each is read and checked once, however many runs use it. */
export class ArchiveContent {
  readonly #texts = new Map<string, Promise<string>>();
  readonly #blobs = new Map<string, Promise<Blob>>();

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
    for (const [key, name] of names) {
      const blob = await this.#blob(name);
      blobs.push({ key, blob, hashes: await hashesOf(blob) });
    }
    return blobs;
  }

  #blob(name: string): Promise<Blob> {
    return once(this.#blobs, name, async () => {
      const path = blobPath(name);
      const blob = await this.folder.blob(path);
      if ((await blobName(await hashesOf(blob))) !== name)
        throw new Error(`${path} is damaged, or was altered after the export.`);
      return blob;
    });
  }
}

function once<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
